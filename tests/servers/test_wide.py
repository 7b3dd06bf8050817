"""The wide case, through the proxy."""

from collections import Counter

import pytest

import lab
from harness.sessions import ask
from harness.trials import EVEN, SKEWED, Trial, rules

pytestmark = pytest.mark.only_on("hive4", "hive3")


@pytest.fixture
def trial(server, proxy, wide):
    return Trial(server, proxy, wide, lab.wide.SET_DAY)


def test_the_wide_case_is_cured(trial):
    after = trial.assert_cured(lab.wide.QUERY, force="none")
    assert "reorder" in rules(after)
    assert (len(after.answer.columns), after.answer.rows.total()) == (220, lab.wide.ROWS)
    at = [label for label, _ in after.answer.columns].index("dmb_id")
    assert sum(row[at] is not None for row in after.answer.rows) == 0.03 * lab.wide.ROWS
    assert max(side.skew for join in after.loads.joins for side in join.sides) <= EVEN


@pytest.mark.thorough
@pytest.mark.parametrize("rule", ["reorder", "null-spread"])
def test_the_wide_table_comes_out_the_same(server, trial, written, rule):
    columns, rows, skew = write(server, trial.proxied(rules=rule), f"by_{rule.replace('-', '_')}")
    assert f" {rule}" in trial.proxy.log
    assert columns == written[0]
    assert not rows - written[1] and rows.total() == written[1].total() == lab.wide.ROWS
    assert skew <= EVEN < SKEWED < written[2]


@pytest.fixture(scope="session")
def written(server, wide):
    return write(server, Trial(server, None, wide, lab.wide.SET_DAY).direct(), "as_written")


def write(server, session, table):
    """The columns and the stored rows of the table that the query makes, and the worst join's skew."""
    with server.measure() as loads, session as cursor:
        cursor.execute(f"CREATE TABLE default.{table} STORED AS TEXTFILE AS\n{lab.wide.QUERY}")
        columns = ask(cursor, f"select * from default.{table} t limit 0").columns
    print(f"{server.name} {table}: {loads.skew:.2f}x")
    files = (server.state / "warehouse" / table).glob("[!._]*")
    return columns, Counter(row for path in files for row in path.read_bytes().splitlines()), loads.skew
