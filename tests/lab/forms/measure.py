"""Run each form of forms.toml, and report its busiest reducer and whether its rows are the original's."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pyhive.exc import OperationalError  # type: ignore[import-untyped, unused-ignore]

from .. import cases, engines
from ..loads import Join, Side
from ..server import Server
from . import refusal

ROWS = 200_000


@dataclass(frozen=True)
class Case:
    name: str
    forms: list[str]
    sql: str = cases.THREE_TABLE
    side: str = "cd"
    database: str = "default"
    setup: list[str] = field(default_factory=list)
    reducers: int = engines.REDUCERS


@dataclass(frozen=True)
class Outcome:
    side: Side
    other_skew: float
    rows: list[bytes]
    without_cbo: bool


def report(server: Server) -> Iterator[str]:
    catalog = tomllib.loads(Path(__file__).with_name("forms.toml").read_text())
    cases.load_null_keys(server, ROWS)
    for database, step in {"default": 1, "steps": 1000, "declared": 1, "analyzed": 1}.items():
        cases.load_three_table(server, ROWS, step=step, database=database)
    for case in (Case(**entry) for entry in catalog["case"]):
        yield f"\n## {case.name}"
        try:
            server.execute(f"use {case.database}", *case.setup)
        except OperationalError as error:
            yield refusal(error)
            continue
        original = _run(server, case, case.sql)
        yield f"{'original':<24}{_describe(original, original)}"
        for name in case.forms:
            try:
                text = _describe(_run(server, case, _query(case, catalog["form"][name])), original)
            except OperationalError as error:
                text = refusal(error)
            yield f"{name:<24}{text}"


def _query(case: Case, form: dict[str, str]) -> str:
    if "first" in form:
        return f" on {form['first']} AND ".join(case.sql.rsplit(" on ", 1))
    return form.get("sql") or f"{case.sql} AND {form['on']}"


def _run(server: Server, case: Case, query: str) -> Outcome:
    server.execute("drop table if exists default.result")
    log_start = server.log_path.stat().st_size
    with server.measure() as measurement:
        server.execute(
            f"use {case.database}",
            f"create table default.result stored as textfile as {query}",
            configuration=server.engine.session_settings(case.reducers),
        )
    log = server.log_path.read_bytes()[log_start:]
    files = (path for path in (server.state / "warehouse/result").rglob("[!._]*") if path.is_file())
    join = max(reversed(measurement.joins), key=_table_count)
    side = join.side(case.side)
    return Outcome(
        side=side,
        other_skew=max(other.skew for other in join.sides if other is not side),
        rows=sorted(row for path in files for row in path.read_bytes().splitlines()),
        without_cbo=not server.engine.is_spark and b"CBO Succeeded" not in log,
    )


def _table_count(join: Join) -> int:
    return sum(len(side.tables) for side in join.sides)


def _describe(outcome: Outcome, original: Outcome) -> str:
    side = outcome.side
    load = f"{side.skew:5.2f}  busiest {max(side.rows):>7,} of {side.total:>7,} over {len(side.rows)}"
    result = f"{len(outcome.rows):,} rows" + ("" if outcome.rows == original.rows else ", DIFFERENT")
    planner = "  planned without CBO" if outcome.without_cbo else ""
    return f"{load}  other side {outcome.other_skew:5.2f}  {result}{planner}"
