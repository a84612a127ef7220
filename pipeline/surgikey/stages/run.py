"""What the stages of one call share."""

from dataclasses import dataclass

from surgikey.config import Settings
from surgikey.devices import Device
from surgikey.geometry.instrument import Instrument
from surgikey.progress import Progress
from surgikey.render.pool import Pool
from surgikey.store import Store


@dataclass(frozen=True)
class Run:
    instrument: Instrument
    nkp: int
    detector: str
    settings: Settings
    store: Store
    pool: Pool
    device: Device
    progress: Progress

    @property
    def variant(self) -> str:
        return f"{self.instrument.name}-{self.detector}-{self.nkp}"
