"""A quick slice of `scripts/test equivalence` on SQLite, and tests of the comparison itself."""

import random

import pytest

from equivalence import embedded
from equivalence.case import Case, shrink
from equivalence.queries import INSERT, Writer
from equivalence.sketch import as_number
from equivalence.sqlite import Database
from equivalence.tables import make_tables
from equivalence.tally import AGREED, Tally
from harness.sessions import script, wrong_rewrites


def test_rewrites_agree():
    tally = Tally()
    for seed in range(16):
        tally.add(embedded.check_seed(seed))
        assert not tally.failures, tally.failures[0].read_text()
    rules = ("reorder", "null-filter", "null-spread", "hot-key")
    assert all(tally.counts[f"{AGREED}: {rule}"] > 400 for rule in rules), tally
    assert all(tally.counts[f"{AGREED}: hot-key, by {each or 'default'}"] for each in embedded.HOT_SOURCES), (
        tally
    )
    assert tally.counts["refused as written"] < tally.agreed / 20


@pytest.mark.parametrize("seed", range(6))
def test_a_rewrite_rewrites_to_itself(seed):
    chance = random.Random(seed)
    tables, settings = make_tables(chance), embedded.OPTIONS[seed]
    statements = [Case(tables, Writer(chance, tables, hot_share=0.2).statement(), {}).sql for _ in range(400)]
    known = tables if seed % 2 else ()
    rewritten = [each["sql"] for each in embedded.rewrites(statements, settings, known) if each["changes"]]
    assert len(rewritten) > 100
    assert {each["status"] for each in embedded.rewrites(rewritten, settings, known)} == {"unchanged"}


@pytest.fixture(scope="module")
def traps():
    database = Database()
    for statement in script("schema.sql") + script("data.sql"):
        database.execute(statement)
    return database


@pytest.mark.parametrize(("original", "wrong"), wrong_rewrites().values(), ids=wrong_rewrites())
def test_every_tempting_wrong_rewrite_is_caught_by_its_rows(traps, original, wrong):
    assert embedded.compare(traps, INSERT + original, INSERT + wrong)[1].startswith("rows lost: ")


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("select distinct id, name from cd", "rows lost: {\"(7, 'seven')\": 1}"),
        ("select id, name as title from cd", "the columns were"),
        ("select id * 1.0 as id, name from cd", "the columns were"),
        ("select id, nothing from cd", "only the rewrite fails"),
    ],
)
def test_duplicates_labels_types_and_errors_count(traps, other, words):
    assert words in embedded.compare(traps, "select id, name from cd", other)[1]


@pytest.mark.parametrize(("text", "number"), [("'01'", 1), ("'2.0'", 2), ("''", None), ("'x'", None)])
def test_the_reference_reads_texts_as_numbers_as_hive_does(text, number):
    case = Case((), f"select {as_number(text)}", {})
    assert Database().reference(case) == {(number,): 1}


def test_a_failure_shrinks_to_a_small_case():
    def fails(case):
        """As if a rule made inner joins of the left ones."""
        try:
            wrong = case.sql.replace("left join", "join")
            return embedded.compare(Database(case.used_tables()), case.sql, wrong)[1]
        except embedded.Refused:
            return None

    chance = random.Random(1)
    tables = make_tables(chance)
    cases = (Case(tables, Writer(chance, tables).statement(), {"a": "b"}) for _ in range(1000))
    case = next(case for case in cases if len(case.sql) > 600 and fails(case))
    small = shrink(case, fails)
    assert fails(small)
    assert len(small.sql) < len(case.sql) / 2
    assert sum(len(table.rows) for table in small.used_tables()) <= 3
    assert small.script("why").startswith("-- why\ncreate table ")
    assert small.script().endswith(f"set a=b;\n{small.sql};\n")
