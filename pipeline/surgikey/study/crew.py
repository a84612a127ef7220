"""What does a sweep's jobs: this machine, or a cluster."""

from typing import Protocol

from surgikey.devices import Device
from surgikey.render.backend import Backend
from surgikey.study.jobs import Job, Outcomes


class Crew(Protocol):
    device: Device
    backend: Backend
    """What its jobs will render with, which is part of the renders' names."""
    at_once: int

    def do(self, jobs: list[Job]) -> Outcomes:
        """None of the jobs depends on another."""

    def close(self) -> None: ...
