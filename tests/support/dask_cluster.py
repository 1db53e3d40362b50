"""A real Dask scheduler and workers, each a process that listens on 127.0.0.1 alone."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from distributed import Client

import dataworth as dw

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
START_SECONDS = 180


class LoopbackCluster:
    def __init__(self, folder):
        self.folder, self.workers, self.client = folder, [], None
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")

    def connect(self):
        deadline = time.monotonic() + START_SECONDS
        while self.client is None:
            try:
                self.address = json.loads((self.folder / "scheduler.json").read_text())["address"]
            except (OSError, ValueError):
                assert self.scheduler.poll() is None, (self.folder / "log").read_text()
                assert time.monotonic() < deadline
                time.sleep(0.05)
            else:
                self.client = Client(self.address, set_as_default=False)

    def ensure_workers(self, count):
        """Start workers until this many live."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        for _ in range(count - len(self.workers)):
            self.workers.append(self._start("worker", self.address, "--nthreads", "1", "--no-nanny"))
        self.client.wait_for_workers(count, timeout=START_SECONDS)

    def stop(self):
        if self.client is not None:
            self.client.close()
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()

    def _start(self, role, *arguments):
        settings = {
            "PYTHONPATH": os.pathsep.join(str(Path(each).parents[1]) for each in (__file__, dw.__file__)),
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
            "DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": "[]",
            "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
        }
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *LOOPBACK]
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                command, cwd=self.folder, env=os.environ | settings, stdout=log, stderr=log
            )
