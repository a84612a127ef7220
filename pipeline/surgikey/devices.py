"""The processors that the user asks for."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Literal

from surgikey.errors import InputError


@dataclass(frozen=True)
class Device:
    kind: Literal["auto", "cpu", "gpu"] = "auto"
    index: int = 0

    @classmethod
    def parse(cls, text: str | int) -> Device:
        word = str(text).strip().lower()
        if word in ("auto", "cpu"):
            return cls("cpu" if word == "cpu" else "auto")
        if match := re.fullmatch(r"gpu|cuda|mps|(?:gpu:|cuda:)?(\d+)", word):
            return cls("gpu", int(match[1] or 0))
        raise InputError(f"unknown device '{text}': use auto, cpu, gpu, or a GPU's number")


_most_cores: int | None = None


def limit_cores(count: int | None) -> None:
    """Leave the rest to the other jobs of a sweep."""
    global _most_cores
    _most_cores = count


def usable_cores() -> int:
    """The cores that this process may use, which under a job scheduler are fewer than the machine has."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, _most_cores or allowed)


def usual_threads() -> int:
    """For short pieces of array work, and small networks. More than four would only wait for each other."""
    return min(usable_cores(), 4)


@cache
def threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(usual_threads())
