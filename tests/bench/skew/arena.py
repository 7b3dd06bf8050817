"""One server, the workloads' tables on it, and a session for each contender."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import lab
from harness.program import Proxy

from . import runs
from .diagnosis import diagnose
from .workloads import WIDE, Help, Workload

# Beside "plain", which is the statement as written.
CONTENDERS = {
    "hive4": ("by-hand", "unskew"),
    "hive3": ("by-hand", "unskew"),
    "hive2": ("skewjoin",),
    "spark": ("adaptive",),
}

# Roughly what Spark shuffles for each row, compressed.
_ROW_BYTES = 10
_SPARK_FILES = 16


class Arena:
    def __init__(self, server: lab.Server, program: Path, rows: int, wide_rows: int) -> None:
        self.server = server
        self.program = program
        self._rows = rows
        self._wide_rows = wide_rows
        self._loaded: set[str] = set()

    @property
    def has_unskew(self) -> bool:
        return "unskew" in CONTENDERS[self.server.name]

    def contenders(self, workload: Workload) -> list[str]:
        return [name for name in CONTENDERS[self.server.name] if name != "by-hand" or workload.by_hand]

    def rows(self, workload: Workload) -> int:
        return self._wide_rows if workload is WIDE else self._rows

    def load(self, workload: Workload) -> None:
        if workload.database in self._loaded:
            return
        workload.load(self.server, workload.database, self.rows(workload))
        if self.server.engine.is_spark:
            # It splits a skewed partition only between the outputs of map tasks, and has one for each file.
            self.server.split_files(workload.database, _SPARK_FILES)
        if workload.help is Help.STATISTICS and self.has_unskew:
            use = f"use {workload.database}"
            tables = [table for (table,) in self.server.execute(use, "show tables")]
            self.server.execute(
                use, *(f"analyze table {table} compute statistics for columns" for table in tables)
            )
        self._loaded.add(workload.database)

    @contextmanager
    def enter(self, workload: Workload, contender: str) -> Iterator[Callable[[], runs.Run]]:
        """A function that runs the workload in the contender's way, each time in the same session."""
        self.load(workload)
        with ExitStack() as stack:
            if contender == "unskew":
                connection = self.server.connect(self._start_proxy(workload, stack), {"unskew.mode": "on"})
            else:
                connection = self.server.connect()
            cursor = stack.enter_context(closing(stack.enter_context(closing(connection)).cursor()))
            cursor.execute(f"use {workload.database}")
            for name, value in self._settings(workload, contender).items():
                cursor.execute(f"set {name}={value}")
            sql = workload.by_hand if contender == "by-hand" and workload.by_hand else workload.sql
            yield lambda: runs.run(self.server, cursor, workload, sql)

    def _start_proxy(self, workload: Workload, stack: ExitStack) -> int:
        config = ""
        if workload.help is Help.PROFILE:
            profile = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="unskew-bench-")), "keys")
            diagnose(self.program, self.server, workload, profile)
            config = f"[proxy]\nprofile = {profile}\n"
        return int(stack.enter_context(Proxy(self.server.port, config, self.program)).port)

    def _settings(self, workload: Workload, contender: str) -> dict[str, str]:
        engine = self.server.engine
        settings = engine.session_settings(workload.reducers)
        settings |= {f"hivevar:{name}": value for name, value in workload.hivevars}
        if contender in ("skewjoin", "adaptive"):
            quarter_share = self.rows(workload) // workload.reducers // 4
            settings |= engine.skew_join_settings(quarter_share, quarter_share * _ROW_BYTES)
        return settings
