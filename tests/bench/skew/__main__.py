import argparse
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import lab
from bench.program import BenchError

from . import contest, page, report
from .arena import CONTENDERS, Arena
from .outcome import Outcome
from .workloads import WIDE, WORKLOADS, Workload

ROWS = 100_000
WIDE_ROWS = 200_000
PAIRS = 15

_GROUPS = {
    "skewed": [each for each in WORKLOADS if each.is_skewed and each is not WIDE],
    "no-skew": [each for each in WORKLOADS if not each.is_skewed],
} | {each.name: [each] for each in WORKLOADS}
_CONTENDERS = ["plain", *dict.fromkeys(name for names in CONTENDERS.values() for name in names)]
_CONTENDERS += [contest.DIAGNOSE]


def _run_on(name: str, workloads: list[Workload], args: argparse.Namespace) -> Iterator[Outcome]:
    with lab.Server.start(name, timed=True) as server:
        wide_rows = args.wide_rows if name == contest.TIMED_SERVER else args.wide_rows // 10
        arena = Arena(server, args.program, args.rows, wide_rows)
        sizes = f"Large tables have {args.rows:,} rows, and the wide case {wide_rows:,}."
        print(f"\n## {server.engine.version}\n\n{sizes}\n\n{report.FIGURES_HEAD}")
        _warm_up(arena)
        for workload in workloads:
            outcome = contest.hold(arena, workload, args.contenders, args.pairs)
            print(report.figures(outcome))
            if args.contenders == _CONTENDERS:
                outcome.save(args.saved)
            yield outcome


def _warm_up(arena: Arena) -> None:
    """Or the first contender would pay for loading and compiling the server's classes."""
    with arena.enter(WORKLOADS[0], "plain") as run:
        for _ in range(2):
            run()


def _outcomes(args: argparse.Namespace) -> Iterator[Outcome]:
    workloads = [each for each in WORKLOADS if any(each in _GROUPS[name] for name in args.workloads)]
    for server in args.servers:
        left = []
        for workload in workloads:
            if args.resume and (outcome := Outcome.load(args.saved, server, workload.name)):
                yield outcome
            else:
                left.append(workload)
        if left:
            yield from _run_on(server, left, args)


def _all_saved(folder: Path) -> Iterator[Outcome]:
    for server in CONTENDERS:
        for workload in WORKLOADS:
            if not (outcome := Outcome.load(folder, server, workload.name)):
                raise BenchError(
                    f"{workload.name} has not been run on {server}, so the page is unchanged."
                    " `scripts/bench skew --resume --write` runs what is missing."
                )
            yield outcome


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
    parser = argparse.ArgumentParser(prog="scripts/bench skew")
    for flag in ("--program", "--saved", "--page"):
        parser.add_argument(flag, type=Path, required=True, help=argparse.SUPPRESS)
    for flag, known in (("workloads", [*_GROUPS]), ("servers", [*CONTENDERS]), ("contenders", _CONTENDERS)):
        text = f"some of {', '.join(known)}; default: all"
        parser.add_argument(f"--{flag}", type=_names(known), default=known, metavar="A,B", help=text)
    for flag, least, default, text in (
        ("rows", 10_000, ROWS, "in a large table"),
        ("wide-rows", 100_000, WIDE_ROWS, "in the wide case's first table on hive4; others get a tenth"),
        ("pairs", 1, PAIRS, "of timed runs for a workload with no skew"),
    ):
        text += f"; default: {default}"
        parser.add_argument(f"--{flag}", type=_at_least(least), default=default, metavar="N", help=text)
    parser.add_argument("--resume", action="store_true", help="run only what has no saved figures")
    parser.add_argument("--write", action="store_true", help="put all saved figures into docs/benchmark.md")
    args = parser.parse_args()
    if args.write and args.contenders != _CONTENDERS:
        parser.error("--write needs all contenders")
    return args


def main() -> int:
    args = _parse_arguments()
    print(report.CAVEAT)
    outcomes = list(_outcomes(args))
    print(f"\n## Loads\n\n{report.loads(outcomes)}\n")
    if checks := report.checks(outcomes):
        print(f"## Targets\n\n{checks}\n")
    misses = report.misses(outcomes)
    print(*(f"MISSED: {miss}" for miss in misses), report.score(outcomes), sep="\n")
    if args.write:
        page.write(args.page, list(_all_saved(args.saved)))
    return 1 if misses else 0


try:
    sys.exit(main())
except (BenchError, lab.LabError) as error:
    print(f"scripts/bench: {error}", file=sys.stderr)
    sys.exit(2)
except Exception:
    # Python's own status would read as a missed target.
    traceback.print_exc()
    sys.exit(2)
