"""One workload on one server: each contender's runs, and the checks on unskew's."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack

from . import machine, targets
from .arena import Arena
from .diagnosis import diagnose
from .outcome import Figures, Outcome
from .runs import Run
from .targets import Check
from .workloads import WIDE, Workload

DIAGNOSE = "diagnose"  # chosen like a contender, but it runs only on the wide case and makes no table
# The wide case needs minutes for its hot task to stand out from a task's fixed cost, so one server does that.
TIMED_SERVER = "hive4"


def hold(arena: Arena, workload: Workload, contenders: Collection[str], pairs: int) -> Outcome:
    watch = machine.Stopwatch(arena.server.pid)
    names = ["plain", *(name for name in arena.contenders(workload) if name in contenders)]
    if "unskew" in names and not workload.is_skewed:
        runs = _take_turns(arena, workload, names, pairs)
    else:
        runs = {name: [run_once(arena, workload, name)] for name in names}
    plain = runs["plain"]

    checks = list(_judge(arena, workload, plain, runs["unskew"])) if "unskew" in runs else []
    if workload is WIDE and DIAGNOSE in contenders and arena.has_unskew:
        diagnosis = diagnose(arena.program, arena.server, workload)
        checks += [targets.names_the_cause(diagnosis), targets.is_quick(plain[0], diagnosis)]

    figures = [Figures.of(name, runs[name], plain[0], _action(name, runs[name][0])) for name in names]
    rows = arena.rows(workload)
    return Outcome(arena.server.name, workload.name, rows, figures, checks, watch.seconds, watch.others_cores)


def run_once(arena: Arena, workload: Workload, contender: str) -> Run:
    with arena.enter(workload, contender) as run:
        return run()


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


def _judge(arena: Arena, workload: Workload, plain: list[Run], unskew: list[Run]) -> Iterator[Check]:
    before, after = plain[0], unskew[0]
    yield targets.same_rows(before, next((run for run in unskew if run.rows != before.rows), after))
    yield targets.is_skewed(arena.server.name, workload, before)
    if not workload.is_skewed:
        yield targets.costs_little(plain, unskew)
    elif workload.finding:
        yield targets.is_reported(workload.finding, diagnose(arena.program, arena.server, workload))
    else:
        yield targets.is_even(after)
    if workload is WIDE and arena.server.name == TIMED_SERVER:
        yield targets.is_faster(before, after)


def _action(contender: str, run: Run) -> str:
    match contender:
        case "unskew":
            return ", ".join(run.rules) or "no change"
        case "skewjoin":
            follows = any(task.stage.endswith("map join") for task in run.measured.tasks)
            return "set rows aside for a map join" if follows else "no change"
        case "adaptive":
            tasks = max(len(join.all_sides.rows) for join in run.measured.joins)
            return f"split into {tasks} tasks" if tasks > run.reducers else "no change"
    return ""
