"""Do jobs on this machine: one on each GPU, or as many as its cores and memory allow."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from itertools import cycle, islice
from queue import LifoQueue

import psutil

from surgikey.devices import Device, usable_cores
from surgikey.render.backend import choose_backend, gpu_count
from surgikey.study.job_process import JobProcess
from surgikey.study.jobs import Job, Outcomes


class LocalCrew:
    def __init__(self, device: str | int, workers: int | None, job_bytes: int) -> None:
        """`device` may list GPUs, as in `0,2`. `job_bytes` is the memory that the largest job takes on a CPU."""
        named = [Device.parse(word) for word in str(device).split(",")]
        backends = [choose_backend(each) for each in named]
        self.device, self.backend = named[0], backends[0]
        every_gpu = self.backend.on_gpu and not any(map(str.isdigit, str(device)))
        devices = [replace(self.device, index=index) for index in range(gpu_count())] if every_gpu else named
        cpu_jobs = max(1, min(usable_cores(), psutil.virtual_memory().available // job_bytes))
        self.at_once = workers or (len(devices) if self.backend.on_gpu else cpu_jobs)
        self.places = [(JobProcess(), each) for each in islice(cycle(devices), self.at_once)]

    def do(self, jobs: list[Job]) -> Outcomes:
        # Jobs gain less from a second core than the sweep does from a second job, so each gets few cores while there
        # are jobs for all the places. Those left over then share the whole machine.
        full = len(jobs) - len(jobs) % self.at_once
        for wave in filter(None, (jobs[:full], jobs[full:])):
            yield from self._do_wave(wave, min(len(wave), self.at_once))

    def close(self) -> None:
        with ThreadPoolExecutor(self.at_once) as threads:
            threads.map(JobProcess.stop, [process for process, _ in self.places])

    def _do_wave(self, jobs: list[Job], at_once: int) -> Outcomes:
        free = LifoQueue[tuple[JobProcess, Device]]()
        for place in self.places[:at_once]:
            free.put(place)

        def do(job: Job) -> tuple[Job, str | None]:
            process, device = free.get()
            try:
                return job, process.do(replace(job, device=device, cores=max(1, usable_cores() // at_once)))
            finally:
                free.put((process, device))

        with ThreadPoolExecutor(at_once) as threads:
            try:
                for future in as_completed([threads.submit(do, job) for job in jobs]):
                    yield future.result()
            except BaseException:
                for process, _ in self.places:
                    process.cancel()
                raise
