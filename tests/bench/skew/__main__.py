import argparse
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import lab
from bench.program import BenchError

from . import contest, report
from .arena import CONTENDERS, Arena
from .contest import Result
from .runs import Rows
from .targets import Check
from .workloads import WIDE, WORKLOADS, Workload

ROWS = 200_000
WIDE_ROWS = 200_000
PAIRS = 10

_GROUPS = {
    "skewed": [each for each in WORKLOADS if each.is_skewed and each is not WIDE],
    "no-skew": [each for each in WORKLOADS if not each.is_skewed],
} | {each.name: [each] for each in WORKLOADS}


@dataclass
class Benchmark:
    args: argparse.Namespace
    results: list[Result] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    checked: int = 0
    _expected: dict[str, Rows] = field(default_factory=dict)  # from the first server's plain run

    def run_on(self, name: str, workloads: list[Workload]) -> None:
        started = time.monotonic()
        judged: list[tuple[Workload, Check]] = []
        with lab.Server.start(name) as server:
            arena = Arena(server, self.args.program, self.args.rows, self.args.wide_rows)
            print(f"\n## {server.engine.version}\n\n{report.RESULTS_HEAD}")
            _warm_up(arena)
            try:
                for workload in workloads:
                    self._run(arena, workload, judged)
            finally:
                if judged:
                    print(f"\n{report.checks(judged)}")
        print(f"\nThat took {(time.monotonic() - started) / 60:.1f} minutes.")

    def _run(self, arena: Arena, workload: Workload, judged: list[tuple[Workload, Check]]) -> None:
        runs = {}
        for result in contest.hold(arena, workload, self.args.contenders, self.args.pairs):
            print(report.result_row(result, self._expected.setdefault(workload.name, result.runs[0].rows)))
            self.results.append(result)
            runs[result.contender] = result.runs
        if "unskew" not in runs:
            return
        for check in contest.judge(arena, workload, runs["plain"], runs["unskew"]):
            judged.append((workload, check))
            self.checked += 1
            if not check.is_met:
                self.missed.append(f"{arena.server.name}, {workload.name}: {check.target}: {check.measured}")


def _warm_up(arena: Arena) -> None:
    """Or the first contender would pay for loading and compiling the server's classes."""
    with arena.enter(WORKLOADS[0], "plain") as run:
        for _ in range(2):
            run()


def _names(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(known):
            raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(known)}")
        return [name for name in known if name in text.split(",")]

    return parse


def _at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"the least is {least}")
        return int(text)

    return number


def _parse_arguments() -> argparse.Namespace:
    contenders = ["plain", *dict.fromkeys(name for names in CONTENDERS.values() for name in names)]
    parser = argparse.ArgumentParser(prog="scripts/bench skew")
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    for flag, known in (("workloads", [*_GROUPS]), ("servers", [*CONTENDERS]), ("contenders", contenders)):
        text = f"some of {', '.join(known)}; default: all"
        parser.add_argument(f"--{flag}", type=_names(known), default=known, metavar="A,B", help=text)
    for flag, least, default, text in (
        ("rows", 10_000, ROWS, "in a large table"),
        ("wide-rows", 1000, WIDE_ROWS, "in the wide case's first table"),
        ("pairs", 1, PAIRS, "of timed runs for a workload with no skew"),
    ):
        text += f"; default: {default}"
        parser.add_argument(f"--{flag}", type=_at_least(least), default=default, metavar="N", help=text)
    return parser.parse_args()


def main() -> int:
    args = _parse_arguments()
    workloads = [each for each in WORKLOADS if any(each in _GROUPS[name] for name in args.workloads)]
    print(f"{report.CAVEAT}\nLarge tables have {args.rows:,} rows, and the wide case {args.wide_rows:,}.")
    benchmark = Benchmark(args)
    for name in args.servers:
        benchmark.run_on(name, workloads)
    print(f"\n## All servers\n\n{report.loads(benchmark.results)}\n")
    for target in benchmark.missed:
        print(f"MISSED: {target}")
    print(f"{benchmark.checked - len(benchmark.missed)} of {benchmark.checked} checks are met.")
    return 1 if benchmark.missed else 0


try:
    sys.exit(main())
except (BenchError, lab.LabError) as error:
    print(f"scripts/bench: {error}", file=sys.stderr)
    sys.exit(2)
except Exception:
    # Python's own status would read as a missed target.
    traceback.print_exc()
    sys.exit(2)
