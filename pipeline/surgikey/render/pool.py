"""Keep several Blender workers busy."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

from surgikey.blender_scripts.messages import Setup
from surgikey.devices import usable_cores
from surgikey.render.backend import Backend
from surgikey.render.worker_process import Worker

# Layers are too small for Cycles to spread well over threads, so a process for each core is fastest. The limits keep
# memory modest: each process takes about 0.5 GB, and its own copy of the scene on a GPU.
MOST_CPU_WORKERS = 8
MOST_GPU_WORKERS = 4
Job = TypeVar("Job")


class Pool:
    """No Blender starts before there is a job for it."""

    def __init__(self, backend: Backend, workers: int | None) -> None:
        cores = usable_cores()
        count = workers or min(cores, MOST_GPU_WORKERS if backend.on_gpu else MOST_CPU_WORKERS)
        setup = Setup(backend.name, backend.gpu_index, -(-cores // count))
        self.backend = backend
        self._workers = [Worker(setup) for _ in range(count)]

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()

    def run(self, task: Callable[[Worker, Job], None], jobs: Iterable[Job]) -> None:
        """Do each job on whichever worker is free. A failure or an interruption ends all the workers for good."""
        waiting, turn = iter(jobs), threading.Lock()

        def serve(worker: Worker) -> None:
            while True:
                with turn:
                    job = next(waiting, None)
                if job is None:
                    return
                task(worker, job)

        with ThreadPoolExecutor(len(self._workers)) as threads:
            try:
                for future in as_completed([threads.submit(serve, worker) for worker in self._workers]):
                    future.result()
            except BaseException:
                for worker in self._workers:
                    worker.cancel()
                raise
