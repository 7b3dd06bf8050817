"""The figures of one workload on one server. They are kept in files, so that a run can be made in parts."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import Self

from .runs import Run
from .targets import Check


@dataclass(frozen=True)
class Figures:
    """One contender's. Times are seconds, and medians if there were several runs."""

    contender: str
    share: float
    load: float
    slowest_join_task: float
    slowest_task: float
    all_tasks: float
    cpu: float
    wall: float
    files: int
    rows: int
    has_same_rows: bool
    action: str

    @classmethod
    def of(cls, contender: str, runs: list[Run], plain: Run, action: str) -> Self:
        return cls(
            contender,
            runs[0].share,
            runs[0].load,
            median(run.measured.slowest_join_task.seconds for run in runs),
            median(run.measured.slowest_task.seconds for run in runs),
            median(run.measured.task_seconds for run in runs),
            median(run.measured.cpu_seconds for run in runs),
            median(run.wall_seconds for run in runs),
            runs[0].files,
            runs[0].rows.count,
            all(run.rows == plain.rows for run in runs),
            action,
        )


@dataclass(frozen=True)
class Outcome:
    server: str
    workload: str
    table_rows: int
    figures: list[Figures]
    checks: list[Check]
    seconds: float
    others_cores: float  # that other programs kept busy meanwhile

    def save(self, folder: Path) -> None:
        path = _path(folder, self.server, self.workload)
        partial = path.with_suffix(".partial")
        folder.mkdir(parents=True, exist_ok=True)
        partial.write_text(json.dumps(asdict(self), indent=1))
        partial.replace(path)

    @classmethod
    def load(cls, folder: Path, server: str, workload: str) -> Self | None:
        path = _path(folder, server, workload)
        if not path.exists():
            return None
        fields = json.loads(path.read_text())
        fields["figures"] = [Figures(**each) for each in fields["figures"]]
        fields["checks"] = [Check(**each) for each in fields["checks"]]
        return cls(**fields)


def _path(folder: Path, server: str, workload: str) -> Path:
    return folder / f"{server}.{workload}.json"
