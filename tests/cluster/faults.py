"""Kills the parts of a running job."""

import time
from contextlib import suppress

import psutil

from tests.servers import actors, add_node, start_job, wait_for

WORKERS = ("VideoWorker.run", "SearchActor", "_attempt")
"""How Ray names the processes that are at work."""
COMMON = ("worker", "node", "driver", "s3")


class Victim:
    """One run of a job, whose output is in the bucket."""

    def __init__(self, world, s3, log, arguments, output):
        self._world, self._s3, self._output = world, s3, output
        self._arguments = log, *arguments, world.join
        self._driver = start_job(*self._arguments)

    def suffer(self, fault, files, chance):
        """Once it has written this many files, and is at work. False if it ends before that."""
        names = WORKERS if fault in (*COMMON, "stall") else [fault]
        while len(self._world.bucket.find(self._output)) < files:
            if self._driver.poll() is not None:
                return False
            time.sleep(0.1)
        wait_for(lambda: self._driver.poll() is not None or actors(*names))
        time.sleep(chance.uniform(0, 0.05))
        try:
            busy = wait_for(lambda: self._driver.poll() is not None or actors(*names))
            if busy is True:
                return False
            self._strike(fault, chance.choice(busy), chance)
        except psutil.NoSuchProcess:
            return False
        return True

    def finish(self):
        assert self._driver.wait(300) == 0, self._arguments[0].read_text()

    def stop(self):
        with suppress(psutil.Error):
            self._driver.kill()

    def _strike(self, fault, worker, chance):
        cluster = self._world.cluster
        if fault == "node":
            (node,) = (
                n for n in cluster.worker_nodes if n.all_processes["raylet"][0].process.pid == worker.ppid()
            )
            cluster.remove_node(node, allow_graceful=False)
            add_node(cluster)
        elif fault == "driver":
            self._driver.kill()
            self._driver.wait()
            wait_for(lambda: not actors(*WORKERS))
            with suppress(FileNotFoundError):  # or else the next would watch it for 20 s
                self._world.bucket.rm_file(f"{self._output}/.labgen-lock")
            self._driver = start_job(*self._arguments)
        elif fault == "s3":
            self._s3.kill()
            time.sleep(chance.uniform(0, 3))
            self._s3.start()
        elif fault == "stall":
            self._s3.stall(chance.uniform(2, 6))
        else:
            worker.kill()
