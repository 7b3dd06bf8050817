"""The three-table case through beeline and unskew, opted out and opted in. Run by scripts/demo."""

import argparse
import sys
import textwrap
from collections import Counter

import lab
from harness.program import ROOT, Proxy

JOB = f"create table {{table}} as\n{lab.cases.THREE_TABLE}"


def heading(text: str) -> None:
    print(f"\n{text}\n{'-' * len(text)}")


def beeline(server: lab.Server, url: str, sql: str) -> tuple[list[str], list[str]]:
    """The rows, and the lines of the log."""
    done = server.beeline(url, "--outputformat=tsv2", "--showHeader=false", sql=f"{sql};")
    if done.returncode != 0:
        sys.exit(f"beeline failed:\n{done.stderr}")
    return done.stdout.splitlines(), done.stderr.splitlines()


def run_job(server: lab.Server, url: str, table: str) -> lab.Side:
    with server.measure() as measurement:
        _, log = beeline(server, url, JOB.format(table=table))
    for line in log:
        if line.startswith("INFO  : unskew: "):
            print(f"In beeline's log:\n  {line}\n")
    side = measurement.joins[-1].side("cd")
    print(f"Rows of cd on each reducer of the last join:\n{lab.bars(side)}")
    print(f"The busiest has {side.skew:.2f} times an even share.")
    return side


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("server", nargs="?", default="hive4", choices=lab.SERVERS)
    name = parser.parse_args().server

    print(f"Starting {name} and loading three tables of a million rows (the first run downloads the server)")
    with lab.Server.start(name) as server, Proxy(server.port, program=ROOT / "build" / "unskew") as proxy:
        lab.cases.load_three_table(server)
        url = server.url(proxy.port)
        opted_in = server.url(proxy.port, {"unskew.mode": "on"})

        heading("The job")
        print(textwrap.indent(JOB.format(table="tmp_cd_db"), "  "))
        heading("Opted out")
        before = run_job(server, url, "tmp_cd_db")
        expected = Counter(server.execute("select * from tmp_cd_db"))
        server.execute("drop table tmp_cd_db")

        heading("What unskew sends in its place (EXPLAIN UNSKEW)")
        rows, _ = beeline(server, url, "explain unskew " + JOB.format(table="tmp_cd_db"))
        print("\n".join("  " + row.split("\t")[3] for row in rows if row.startswith("sql\t")))
        heading("Opted in: ?unskew.mode=on in the JDBC URL")
        after = run_job(server, opted_in, "tmp_cd_db")
        same = Counter(server.execute("select * from tmp_cd_db")) == expected

    print(f"\nThe two tables {'hold the same' if same else 'DIFFER in their'} {expected.total():,} rows.")
    return 0 if same and after.skew < before.skew else 1


if __name__ == "__main__":
    sys.exit(main())
