"""scripts/test equivalence: the long comparison, with its report."""

import argparse
import itertools
import sys
from functools import partial
from multiprocessing import Pool

import lab

from . import embedded, servers
from .tally import Tally

# How many rewritten statements have to agree on each.
TARGETS = {"sqlite": 1_000_000, "hive3": 900, "hive4": 600, "spark": 250, "hive2": 250}
MAX_FAILURES = 20


def gather(engine, tallies, target):
    """Whether enough statements agree, and none differs."""
    total = Tally()
    for tally in tallies:
        before = total.agreed
        total.add(tally)
        if total.agreed * 20 // target > before * 20 // target:
            print(f"{engine}: {total.agreed:,} of {target:,}, and {len(total.failures)} differ", flush=True)
        if total.agreed >= target or len(total.failures) >= MAX_FAILURES:
            break
    print(f"\n{engine}\n{total}\n", flush=True)
    return total.agreed >= target and not total.failures


def on_sqlite(options):
    target = options.count or TARGETS["sqlite"]
    # Far more seeds than it takes, since each gives over a hundred.
    with Pool() as pool:
        return gather(
            "sqlite",
            pool.imap(embedded.check_seed, range(options.seed, options.seed + target // 20 + 1)),
            target,
        )


def on_server(options, engine):
    with lab.Server.start(engine, small_data=True) as server, servers.Session.on(server) as session:
        check = partial(servers.check_seed, session, shrinks=options.shrink, rule=options.rule)
        return gather(engine, map(check, itertools.count(options.seed)), options.count or TARGETS[engine])


def main():
    parser = argparse.ArgumentParser(prog="scripts/test equivalence")
    parser.add_argument("--engine", action="append", choices=TARGETS, help="may be repeated; default: all")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, help="rewritten statements for each engine")
    parser.add_argument(
        "--no-shrink", dest="shrink", action="store_false", help="keep a server's cases whole"
    )
    parser.add_argument("--rule", choices=servers.RULES, help="on a server, only statements that it rewrites")
    options = parser.parse_args()
    engines = options.engine or list(TARGETS)
    passed = [on_sqlite(options)] if "sqlite" in engines else []
    with Pool() as pool:
        passed += pool.map(partial(on_server, options), [name for name in engines if name != "sqlite"], 1)
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
