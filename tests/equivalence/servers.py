"""Compares statements with their rewrites on a real server, through the proxy."""

import random
import re
from contextlib import contextmanager
from dataclasses import replace

from pyhive.exc import OperationalError

from harness.program import ForcingProxy
from harness.sessions import cursor_on, notes

from . import embedded
from .case import Answer, Case, Refused, difference, shrink, simpler_statements
from .queries import CREATE, INSERT, Writer, query_of
from .sqlite import Database, loosely
from .tables import make_tables
from .tally import Tally

STATEMENTS_PER_SEED = 50
RULES = ("reorder", "null-filter", "null-spread", "hot-key")
_HIVE_SWITCHES = {
    "hive.cbo.enable": 0.5,
    "hive.vectorized.execution.enabled": 0.5,
    "hive.merge.nway.joins": 0.5,
    "hive.auto.convert.join": 0.25,
}
# With the first, the larger of these small tables are shuffled, and the others are not.
_MAP_JOIN_BYTES = ["300", "10000000"]
_SPARK_SWITCHES = {"spark.sql.cbo.enabled": 0.5, "spark.sql.adaptive.enabled": 0.5}
_HIVE_SETUP = [
    "set mapreduce.job.reduces=2",
    "set hive.strict.checks.cartesian.product=false",
    "set hive.strict.checks.type.safety=false",
]


class Session:
    """One session through the proxy, in a database of its own."""

    def __init__(self, server, cursor):
        self.server = server
        self.cursor = cursor
        self.loaded = {}
        self.settings = {}

    @classmethod
    @contextmanager
    def on(cls, server):
        with ForcingProxy(server.port) as proxy, cursor_on(server, proxy.port) as cursor:
            setup = ["set spark.sql.shuffle.partitions=2"] if server.engine.is_spark else _HIVE_SETUP
            for statement in [
                "drop database if exists made cascade",
                "create database made",
                "use made",
                *setup,
            ]:
                cursor.execute(statement)
            yield cls(server, cursor)

    def _set(self, settings):
        for name, value in settings.items() - self.settings.items():
            self.cursor.execute(f"set {name}={value}")
        self.settings |= settings

    def _load(self, tables):
        for table in tables:
            if self.loaded.get(table.name) != table:
                for statement in [f"drop table if exists {table.name}", *table.statements]:
                    self.cursor.execute(statement)
                self.loaded[table.name] = table

    def _run(self, case):
        if INSERT in case.sql:
            width = len(Database(case.used_tables()).answer(case.sql).columns)
            self.cursor.execute(f"create table result ({', '.join(f'c{n} string' for n in range(width))})")
        self.cursor.execute(case.sql)
        said = notes(self.cursor) if self.settings["unskew.mode"] == "on" else []
        if query_of(case.sql) != case.sql:
            self.cursor.execute("select * from result")
        return [column[:2] for column in self.cursor.description], self.cursor.fetchall(), said

    def answer(self, case, mode):
        """The answer or the refusal; the rows as by `loosely`; and what unskew said."""
        self._load(case.used_tables())
        self._set(case.settings | {"unskew.mode": mode})
        try:
            columns, rows, said = self._run(case)
            return Answer.of(columns, rows), loosely(rows), said
        except OperationalError as error:
            status = error.args[0]
            message = getattr(status, "errorMessage", None) or status.status.errorMessage
            return Refused((re.findall("Caused by: .*", message) or message.splitlines())[-1][:300]), None, []
        finally:
            if CREATE in case.sql or INSERT in case.sql:
                self.cursor.execute("drop table if exists result")

    def rewrite(self, case):
        self.cursor.execute(f"explain unskew {case.sql}")
        return "\n".join(text for kind, _, _, text in self.cursor.fetchall() if kind == "sql")


def reference(case):
    """SQLite's rows, or None if it refuses the statement."""
    try:
        return Database(case.used_tables()).reference(case)
    except Refused:
        return None


def is_candidate(case, rule=None):
    if reference(case) is None:
        return False
    (result,) = embedded.rewrites([case.sql], case.settings, case.tables)
    return any(rule in (None, change["rule"]) for change in result["changes"])


def make_cases(server, seed, rule):
    chance = random.Random(f"{server.name} {seed}")
    tables = make_tables(chance)
    switches = _SPARK_SWITCHES if server.engine.is_spark else _HIVE_SWITCHES
    while True:
        settings = {name: str(chance.random() < share).lower() for name, share in switches.items()}
        if settings.get("hive.auto.convert.join") == "true":
            settings["hive.auto.convert.join.noconditionaltask.size"] = chance.choice(_MAP_JOIN_BYTES)
        writer = Writer(chance, tables, hot_share=chance.choice([0, 0, 0.6]))
        case = Case(tables, writer.statement(), settings | chance.choice(embedded.OPTIONS))
        # Two empty results would prove little, and cost as much.
        if reference(case) and is_candidate(case, rule):
            yield case


def shrunk(session, case, wrong_mode):
    """Only the wrong form runs for most candidates, since a real server is slow."""

    def fails(case):
        if not is_candidate(case):
            return False
        right_mode = "on" if wrong_mode == "off" else "off"
        answer, rows, _ = session.answer(case, wrong_mode)
        if rows == reference(case) or (wrong_mode == "off" and isinstance(answer, Refused)):
            return False
        return session.answer(case, right_mode)[1] == reference(case)

    case = shrink(case, fails, [simpler_statements])
    for name, value in case.settings.items():
        plainer = replace(case, settings=case.settings | {name: "false"})
        case = plainer if value == "true" and fails(plainer) else case
    return case


def script(session, case, verdict):
    original, rewrite = (session.answer(case, mode)[0] for mode in ("off", "on"))
    return case.script(
        f"On {session.server.name}: {verdict}: {difference(original, rewrite)}", session.rewrite(case)
    )


def is_right_with_other_switches(session, case, original):
    """Whether the original's own answer depends on the settings, and plain ones give the right one."""
    plain = {name: "false" if value == "true" else value for name, value in case.settings.items()}
    for settings in (plain, plain | {name: "true" for name in plain if "cbo" in name}):
        other = replace(case, settings=settings)
        (answer, rows, _), (rewrite, _, _) = (session.answer(other, mode) for mode in ("off", "on"))
        if rows == reference(case) and answer.rows != original.rows and not difference(answer, rewrite):
            return True
    return False


def check_case(session, case, name, tally, shrinks=True):
    original, original_rows, _ = session.answer(case, "off")
    if isinstance(original, Refused):
        tally.counts["refused as written"] += 1
        return

    rewrite, rewrite_rows, said = session.answer(case, "on")
    rules = {note.split(": ")[1] for note in said if ": " in note} & set(RULES)
    if not difference(original, rewrite):
        if rules:
            switches = [f"{name}={value}" for name, value in case.settings.items() if "unskew" not in name]
            tally.agree(rules, original, *switches)
        elif any("could not compile" in note for note in said):
            text = session.rewrite(case)
            refusal = str(session.answer(replace(case, sketch=text), "off")[0])
            tally.record("rewrite refused, so the original ran", name, case.script(refusal, text))
        else:
            tally.counts["not rewritten"] += 1
    elif isinstance(rewrite, Answer) and rewrite.columns != original.columns:
        tally.fail(name, script(session, case, "the columns changed"))
    elif rewrite_rows == reference(case) != original_rows:
        case = shrunk(session, case, "off") if shrinks else case
        tally.record(
            "the original is wrong, and the rewrite right",
            name,
            script(session, case, "the original is wrong"),
        )
    elif original_rows == reference(case) != rewrite_rows:
        case = shrunk(session, case, "on") if shrinks else case
        tally.fail(name, script(session, case, "the rewrite is wrong"))
    elif is_right_with_other_switches(session, case, original):
        tally.record(
            "both forms are wrong, and right with other switches",
            name,
            script(session, case, "both forms are wrong"),
        )
    else:
        tally.fail(name, script(session, case, "neither form is plainly right"))


def check_seed(session, seed, count=STATEMENTS_PER_SEED, shrinks=True, rule=None):
    tally = Tally()
    for number, case in zip(range(count), make_cases(session.server, seed, rule), strict=False):
        check_case(session, case, f"{session.server.name}-{seed}-{number}", tally, shrinks)
    return tally
