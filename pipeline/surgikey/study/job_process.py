"""Jobs run in a process of their own, so that a crash costs one job and all that they print lands in their logs."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime
from queue import Empty, SimpleQueue
from typing import BinaryIO

from surgikey.errors import InputError, RenderError
from surgikey.progress import Progress
from surgikey.study.jobs import Bench, Job

ATTEMPTS = 2
SECONDS_TO_END = 10
IDLE_SECONDS = 300
"""After this it ends, to give back its memory. On a cluster, its sweep may have been killed."""


class JobProcess:
    """Starts when first needed, and again when it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._cancelled = False

    def do(self, job: Job) -> str | None:
        """The cause of the job's failure, or None."""
        if not job.log.exists():
            return f"a worker does not see {job.root}; all must share it, under that same path"
        status = None
        for _ in range(ATTEMPTS):
            if self._cancelled:
                break
            process = self._process = self._process or _start()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(pickle.dumps(job))
                process.stdin.flush()
                return pickle.load(process.stdout)
            except EOFError, OSError, ValueError:
                status = self.stop()
        return f"its process ended with status {status}; if memory ran out, run fewer at once with --workers"

    def cancel(self) -> None:
        """From another thread: break off the job in hand, and refuse any more."""
        self._cancelled = True
        if process := self._process:
            process.terminate()

    def stop(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        with suppress(OSError, subprocess.TimeoutExpired):
            process.communicate(timeout=SECONDS_TO_END)
        process.kill()
        return process.wait()


def _start() -> subprocess.Popen[bytes]:
    # NumPy's matrices are all small here, and its idle threads would spin on the cores of other jobs.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1"}
    command = [sys.executable, "-P", "-m", "surgikey.cli.job"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


def serve(new_progress: Callable[[], Progress]) -> None:
    """The process itself: jobs come in on standard input, and a cause or None goes out for each."""
    replies, jobs = os.fdopen(os.dup(1), "wb", buffering=0), SimpleQueue[Job]()
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_listen, args=(os.fdopen(os.dup(0), "rb"), jobs), daemon=True).start()
    with closing(Bench()) as bench, suppress(Empty):
        while True:
            job = jobs.get(timeout=IDLE_SECONDS)
            with job.log.open("ab") as log:
                for stream in (1, 2):
                    os.dup2(log.fileno(), stream)
            replies.write(pickle.dumps(_attempt(bench, job, new_progress())))


def _listen(requests: BinaryIO, jobs: SimpleQueue[Job]) -> None:
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        # Whoever wanted the work is gone, perhaps killed. Another process may be waiting for the locks.
        os.kill(os.getpid(), signal.SIGTERM)
        sys.exit()


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit()


def _attempt(bench: Bench, job: Job, progress: Progress) -> str | None:
    progress.note(f"{datetime.now():%F %T} {job.folder.name} (cores: {job.cores})")
    try:
        bench.do(job, progress)
    except Exception as error:  # whatever it is, the other runs go on
        traceback.print_exc()
        bench.close()
        known = isinstance(error, InputError | RenderError | OSError)
        return str(error) if known else f"{type(error).__name__}: {error}"
    return None
