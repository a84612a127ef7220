"""Start a Dask cluster through Slurm, and keep it manned."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from dask_jobqueue import SLURMCluster
from dask_jobqueue.slurm import SLURMJob
from distributed import Client, Security, Status

from surgikey.devices import Device
from surgikey.errors import InputError, choices_hint
from surgikey.progress import Progress
from surgikey.render.backend import Backend, choose_backend
from surgikey.study.cluster import do_on
from surgikey.study.jobs import Job, Outcomes
from surgikey.study.sweep_file import Slurm

LOOPBACK = "127.0.0.1"
MOST_FALSE_STARTS = 3


class SlurmCrew:
    """Nothing is submitted until there is a job to do."""

    def __init__(self, slurm: Slurm, device: Device, logs: Path, progress: Progress) -> None:
        if device.kind == ("cpu" if slurm.gpus else "gpu"):
            raise InputError(f"--device {device.kind} contradicts 'gpus: {slurm.gpus}' in the slurm section")
        self.device, self.at_once = Device("auto" if slurm.gpus else "cpu"), slurm.jobs
        here = choose_backend(Device("cpu"))
        self.backend = Backend("CUDA", 0, here.blender_version) if slurm.gpus else here
        self._slurm, self._logs, self._progress = slurm, logs, progress
        self._started, self._false_starts = ExitStack(), set[str]()
        self._client: Any = None

    def do(self, jobs: list[Job]) -> Outcomes:
        if self._client is None:
            self._start()
        return do_on(self._client, [replace(job, cores=self._slurm.cores) for job in jobs], {}, self._replace_ended)

    def close(self) -> None:
        self._started.close()

    def _start(self) -> None:
        if not shutil.which("sbatch"):
            raise InputError("slurm: there is no sbatch on this machine")
        if self._slurm.interface not in (None, *(interfaces := psutil.net_if_addrs())):
            raise InputError(
                f"slurm.interface: not on this machine. {choices_hint(self._slurm.interface or '', interfaces)}"
            )
        private = Path(self._started.enter_context(tempfile.TemporaryDirectory(prefix=".keys-", dir=self._logs)))
        cluster = self._started.enter_context(_cluster(self._slurm, self._logs, _new_keys(private)))
        self._client = self._started.enter_context(Client(cluster, set_as_default=False))
        self._submit()
        reach = self._slurm.interface or "loopback only (for other machines, set slurm.interface)"
        self._progress.note(f"Submitted {self._slurm.jobs} Slurm jobs; listening on {reach}")

    def _submit(self) -> None:
        cluster = self._client.cluster

        async def scale() -> None:
            cluster.scale(self._slurm.jobs)
            await cluster

        cluster.sync(scale)
        if refusals := [job.refusal for job in cluster.workers.values() if job.refusal]:
            raise InputError(f"slurm: {refusals[0]}")

    def _replace_ended(self) -> None:
        """Slurm ends a job at its walltime. Jobs that keep ending before they join will never do any work."""
        cluster = self._client.cluster
        queue = subprocess.run(["squeue", "--me", "--noheader", "--format=%i"], capture_output=True, text=True)
        if queue.returncode:
            return
        ended = {name: job.job_id for name, job in cluster.workers.items() if job.job_id not in queue.stdout.split()}
        self._false_starts = set() if self._client.nthreads() else self._false_starts | set(ended.values())
        if len(self._false_starts) >= MOST_FALSE_STARTS * self._slurm.jobs:
            raise InputError(
                f"slurm: the jobs end without joining; see {self._logs}/slurm-{max(self._false_starts)}.log. "
                "Jobs on other machines need slurm.interface"
            )
        if ended or len(cluster.workers) < self._slurm.jobs:
            cluster.sync(cluster.scale_down, list(ended))
            self._submit()


class _Job(SLURMJob):
    refusal = ""

    async def start(self) -> None:
        """Dask takes a start that fails for a fault of its own, so the refusal is kept for `_submit`."""
        try:
            await super().start()
        except RuntimeError as error:
            self.refusal = str(error).rpartition("stderr:")[2].strip() or str(error)
            self.status = Status.running

    async def close(self) -> None:
        """Dask refuses to close a cluster with a job that does not say it is closed."""
        await super().close()
        self.status = Status.closed


class _Keys(Security):
    def get_tls_config_for_role(self, role: str) -> dict[str, Any]:
        """dask-jobqueue writes the workers' paths into a shell script as they are."""
        paths = super().get_tls_config_for_role(role)
        return {key: path and shlex.quote(path) for key, path in paths.items()} if role == "worker" else paths


def _new_keys(private: Path) -> Security:
    """Without them, anyone on the machine or network could have the workers run code as this user."""
    fresh, file = Security.temporary(), private / "tls.pem"
    file.write_text(f"{fresh.tls_client_key}{fresh.tls_client_cert}")
    parts = [f"tls_{role}_{part}" for role in ("client", "scheduler", "worker") for part in ("key", "cert")]
    return _Keys(require_encryption=True, tls_ca_file=str(file), **dict.fromkeys(parts, str(file)))


def _cluster(slurm: Slurm, logs: Path, keys: Security) -> SLURMCluster:
    # Dask serves status pages even without a dashboard, on every interface unless told otherwise.
    pages = f"{LOOPBACK}:0"
    place = {"interface": slurm.interface} if slurm.interface else {"host": LOOPBACK}
    output = str(logs).replace("%", "%%").replace('"', r"\"")
    return SLURMCluster(
        job_cls=_Job,
        job_name="surgikey",
        cores=1,
        processes=1,
        nanny=False,
        job_cpu=slurm.cores,
        memory=slurm.memory,
        walltime=slurm.walltime,
        queue=slurm.queue,
        account=slurm.account,
        interface=slurm.interface,
        # As the job's own process, a worker that hangs while closing is killed by Slurm.
        python=f"exec {shlex.quote(sys.executable)} -P",
        job_extra_directives=[f'-o "{output}/slurm-%j.log"', *["--gres=gpu:1"] * slurm.gpus, *slurm.directives],
        job_script_prologue=slurm.prologue,
        worker_extra_args=[
            "--no-dashboard",
            "--dashboard-address",
            pages,
            *["--host", LOOPBACK] * (not slurm.interface),
        ],
        scheduler_options=place | {"dashboard": False, "dashboard_address": pages, "port": 0},
        security=keys,
        silence_logs="critical",
    )
