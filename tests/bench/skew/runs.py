"""Runs a statement as CREATE TABLE AS, and measures it."""

import hashlib
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lab

from .workloads import Workload

_TABLE = "bench_result"
_CHANGE = re.compile(r"unskew: line \d+: (reorder|null-filter|null-spread|hot-key): ")


@dataclass(frozen=True)
class Rows:
    """Stands for a multiset of rows."""

    count: int
    digest: int

    @classmethod
    def of(cls, files: Iterable[Path]) -> "Rows":
        count = digest = 0
        for path in files:
            with path.open("rb") as file:
                for line in file:
                    count += 1
                    digest += int.from_bytes(hashlib.blake2b(line, digest_size=16).digest())
        return cls(count, digest)


@dataclass(frozen=True)
class Run:
    measured: lab.Measurement
    reducers: int
    wall_seconds: float
    files: int
    rows: Rows
    rules: tuple[str, ...]  # that unskew applied

    @property
    def share(self) -> float:
        """The largest part of any join's rows, from both sides, that one task received."""
        return max(join.all_sides.busiest_share for join in self.measured.joins)

    @property
    def load(self) -> float:
        """That as a multiple of an even share. Under 1 if Spark split the rows over more tasks."""
        return self.share * self.reducers


def run(server: lab.Server, cursor: Any, workload: Workload, sql: str) -> Run:
    with server.measure() as measured:
        started = time.monotonic()
        cursor.execute(f"create table {_TABLE} stored as textfile as\n{sql}")
        seconds = time.monotonic() - started
    rules = dict.fromkeys(_CHANGE.findall("\n".join(cursor.fetch_logs())))
    files = server.files(_TABLE, workload.database)
    result = Run(measured, workload.reducers, seconds, len(files), Rows.of(files), tuple(rules))
    cursor.execute(f"drop table {_TABLE} purge")
    return result
