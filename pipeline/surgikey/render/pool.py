"""Keep several Blender workers busy."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed

import psutil

from surgikey.blender_scripts.messages import Setup
from surgikey.devices import usable_cores
from surgikey.render.backend import Backend
from surgikey.render.worker_process import Worker

# Layers are too small for Cycles to spread well over threads, so a process for each core is fastest. The limits keep
# memory modest: on a GPU each process has its own copy of the scene.
MOST_CPU_WORKERS = 8
MOST_GPU_WORKERS = 4
WORKER_BYTES = 500_000_000
BYTES_PER_TRIANGLE = 600


class Pool:
    """No Blender starts before there is a job for it."""

    def __init__(self, backend: Backend, workers: int | None, triangles: int = 0) -> None:
        cores = usable_cores()
        fitting = max(1, psutil.virtual_memory().available // (WORKER_BYTES + BYTES_PER_TRIANGLE * triangles))
        count = workers or min(cores, fitting, MOST_GPU_WORKERS if backend.on_gpu else MOST_CPU_WORKERS)
        setup = Setup(backend.name, backend.gpu_index, -(-cores // count))
        self.backend = backend
        self._workers = [Worker(setup) for _ in range(count)]

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()

    def run[Job](self, task: Callable[[Worker, Job], None], jobs: Iterable[Job]) -> None:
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
