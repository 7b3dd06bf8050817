"""Markdown tables."""

from collections.abc import Iterable
from statistics import median

from .contest import Result
from .runs import Rows
from .targets import Check
from .workloads import Workload

CAVEAT = """\
A local engine runs its tasks in turn (Spark: two at a time), so the slowest task, not wall time, is what a
cluster would gain. Load is the busiest reducer's rows as a multiple of an even share. Times are seconds."""


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _head(*cells: str) -> str:
    return f"{_row(cells)}\n{'|---' * len(cells)}|"


RESULTS_HEAD = _head(
    "workload",
    "contender",
    "busiest share",
    "load",
    "slowest join task",
    "slowest task",
    "all tasks",
    "their CPU",
    "wall",
    "files",
    "rows",
    "what it did",
)


def result_row(result: Result, expected: Rows) -> str:
    """Times are medians, if there were several runs."""
    runs, first = result.runs, result.runs[0]
    same = all(run.rows == expected for run in runs)
    return _row(
        [
            result.workload.name if result.contender == "plain" else "",
            result.contender,
            f"{first.share:.1%}",
            f"{first.load:.2f}",
            f"{median(run.measured.slowest_join_task.seconds for run in runs):.2f}",
            f"{median(run.measured.slowest_task.seconds for run in runs):.2f}",
            f"{median(run.measured.task_seconds for run in runs):.1f}",
            f"{median(run.measured.cpu_seconds for run in runs):.1f}",
            f"{median(run.wall_seconds for run in runs):.1f}",
            str(first.files),
            f"{first.rows.count:,}" + ("" if same else ", **not the same**"),
            _action(result),
        ]
    )


def _action(result: Result) -> str:
    run = result.runs[0]
    match result.contender:
        case "unskew":
            return f"{', '.join(run.rules) or 'no change'}; given {result.workload.help.value}"
        case "skewjoin":
            follows = any(task.stage.endswith("map join") for task in run.measured.tasks)
            return "the reducer set rows aside for a map join" if follows else "no change"
        case "adaptive":
            tasks = max(len(join.all_sides.rows) for join in run.measured.joins)
            return f"split into {tasks} tasks" if tasks > run.reducers else "no change"
    return ""


def loads(results: list[Result]) -> str:
    """A row for each workload, and a column for each server's contenders."""
    cells = {(each.workload.name, f"{each.server} {each.contender}"): each.runs[0].load for each in results}
    columns = list(dict.fromkeys(column for _, column in cells))
    rows = (
        _row([name, *(f"{cells[name, column]:.2f}" if (name, column) in cells else "" for column in columns)])
        for name in dict.fromkeys(name for name, _ in cells)
    )
    return "\n".join([_head("load", *columns), *rows])


def checks(judged: Iterable[tuple[Workload, Check]]) -> str:
    rows = (
        _row([workload.name, check.target, check.measured, "met" if check.is_met else "**MISSED**"])
        for workload, check in judged
    )
    return "\n".join([_head("workload", "target", "measured", ""), *rows])
