"""One workload on one server: each contender's runs, and the checks on unskew's."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from . import targets
from .arena import Arena
from .diagnosis import diagnose
from .runs import Run
from .targets import Check
from .workloads import WIDE, Workload


@dataclass(frozen=True)
class Result:
    server: str
    workload: Workload
    contender: str
    runs: list[Run]


def hold(arena: Arena, workload: Workload, contenders: Collection[str], pairs: int) -> Iterator[Result]:
    """Results as they come, the plain one first."""
    names = ["plain", *(name for name in arena.contenders(workload) if name in contenders)]
    if "unskew" in names and not workload.is_skewed:
        for name, runs in _take_turns(arena, workload, names, pairs).items():
            yield Result(arena.server.name, workload, name, runs)
        return
    for name in names:
        with arena.enter(workload, name) as run:
            yield Result(arena.server.name, workload, name, [run()])


def _take_turns(arena: Arena, workload: Workload, names: list[str], rounds: int) -> dict[str, list[Run]]:
    """Who goes first alternates. A first round, which starts each session's Tez, is not counted."""
    runs: dict[str, list[Run]] = {name: [] for name in names}
    with ExitStack() as stack:
        turns = [(name, stack.enter_context(arena.enter(workload, name))) for name in names]
        for _ in range(rounds + 1):
            for name, run in turns:
                runs[name].append(run())
            turns.reverse()
    return {name: each[1:] for name, each in runs.items()}


def judge(arena: Arena, workload: Workload, plain: list[Run], unskew: list[Run]) -> Iterator[Check]:
    before, after = plain[0], unskew[0]
    yield targets.same_rows(before, next((run for run in unskew if run.rows != before.rows), after))
    yield targets.is_skewed(arena.server.name, workload, before)
    if not workload.is_skewed:
        yield targets.costs_little(plain, unskew)
    elif workload.finding:
        yield targets.is_reported(workload.finding, diagnose(arena.program, arena.server, workload))
    else:
        yield targets.is_even(after)
    if workload is WIDE:
        yield targets.is_faster(before, after)
        yield targets.is_quick(before, diagnose(arena.program, arena.server, workload))
