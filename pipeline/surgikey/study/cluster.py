"""Do jobs on the workers of a Dask scheduler."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue

from distributed import Client, Future, KilledWorker, get_worker
from distributed.comm import get_address_host

from surgikey.devices import Device, usable_cores
from surgikey.errors import InputError
from surgikey.progress import Progress
from surgikey.render.backend import choose_backend
from surgikey.study.job_process import JobProcess
from surgikey.study.jobs import Job, Outcomes

SECONDS_TO_CONNECT = 10
SECONDS_BETWEEN_LOOKS = 5
_processes: dict[tuple[str, int], JobProcess] = {}
"""On a worker: one for each client and thread."""


class SchedulerCrew:
    """A cluster that the user has started."""

    def __init__(self, address: str, device: Device, progress: Progress) -> None:
        try:
            self._client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler: no Dask scheduler answers at {address} ({error})") from error
        self._progress, self._address = progress, address
        with ExitStack() as undo:
            undo.callback(self._client.close)
            self._await_a_worker()
            try:
                backends = set(self._client.run(choose_backend, device).values())
            except ImportError as error:
                raise InputError(f"--scheduler: install surgikey for the scheduler and workers ({error})") from error
            if len(backends) > 1:
                raise InputError("--scheduler: the workers differ in their GPUs or Blender; try --device cpu")
            undo.pop_all()
        self.device, self.backend, self.at_once = device, backends.pop(), sum(self._client.nthreads().values())

    def do(self, jobs: list[Job]) -> Outcomes:
        threads = Counter[str]()
        for address, count in self._client.nthreads().items():
            threads[get_address_host(address)] += count
        return do_on(self._client, jobs, threads, self._await_a_worker)

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(_end_processes, self._client.id, on_error="ignore")
        self._client.close()

    def _await_a_worker(self) -> None:
        if self._client.status == "running" and not self._client.nthreads():
            self._progress.note(f"Waiting for a worker to join {self._address}")
            self._client.wait_for_workers(1)


def do_on(client: Client, jobs: list[Job], threads: dict[str, int], look: Callable[[], None]) -> Outcomes:
    """`threads` is how many share the cores of each host. `look` is called now and then, to see to the workers.

    Dask gives the job of a worker that dies to another, which takes it up from what is in the shared folder.
    """
    waiting = {client.submit(_do, job, client.id, threads, pure=False, priority=-n): job for n, job in enumerate(jobs)}
    ended, looked = SimpleQueue[Future](), time.monotonic()
    for future in waiting:
        future.add_done_callback(ended.put)
    try:
        while waiting:
            if time.monotonic() - looked > SECONDS_BETWEEN_LOOKS:
                look()
                looked = time.monotonic()
            try:
                future = ended.get(timeout=1)
                cause = _cause(future)
            except Empty:
                continue
            except TimeoutError:
                # Its worker died with the answer. Dask will ask another, but `look` may have to find one first.
                ended.put(future)
                continue
            yield waiting.pop(future), cause
    finally:
        for future in waiting:
            future.release()


def _cause(future: Future) -> str | None:
    try:
        return future.result(timeout=SECONDS_BETWEEN_LOOKS)
    except KilledWorker:
        return "several workers died while doing it"
    except CancelledError as error:
        raise ConnectionError("the Dask scheduler is gone; the same command takes up from here") from error


def _do(job: Job, client: str, threads: dict[str, int]) -> str | None:
    worker = get_worker()
    share = max(1, usable_cores() // threads.get(worker.ip, worker.state.nthreads))
    process = _processes.setdefault((client, threading.get_ident()), JobProcess())
    return process.do(replace(job, cores=min(share, job.cores or share)))


def _end_processes(client: str) -> None:
    for key in [key for key in _processes if key[0] == client]:
        _processes.pop(key).cancel()
