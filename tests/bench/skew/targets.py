"""What unskew must achieve, and whether a run did."""

from dataclasses import dataclass
from statistics import median

from .diagnosis import Diagnosis
from .runs import Run
from .workloads import Workload

MAX_LOAD = 1.5
MIN_PLAIN_LOAD = 2.0
MAX_COST = 1.05
MIN_SPEEDUP = 20
MAX_DIAGNOSIS_PART = 0.5


@dataclass(frozen=True)
class Check:
    target: str
    measured: str
    is_met: bool
    is_routine: bool = False  # the tables of figures show it too


def same_rows(plain: Run, run: Run) -> Check:
    measured = f"{run.rows.count:,} against {plain.rows.count:,}"
    return Check("the same rows", measured, run.rows == plain.rows, is_routine=True)


def is_skewed(server: str, workload: Workload, plain: Run) -> Check:
    """Or the cure would have nothing to show."""
    if server in workload.even_on or not workload.is_skewed:
        target, is_met = f"not skewed as written: load ≤ {MAX_LOAD}", plain.load <= MAX_LOAD
    else:
        target, is_met = f"skewed as written: load ≥ {MIN_PLAIN_LOAD}", plain.load >= MIN_PLAIN_LOAD
    return Check(target, f"{plain.load:.2f}", is_met, is_routine=True)


def is_even(run: Run) -> Check:
    return Check(f"load ≤ {MAX_LOAD}", f"{run.load:.2f}", run.load <= MAX_LOAD, is_routine=True)


def is_reported(finding: str, diagnosis: Diagnosis) -> Check:
    found = ", ".join(sorted(diagnosis.findings)) or "nothing"
    return Check(f"diagnose reports {finding}", found, finding in diagnosis.findings)


def costs_little(plain: list[Run], runs: list[Run]) -> Check:
    """Each run is set against the plain one next to it, so that a slow minute slows both."""
    pairs = list(zip(plain, runs, strict=True))
    ratios = [run.measured.task_seconds / base.measured.task_seconds for base, run in pairs]
    cpu = median(run.measured.cpu_seconds / base.measured.cpu_seconds for base, run in pairs)
    return Check(
        f"total task time ≤ {MAX_COST} of plain",
        f"{median(ratios):.3f}, the median of {len(pairs)} pairs from {min(ratios):.2f} to {max(ratios):.2f}"
        f" (CPU: {cpu:.3f})",
        median(ratios) <= MAX_COST,
    )


def is_faster(plain: Run, run: Run) -> Check:
    before, after = (each.measured.slowest_join_task.seconds for each in (plain, run))
    cpu_before, cpu_after = (
        max(task.cpu_seconds for task in each.measured.tasks if task.is_join) for each in (plain, run)
    )
    return Check(
        f"slowest join task ≥ {MIN_SPEEDUP} times shorter",
        f"{before / after:.1f}: {before:.2f} s, then {after:.2f} s (CPU: {cpu_before / cpu_after:.1f})",
        before / after >= MIN_SPEEDUP,
    )


def names_the_cause(diagnosis: Diagnosis) -> Check:
    """Of the wide case. Both later links of its chain get the rows that found no crcd."""
    join = diagnosis.first
    origins = join["left"]["origins"]
    cause = origins[0]["join"] if origins else None
    guilty = join["right"]["name"]
    maker = "no join" if cause is None else diagnosis.joins[cause]["right"]["name"]
    return Check(
        "diagnose ranks ccd or dmb first, and blames crcd",
        f"{guilty}, with NULLs made by {maker}",
        guilty in ("ccd", "dmb") and maker == "crcd",
    )


def is_quick(plain: Run, diagnosis: Diagnosis) -> Check:
    part = diagnosis.wall_seconds / plain.wall_seconds
    return Check(
        f"diagnose takes < {MAX_DIAGNOSIS_PART} of the job's wall time",
        f"{part:.2f}: {diagnosis.wall_seconds:.1f} s against {plain.wall_seconds:.1f} s",
        part < MAX_DIAGNOSIS_PART,
    )
