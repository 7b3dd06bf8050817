"""Seeded random joins, run before and after rewriting on SQLite, which is quick enough for thousands."""

import random
import sqlite3
import zlib
from collections import Counter

import pytest

from harness.program import rewrite_all

TABLES = [f"t{number}" for number in range(4)]
JOINS = ["left join"] * 8 + ["join", "right join", "full join"]


def database(chance):
    connection = sqlite3.connect(":memory:")
    connection.create_function("if", 3, lambda condition, then, otherwise: then if condition else otherwise)
    connection.create_function("hash", -1, lambda *values: zlib.crc32(repr(values).encode()))
    connection.create_function(
        "crc32", 1, lambda value: None if value is None else zlib.crc32(str(value).encode())
    )
    connection.create_function(
        "concat_ws", -1, lambda glue, *parts: glue.join(str(p) for p in parts if p is not None)
    )
    for table in TABLES:
        connection.execute(f"create table {table} (a, b, c)")
        rows = [[chance.choice([None, 0, 1, 2, 3]) for _ in "abc"] for _ in range(chance.randint(0, 7))]
        connection.executemany(f"insert into {table} values (?, ?, ?)", rows)
    return connection


def column(chance, aliases):
    return f"{chance.choice(aliases)}.{chance.choice('abc')}"


def value(chance, aliases):
    return chance.choice(["{}"] * 8 + ["coalesce({}, 0)", "{} + 1", "nullif({}, 1)"]).format(
        column(chance, aliases)
    )


def term(chance, aliases):
    form = chance.choice(["{} is null", "{} is not null", "{} > 0", "not {} in (1, 2)", "{} between 0 and 2"])
    return form.format(value(chance, aliases))


def condition(chance, earlier, alias):
    parent = [chance.choice(earlier[-2:])]
    operator = chance.choice(["="] * 9 + ["is not distinct from"])
    text = f"{value(chance, parent)} {operator} {value(chance, [alias])}"
    while chance.random() < 0.3:
        extra = term(chance, chance.choice([parent, [alias], earlier]))
        text += f" {chance.choice(['and', 'and', 'and', 'or'])} {extra}"
    return text


def query(chance, depth=0):
    def table():
        return (
            f"({query(chance, depth + 1)})" if depth < 1 and chance.random() < 0.15 else chance.choice(TABLES)
        )

    aliases = ["x0"]
    tables = f"{table()} x0"
    for number in range(1, chance.randint(2, 3 if depth else 5)):
        alias = f"x{number}"
        tables += f"\n{chance.choice(JOINS)} {table()} {alias} on {condition(chance, aliases, alias)}"
        aliases.append(alias)
    items = [
        f"{chance.choice(aliases)}.{name}" if chance.random() < 0.5 else f"{value(chance, aliases)} as {name}"
        for name in "abc"
    ]
    where = f"\nwhere {term(chance, aliases)}" if chance.random() < 0.2 else ""
    return f"select {', '.join(items)} from {tables}{where}"


def answer(connection, sql):
    cursor = connection.execute(sql)
    return [column[0] for column in cursor.description], Counter(cursor)


@pytest.mark.parametrize(
    ("flags", "rules"),
    [
        ([], {"reorder", "null-filter", "null-spread"}),
        (["--nulls=any"], {"reorder", "null-filter", "null-spread"}),
        (["--rules=null-spread"], {"null-spread"}),
    ],
)
def test_a_rewrite_gives_the_same_rows_and_rewrites_to_itself(flags, rules):
    chance = random.Random(str(flags))
    originals = [query(chance) for _ in range(1500)]
    results = rewrite_all(";\n".join(originals), *flags)
    pairs = [(sql, result) for sql, result in zip(originals, results, strict=True) if result["changes"]]
    fired = Counter(change["rule"] for _, result in pairs for change in result["changes"])
    assert {rule for rule, count in fired.items() if count >= 20} == rules

    for connection in [database(chance) for _ in range(4)]:
        for sql, result in pairs:
            assert answer(connection, result["sql"]) == answer(connection, sql), f"{sql}\n\n{result['sql']}"
        connection.close()
    again = rewrite_all("\n;".join(result["sql"] for _, result in pairs), *flags)
    assert [result["sql"] for result in again if result["status"] != "unchanged"] == []
