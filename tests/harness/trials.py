"""Runs or explains a statement on a real server, as written and through the proxy."""

from contextlib import contextmanager
from dataclasses import dataclass

import lab

from .sessions import ON, Answer, ask, assert_same, cursor_on

EVEN = 1.2
SKEWED = 2.5


@dataclass
class Run:
    answer: Answer
    loads: lab.Measurement


class Trial:
    """`setup` runs first in each session. `settings` are unskew's, without their prefix."""

    def __init__(self, server, proxy, database, *setup):
        self.server = server
        self.proxy = proxy
        self.setup = (f"use {database}", *setup)

    @contextmanager
    def direct(self):
        with cursor_on(self.server) as cursor:
            yield self._prepare(cursor)

    @contextmanager
    def proxied(self, **settings):
        configuration = ON | {f"unskew.{name}": value for name, value in settings.items()}
        with cursor_on(self.server, self.proxy.port, configuration) as cursor:
            yield self._prepare(cursor)
        assert "rewrite-rejected" not in self.proxy.log

    def original(self, sql):
        with self.server.measure() as loads, self.direct() as cursor:
            return Run(ask(cursor, sql), loads)

    def run(self, sql, **settings):
        with self.server.measure() as loads, self.proxied(**settings) as cursor:
            return Run(ask(cursor, sql), loads)

    def report(self, sql, **settings):
        """EXPLAIN UNSKEW's texts, by kind and code: `change reorder`, `skipped window`, `sql`."""
        texts = {}
        with self.proxied(**settings) as cursor:
            cursor.execute(f"explain unskew {sql}")
            for kind, _, code, text in cursor.fetchall():
                texts.setdefault(f"{kind} {code or ''}".strip(), []).append(text)
        return {name: "\n".join(lines) for name, lines in texts.items()}

    def plans(self, sql, **settings):
        """The original's plan, and the one that runs through the proxy."""
        with self.direct() as direct, self.proxied(**settings) as proxied:
            return tuple(lab.plans.explain(self.server.engine, cursor, sql) for cursor in (direct, proxied))

    def assert_cured(self, sql, before=None, **settings):
        """The original has a skewed join. Through the proxy it has the same answer and none."""
        before = before or self.original(sql)
        after = self.run(sql, **settings)
        print(f"{self.server.name} {settings}: {before.loads.skew:.2f}x, then {after.loads.skew:.2f}x")
        assert_same(after.answer, before.answer)
        assert before.loads.skew > SKEWED
        assert after.loads.skew <= EVEN, (after.answer.notes, after.loads)
        return after

    def _prepare(self, cursor):
        for statement in self.setup:
            cursor.execute(statement)
        return cursor


def rules(run):
    """Those that changed the statement."""
    names = {"reorder", "null-filter", "null-spread", "hot-key"}
    return {note.split(": ")[1] for note in run.answer.notes} & names


def assert_no_worse(after, before):
    assert after.shuffles <= before.shuffles, (before, after)
    assert after.map_joins >= before.map_joins, (before, after)
    assert after.bucket_joins >= before.bucket_joins, (before, after)
    assert after.pruned_scans >= before.pruned_scans, (before, after)
