"""Writes the figures into the manual's page."""

import re
from pathlib import Path

from bench.program import BenchError
from lab import engines

from . import machine, report
from .outcome import Outcome
from .workloads import WIDE

_FIGURES = re.compile(r"(?<=<!-- scripts/bench skew --write: start -->\n).*(?=<!-- end -->\n)", re.DOTALL)
_QUIET_CORES = 0.2


def write(path: Path, outcomes: list[Outcome]) -> None:
    text, found = _FIGURES.subn(lambda _: _figures(outcomes), path.read_text(encoding="utf-8"))
    if not found:
        raise BenchError(f"{path} has lost the comments that mark the place of the figures")
    path.write_text(text, encoding="utf-8")


def _figures(outcomes: list[Outcome]) -> str:
    parts = [_conditions(outcomes), "### Against the targets", report.score(outcomes)]
    parts += [report.checks(outcomes), "### Loads", report.loads(outcomes)]
    for server in dict.fromkeys(outcome.server for outcome in outcomes):
        own = [outcome for outcome in outcomes if outcome.server == server]
        table = "\n".join([report.FIGURES_HEAD, *map(report.figures, own)])
        parts += [f"### {engines.engine(server).version}", _sizes(own), table]
    return "\n" + "\n\n".join(parts) + "\n\n"


def _conditions(outcomes: list[Outcome]) -> str:
    seconds = sum(each.seconds for each in outcomes)
    others = sum(each.others_cores * each.seconds for each in outcomes) / seconds
    text = f"Measured in {seconds / 60:.0f} minutes on {machine.describe()}."
    if others > _QUIET_CORES:
        text += f"\nOther programs kept {others:.1f} cores busy, so times are noisy. Loads are not affected."
    return text


def _sizes(outcomes: list[Outcome]) -> str:
    def rows(is_wide: bool) -> str:
        found = {each.table_rows for each in outcomes if (each.workload == WIDE.name) == is_wide}
        return " or ".join(f"{count:,}" for count in sorted(found))

    return f"Large tables have {rows(False)} rows, and the first table of `wide` has {rows(True)}."
