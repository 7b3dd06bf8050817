"""What the benchmark runs on, and how much of it other programs take."""

import os
import re
import time
from pathlib import Path


def describe() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{len(os.sched_getaffinity(0))} cores" + (f" ({model[1]})" if model else "")


class Stopwatch:
    """Ours are this process, the programs that it has waited for, and the server."""

    def __init__(self, server_pid: int) -> None:
        self._pids = (os.getpid(), server_pid)
        self._started = time.monotonic()
        self._others_at_start = self._others_seconds()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def others_cores(self) -> float:
        return max(self._others_seconds() - self._others_at_start, 0) / self.seconds

    def _others_seconds(self) -> float:
        user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
        return (user + nice + system - sum(map(_ticks, self._pids))) / os.sysconf("SC_CLK_TCK")


def _ticks(pid: int) -> int:
    """The fields utime, stime, cutime and cstime of proc(5)."""
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
