"""Runs a command and takes what it cost."""

import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

TIME_LIMIT_SECONDS = 600


class CommandError(Exception):
    """A measured command failed, so its cost means nothing."""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float
    output: str = ""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.wall + other.wall, self.cpu + other.cpu, max(self.megabytes, other.megabytes))


def measure(command: Sequence[str | Path], folder: Path, time_limit: float = TIME_LIMIT_SECONDS) -> Cost:
    # CodeGraph reports its use unless it is told not to.
    environment = {**os.environ, "DO_NOT_TRACK": "1"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        )
        fuse = threading.Timer(time_limit, process.kill)
        fuse.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        fuse.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            ending = f"ran past {time_limit:g} s" if wall >= time_limit else f"ended with {process.returncode}"
            raise CommandError(f"`{' '.join(map(str, command))}` {ending}: {errors.read()[-500:].strip()}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def medians(runs: int, *jobs: Callable[[], Cost]) -> list[Cost]:
    """The jobs take turns, so that a change in the machine's load falls on all of them."""
    rounds = [[job() for job in jobs] for _ in range(runs)]
    return [median(costs) for costs in zip(*rounds, strict=True)]


def median(costs: Sequence[Cost]) -> Cost:
    middle = sorted(costs, key=lambda cost: cost.wall)[len(costs) // 2]
    cpu = statistics.median(cost.cpu for cost in costs)
    return Cost(middle.wall, cpu, statistics.median(cost.megabytes for cost in costs), middle.output)
