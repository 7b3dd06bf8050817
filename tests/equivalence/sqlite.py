"""HiveQL on SQLite. polyglot translates it, so that no fault of unskew's parser can hide itself."""

import json
import re
import zlib
from collections import Counter

import apsw
import polyglot_sql

from . import sketch
from .case import Answer, Refused
from .queries import INSERT, query_of


def to_number(value):
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


_FUNCTIONS = {
    "concat": lambda *parts: None if None in parts else "".join(map(str, parts)),
    "concat_ws": lambda glue, *parts: glue.join(str(part) for part in parts if part is not None),
    "crc32": lambda value: None if value is None else zlib.crc32(str(value).encode()),
    "hash": lambda *values: zlib.crc32(repr(values).encode()) if any(values) else 0,
    "pmod": lambda value, divisor: None if to_number(value) is None else int(to_number(value)) % divisor,
    "space": lambda count: " " * count,
    "split": lambda text, glue: json.dumps(text.split(glue)),
    "number_or_null": to_number,  # polyglot would make a CAST of to_number, and SQLite casts 'x' to 0
}


def bridged(sql):
    # SQLite reads polyglot's PostgreSQL, which unlike its SQLite has no semi joins and no type STRING.
    (text,) = polyglot_sql.transpile(sql, read="hive", write="postgres")
    # Its json_each numbers the elements of an array, as posexplode does.
    text = text.replace("CROSS JOIN LATERAL POSEXPLODE(", "CROSS JOIN json_each(")
    for names, view, position in re.findall(r"( AS (\w+)\((\w+), \w+\))", text):
        text = text.replace(names, f" AS {view}").replace(f"{view}.{position}", f"{view}.key AS {position}")
    # Four copies in place of 1,024 are quicker, and a missing one is met sooner.
    text = re.sub(r"\b(1024|1023|512)\b", lambda count: str(int(count[0]) // 256), text)
    return text.replace("EXISTS((", "EXISTS(SELECT * FROM (")


class Database:
    def __init__(self, tables=()):
        self._connection = apsw.Connection(":memory:", statementcachesize=0)
        for name, function in _FUNCTIONS.items():
            self._connection.create_scalar_function(name, function, deterministic=True)
        for table in tables:
            for statement in table.statements:
                self.execute(statement.removesuffix(f" stored as {table.storage}"))

    def execute(self, statement):
        self._connection.execute(bridged(statement))

    def _query(self, sql):
        columns = []
        cursor = self._connection.cursor()
        # An empty result has no description afterwards.
        cursor.exec_trace = lambda *_: columns.extend(cursor.get_description()) or True
        try:
            return columns, cursor.execute(bridged(query_of(sql))).fetchall()
        except (apsw.SQLError, polyglot_sql.PolyglotError) as error:
            raise Refused(error) from None

    def answer(self, sql):
        columns, rows = self._query(sql)
        return Answer.of([(INSERT in sql or name.lower(), kind) for name, kind in columns], rows)

    def reference(self, case):
        """The rows that Hive ought to give, as by `loosely`."""
        return loosely(self._query(sketch.explicit_sql(case.sketch))[1])


def loosely(rows):
    """In a form that is the same on every engine: whatever reads as a number is one."""
    return Counter(tuple(cell if to_number(cell) is None else float(cell) for cell in row) for row in rows)
