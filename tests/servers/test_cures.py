"""A rewrite counts when a real server returns the same rows and its reducers are more even."""

import pytest

import lab
from harness.sessions import ON, ask, assert_same, cursor_on


def measured(server, sql, table, port=None, configuration=None):
    """The answer, and the rows of `table` on the reducers of the last join."""
    with server.measure() as measurement, cursor_on(server, port, configuration) as cursor:
        answer = ask(cursor, sql)
    side = measurement.joins[-1].side(table)
    print(
        f"{server.name} {configuration or 'direct'}: {max(side.rows):,} of {side.total:,}, {side.skew:.2f}x"
    )
    assert len(side.rows) == 8
    return answer, side, measurement


@pytest.fixture(scope="session")
def direct(server):
    return measured(server, lab.cases.THREE_TABLE, "cd")


def test_the_three_table_case_is_skewed(direct, rows):
    answer, side, _ = direct
    assert answer.rows.total() == side.total == rows
    assert sum(count for (_, db_id), count in answer.rows.items() if db_id is not None) == rows * 7 // 1000
    assert side.busiest_share > 0.9


@pytest.mark.parametrize("rule", ["reorder", "null-spread"])
def test_each_rule_cures_the_three_table_case(server, proxy, direct, rows, rule):
    answer, side, measurement = measured(
        server, lab.cases.THREE_TABLE, "cd", proxy.port, ON | {"unskew.rules": rule, "unskew.force": "none"}
    )
    assert_same(answer, direct[0])
    assert [note.split(": ")[:2] for note in answer.notes] == [["line 4", rule]]
    assert side.total == rows
    # The skew has not merely moved to another join or side.
    assert [side.skew <= 1.2 for join in measurement.joins for side in join.sides] == [True] * 4


@pytest.mark.sampled
def test_null_filter_unloads_a_reducer(server, proxy):
    lab.cases.load_null_keys(server, 200_000)
    expected, before, _ = measured(server, lab.cases.NULL_KEYS, "b")
    settings = ON | {"unskew.rules": "null-filter", "unskew.nulls": "any"}
    answer, after, _ = measured(server, lab.cases.NULL_KEYS, "b", proxy.port, settings)
    assert_same(answer, expected)
    assert any(": null-filter: b.k " in note for note in answer.notes)
    assert after.total == 20_000
    assert after.skew <= 1.2
    if server.name in ("hive2", "hive3"):
        assert before.busiest_share > 0.9
    else:
        assert before.total == 20_000, "these engines filter by themselves"


@pytest.mark.sampled
def test_the_second_key_leaves_other_rows_spread_over_31_reducers(server, proxy, steps):
    settings = ON | {"unskew.rules": "null-spread"} | server.engine.session_settings(31)
    if server.name == "hive2":
        # Its CBO puts the keys back in the harmful order. See docs/forms.md.
        settings["set:hiveconf:hive.cbo.enable"] = "false"
    with server.measure() as measurement, cursor_on(server, proxy.port, settings) as cursor:
        cursor.execute("use steps")
        assert ": null-spread: " in ask(cursor, lab.cases.THREE_TABLE).notes[0]
    side = measurement.joins[-1].side("db")
    assert (len(side.rows), side.total) == (31, 50_000)
    assert side.skew <= 1.2


@pytest.mark.sampled
def test_a_salt_of_several_columns_that_rise_together(server, proxy, steps):
    sql = """select cd.id, db.name from steps.cd cd
        left join steps.crcd crcd on cd.crcd_id = crcd.id and cd.id = crcd.id
        full join steps.db db on crcd.db_id = db.id"""
    answer, side, _ = measured(server, sql, "cd", proxy.port, ON)
    assert "spread by cd.crcd_id, cd.id;" in answer.notes[0]
    assert (side.total, answer.rows.total()) == (50_000, 100_000 - 350)
    assert side.skew <= 1.2
