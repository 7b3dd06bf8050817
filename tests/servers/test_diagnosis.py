"""What the probes count, against SQL written by hand."""

import json
from collections import Counter

import pytest

import lab
from harness.program import run

pytestmark = pytest.mark.sampled
THOROUGH = pytest.mark.thorough


@pytest.fixture
def diagnose(server):
    def diagnose(sql, *flags, database="traps", status=0, **settings):
        url = server.url(None, server.session_settings | settings).replace("/default;", f"/{database};")
        done = run("diagnose", "--url", url, "--json", *flags, stdin=sql)
        print(done.stdout, done.stderr)
        assert done.returncode == status
        return json.loads(done.stdout.splitlines()[-1])["joins"]

    return diagnose


def origins(side):
    return {origin["text"]: origin["rows"] for origin in side["origins"]}


def findings(join):
    return {finding["code"]: finding["reason"] for finding in join["findings"]}


def counted(own, other):
    """A side's figures, from the keys of both."""
    keys, partners = (Counter(key for key in side if None not in key) for side in (own, other))
    return {
        "rows": len(own),
        "nulls": len(own) - keys.total(),
        "matched": sum(rows for key, rows in keys.items() if key in partners),
        "distinct_keys": len(keys),
        "most_partners": max((partners[key] for key in keys), default=0),
    }


def assert_counts(join, left, right):
    for side, expected in ((join["left"], counted(left, right)), (join["right"], counted(right, left))):
        assert {name: side[name] for name in expected} == expected
        assert sum(origins(side).values()) == side["nulls"]


CHAIN = "cd left join crcd on cd.crcd_id = crcd.id"
# The FROM, and by hand the keys that come into its last join on either side.
SHAPES = {
    "left": (f"{CHAIN} left join db on crcd.db_id = db.id", f"crcd.db_id from {CHAIN}", "id from db"),
    "full": ("cd full join crcd on cd.crcd_id = crcd.id", "crcd_id from cd", "id from crcd"),
    "right": ("cd right join crcd on crcd.id = cd.crcd_id", "crcd_id from cd", "id from crcd"),
    "semi": ("cd left semi join crcd on cd.crcd_id = crcd.id", "crcd_id from cd", "id from crcd"),
    "comma": (
        "cd, dm, db where cd.dm_id = dm.id and db.id = dm.id and cd.id > 1 and db.region = 'north'",
        "dm.id from cd join dm on cd.dm_id = dm.id where cd.id > 1",
        "id from db where region = 'north'",
    ),
    "using": ("cd join dm using (id)", "id from cd", "id from dm"),
    "composite": (
        "crcd a left join crcd b on a.db_id = b.db_id and a.kind = b.kind and b.id < 14",
        "db_id, kind from crcd",
        "db_id, kind from crcd where id < 14",
    ),
    "subquery": (
        f"(select cd.id, crcd.db_id as k from {CHAIN}) t "
        "left join (select id + 1 as k from db union all select id from dm) u on t.k = u.k",
        f"crcd.db_id from {CHAIN}",
        "id + 1 as k from db union all select id as k from dm",
    ),
    "lateral view": (
        "(select k from cd lateral view explode(array(dm_id, 2L)) e as k) t left join dm on t.k = dm.id",
        "dm_id as k from cd union all select 2L as k from cd",
        "id from dm",
    ),
    "a filter on the key": (
        f"{CHAIN} left join db on db.id = crcd.id where cd.crcd_id + 1 in (11, 14)",
        f"crcd.id from {CHAIN} where cd.crcd_id in (10, 13)",
        "id from db where id in (10, 13)",
    ),
    "a filter on a subquery's key": (
        "(select * from cd where dm_id > 1) t left join dm on t.dm_id = dm.id",
        "dm_id from cd where dm_id > 1",
        "id from dm where id > 1",
    ),
    "a key in WHERE": (
        "cd left join dm on cd.dm_id = dm.id where cd.id = dm.id",
        "dm_id, id from cd",
        "id as a, id as b from dm",
    ),
    "no rows": (
        "(select * from cd where id < 0) t left join (select * from dm where id < 0) u on t.dm_id = u.id",
        "dm_id from cd where id < 0",
        "id from dm where id < 0",
    ),
}


@pytest.mark.parametrize(
    "shape", [name if name in ("left", "comma") else pytest.param(name, marks=THOROUGH) for name in SHAPES]
)
def test_the_counts_are_those_of_sql_by_hand(server, diagnose, shape):
    joins, *sides = SHAPES[shape]
    join = diagnose(f"select count(*) from {joins}")[-1]
    assert_counts(join, *(server.execute("use traps", f"select {side}") for side in sides))
    assert [(join["rows_out"],)] == server.execute("use traps", f"select count(*) from {joins}")


@THOROUGH
def test_nulls_are_traced_to_the_join_or_the_table_that_has_them(diagnose):
    joins = diagnose(
        "with links as (select * from ccd)\n"
        "insert into no_such_table select dmb.attr from cd\n"
        "left join crcd on cd.crcd_id = crcd.id\n"
        "left join links on crcd.ccd_id = links.id\n"
        "left join dmb on links.dmb_id = dmb.id"
    )
    assert origins(joins[0]["left"]) == {"stored in cd.crcd_id": 2}
    assert origins(joins[2]["left"]) == {
        "made by the join with crcd on line 3": 4,
        "made by the join with links on line 4": 2,
        "stored in ccd.dmb_id": 1,
    }
    assert findings(joins[0])["duplicate-keys"] == "crcd has up to 2 rows for one key, so 6 rows become 8"


@THOROUGH
def test_keys_of_two_types_are_compared_as_the_server_compares_them(server, diagnose):
    joins = "crcd join db on crcd.db_code = db.id"
    (join,) = diagnose(f"select * from {joins}")
    assert (join["left"]["types"], join["right"]["types"]) == ("string", "bigint")
    assert [(join["rows_out"],)] == server.execute("use traps", f"select count(*) from {joins}")
    assert {"type-mismatch", "casts-to-null"} <= set(findings(join))
    assert {origin["code"]: origin["rows"] for origin in join["left"]["origins"]} == {"cast": 2, "stored": 1}


@THOROUGH
@pytest.mark.only_on("hive4", "spark")  # Hive 3 gives this join no rows, not even the exact matches.
def test_a_float_is_compared_as_the_server_compares_it(server, diagnose):
    joins = (
        "(select cast(16777216 + id as int) as k from cd) l "
        "join (select cast(16777216 + id as float) as k from db) r on l.k = r.k"
    )
    (join,) = diagnose(f"select * from {joins}")
    assert [(join["rows_out"],)] == server.execute("use traps", f"select count(*) from {joins}")
    assert findings(join)["type-mismatch"].endswith("as float")
    assert "loses-digits" in findings(join)


@THOROUGH
def test_a_sample_estimates_the_counts(diagnose, rows):
    sql = f"select * from {CHAIN} left join db on crcd.db_id = db.id"
    whole, sampled = (diagnose(sql, *flags, database="default")[1] for flags in ([], ["--sample", "10"]))
    assert (whole["is_sampled"], sampled["is_sampled"]) == (False, True)
    assert whole["left"]["rows"] == rows
    assert (sampled["rank"], sampled["rule"]) == (1, whole["rule"])
    for name in ("rows", "nulls", "matched"):
        assert sampled["left"][name] == pytest.approx(whole["left"][name], rel=0.2)


@pytest.mark.only_on("hive4", "hive3")
def test_the_guilty_join_of_the_wide_case_is_first(server, diagnose, wide):
    joins = diagnose(f"{lab.wide.SET_DAY};\ncreate table made as {lab.wide.QUERY}", database=wide)
    first, second = sorted(joins, key=lambda join: join["rank"])[:2]
    assert [join["right"]["name"] for join in joins if join["is_skewed"]] == ["ccd", "dmb"]
    assert (first["right"]["name"], second["right"]["name"]) in (("ccd", "dmb"), ("dmb", "ccd"))
    for join in (first, second):
        assert joins[join["left"]["origins"][0]["join"]]["right"]["name"] == "crcd"
        assert join["busiest_after"] < 1.5 / join["reducers"] < join["busiest_before"]

    left = f"select crcd.contract_no, crcd.zone from {CHAIN}"
    right = "select distinct contract_no, zone from ccd"
    assert_counts(joins[5], *(server.execute(f"use {wide}", side) for side in (left, right)))
