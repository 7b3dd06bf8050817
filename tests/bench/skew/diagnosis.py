"""Runs `unskew diagnose` on a workload."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lab
from bench.program import BenchError

from .workloads import Workload


@dataclass(frozen=True)
class Diagnosis:
    joins: list[dict[str, Any]]
    wall_seconds: float

    @property
    def first(self) -> dict[str, Any]:
        return next(join for join in self.joins if join["rank"] == 1)

    @property
    def findings(self) -> set[str]:
        return {finding["code"] for join in self.joins for finding in join["findings"]}


def diagnose(program: Path, server: lab.Server, workload: Workload, save: Path | None = None) -> Diagnosis:
    """Its session has the same settings as the job's."""
    url = server.url(None, server.engine.session_settings(workload.reducers), workload.database)
    command: list[str | Path] = [program, "diagnose", "--url", url, "--json"]
    for name, value in workload.hivevars:
        command += ["--hivevar", f"{name}={value}"]
    if save:
        command += ["--save", save]
    started = time.monotonic()
    done = subprocess.run(command, input=workload.sql, capture_output=True, encoding="utf-8")
    seconds = time.monotonic() - started
    if done.returncode != 0:
        raise BenchError(f"unskew diagnose exited with {done.returncode}: {done.stderr[-500:].strip()}")
    joins = json.loads(done.stdout)["joins"]
    # A diagnosis that gives up would be a quick one.
    if problems := [join["problem"] for join in joins if join.get("problem")]:
        raise BenchError(f"unskew diagnose left a join unmeasured: {problems[0]}")
    return Diagnosis(joins, seconds)
