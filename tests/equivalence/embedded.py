"""Compares statements with what `unskew rewrite` makes of them, on SQLite."""

import random
import tempfile
from pathlib import Path

from harness.program import rewrite_all

from . import hot_values
from .case import Case, Refused, difference, shrink
from .queries import Writer
from .sqlite import Database
from .tables import make_tables, schema
from .tally import Tally

STATEMENTS_PER_SEED = 250
OPTIONS = [
    *[{"unskew.rules": "all", "unskew.nulls": "known"}] * 3,
    {"unskew.rules": "all", "unskew.nulls": "any"},
    {"unskew.rules": "null-filter,null-spread", "unskew.nulls": "known"},
    {"unskew.rules": "reorder,null-filter", "unskew.nulls": "any"},
]


# Where hot values come from, besides the defaults in the statements themselves.
HOT_SOURCES = [None, None, None, "comment", "comment", "setting", "profile"]


def rewrites(statements, settings, tables, profile=""):
    flags = [f"--{name.removeprefix('unskew.')}={settings[name]}" for name in settings if "unskew." in name]
    # So that it rewrites all that the proxy would.
    flags += ["--hiveconf=hive.auto.convert.join=false", "--hiveconf=hive.auto.convert.anti.join=false"]
    flags += ["--hiveconf=hive.cbo.enable=false", "--hiveconf=spark.sql.ansi.enabled=false"]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"schema": schema(tables), "profile": profile}.items():
            if text:
                Path(folder, name).write_text(text)
                flags.append(f"--{name}={folder}/{name}")
        return rewrite_all("\n;".join(statements), *flags)


def compare(database, sql, rewrite):
    """The original's answer, and how the rewrite's differs. Raises Refused if the original has none."""
    original = database.answer(sql)
    try:
        return original, difference(original, database.answer(rewrite))
    except Refused as error:
        return original, difference(original, error)


def shrunk_script(case, has_schema, profile):
    def outcome(case):
        (result,) = rewrites([case.sql], case.settings, case.tables if has_schema else (), profile)
        try:
            return compare(Database(case.used_tables()), case.sql, result["sql"])[1], result["sql"]
        except Refused:
            return None, None

    case = shrink(case, lambda candidate: outcome(candidate)[0])
    found, rewrite = outcome(case)
    return case.script(
        f"On SQLite, {'with' if has_schema else 'without'} a schema: {found}", rewrite, profile
    )


def check_seed(seed):
    chance, tally = random.Random(seed), Tally()
    tables, settings, has_schema = make_tables(chance), chance.choice(OPTIONS), chance.random() < 0.7
    source = chance.choice(HOT_SOURCES)
    if source == "setting":
        settings = settings | {"unskew.hot": hot_values.setting(chance, tables)}
    profile = hot_values.profile(chance, tables) if source == "profile" else ""
    writers = (Writer(chance, tables, 0.6 * (source == "comment")) for _ in range(STATEMENTS_PER_SEED))
    cases = [Case(tables, writer.statement(), settings) for writer in writers]
    statements = [case.sql for case in cases]
    database = Database(tables)
    results = rewrites(statements, settings, tables if has_schema else (), profile)
    for number, (case, sql, result) in enumerate(zip(cases, statements, results, strict=True)):
        name = f"sqlite-{seed}-{number}"
        if "error" in result:
            tally.fail(name, case.script(result["error"]["message"], profile))
        elif result["status"] == "unchanged":
            tally.counts["not rewritten"] += 1
        else:
            try:
                answer, found = compare(database, sql, result["sql"])
            except Refused:
                tally.counts["refused as written"] += 1
                continue
            if found:  # One small case for each seed is enough, and shrinking is slow.
                tally.fail(
                    name, case.script(found) if tally.failures else shrunk_script(case, has_schema, profile)
                )
            else:
                rules = {change["rule"] for change in result["changes"]}
                tally.agree(rules, answer, *[f"hot-key, by {source or 'default'}"] * ("hot-key" in rules))
    return tally
