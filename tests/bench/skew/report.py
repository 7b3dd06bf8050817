"""Markdown tables."""

from collections.abc import Iterable
from typing import TypeVar

from .outcome import Outcome

_Labels = TypeVar("_Labels", bound=tuple[str, ...])

CAVEAT = """\
A local engine runs its tasks in turn (Spark: two at a time), so the slowest task, not wall time, is what a
cluster would gain. Load is the busiest reducer's rows as a multiple of an even share. Times are seconds."""


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _head(*cells: str) -> str:
    return f"{_row(cells)}\n{'|---' * len(cells)}|"


FIGURES_HEAD = _head(
    "workload",
    "contender",
    "busiest share",
    "slowest join task",
    "slowest task",
    "all tasks",
    "their CPU",
    "wall",
    "files",
    "rows",
    "what it did",
)


def figures(outcome: Outcome) -> str:
    """Rows for FIGURES_HEAD."""
    return "\n".join(
        _row(
            [
                outcome.workload if each.contender == "plain" else "",
                each.contender,
                f"{each.share:.1%}",
                f"{each.slowest_join_task:.2f}",
                f"{each.slowest_task:.2f}",
                f"{each.all_tasks:.1f}",
                f"{each.cpu:.1f}",
                f"{each.wall:.1f}",
                str(each.files),
                f"{each.rows:,}" + ("" if each.has_same_rows else ", **not the same**"),
                each.action,
            ]
        )
        for each in outcome.figures
    )


def loads(outcomes: list[Outcome]) -> str:
    """A row for each workload, and a column for each server's contenders."""
    cells = {
        ((outcome.workload,), f"{outcome.server} {each.contender}"): f"{each.load:.2f}"
        + ("" if each.has_same_rows else ", other rows")
        for outcome in outcomes
        for each in outcome.figures
    }
    return _grid(["workload"], cells)


def checks(outcomes: list[Outcome]) -> str:
    """A column for each server. A routine check is shown only if it was missed somewhere."""
    judged = [(outcome, check) for outcome in outcomes for check in outcome.checks]
    shown = {
        (outcome.workload, check.target)
        for outcome, check in judged
        if not check.is_routine or not check.is_met
    }
    cells = {
        (row, outcome.server): check.measured if check.is_met else f"**MISSED**: {check.measured}"
        for outcome, check in judged
        if (row := (outcome.workload, check.target)) in shown
    }
    return _grid(["workload", "target"], cells) if cells else ""


def misses(outcomes: list[Outcome]) -> list[str]:
    return [
        f"{outcome.server}, {outcome.workload}: {check.target}: {check.measured}"
        for outcome in outcomes
        for check in outcome.checks
        if not check.is_met
    ]


def score(outcomes: list[Outcome]) -> str:
    count = sum(len(outcome.checks) for outcome in outcomes)
    return f"{count - len(misses(outcomes))} of {count} checks are met."


def _grid(labels: list[str], cells: dict[tuple[_Labels, str], str]) -> str:
    """`cells` are by a row's labels and a column's name. Both come in the order of their first mention."""
    columns = list(dict.fromkeys(column for _, column in cells))
    rows = (
        _row([*row, *(cells.get((row, column), "") for column in columns)])
        for row in dict.fromkeys(row for row, _ in cells)
    )
    return "\n".join([_head(*labels, *columns), *rows])
