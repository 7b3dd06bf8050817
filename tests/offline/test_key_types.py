"""hot-key must know the type of a key that is an expression, and guess what it makes of NULL."""

import re

import pytest

from harness.program import rewrite

SCHEMA = """\
create table l (id bigint, n int, big bigint, s string, v varchar(9), d decimal, fee decimal(9, 2),
    wide decimal(20, 4), r double, ref struct<a: int>);
create table r (n bigint, s string, name string);
create table m (id bigint, n bigint, s string);"""
ON_HIVE = ["--hiveconf", "hive.execution.engine=tez"]


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "schema.sql"
    path.write_text(SCHEMA)
    return ["--schema", path]


def verdict(schema, key, partner, *flags):
    sql = f"select t.id, r.name from (select id, {key} as k from l) t left join r on t.k = r.{partner}"
    result = rewrite(sql, *schema, "--hot", "t.k = 0" if partner == "n" else "t.k = 'x'", *flags)
    return [note.get("rule") or note["code"] for note in result["changes"] + result["skipped"]]


@pytest.mark.parametrize(
    "key",
    [
        "d",
        "coalesce(n, null, big)",
        "coalesce(big, n, -1)",
        "nvl(fee, wide)",
        "nvl(wide, fee)",
        "ifnull(n, fee)",
        "if(r > 0, n, 12345678901)",
        "case when r > 0 then null else big end",
        "nullif(n, 1)",
        "cast(r as decimal(5))",
    ],
)
def test_an_exact_number_is_known(schema, key):
    assert verdict(schema, key, "n") == ["hot-key"]


@pytest.mark.parametrize("key", ["coalesce(s, v)", "substr(v, 2)", "upper(s)", "concat(s, 'a')", "md5(s)"])
def test_a_text_is_known(schema, key):
    assert verdict(schema, key, "s") == ["hot-key"]


@pytest.mark.parametrize(
    ("key", "partner"),
    [
        ("coalesce(n, r)", "n"),
        ("coalesce(r, n)", "n"),
        ("coalesce(n, 1.5)", "n"),
        ("coalesce(n, 12345678901234567890)", "n"),
        ("coalesce(n, true)", "n"),
        ("n + 1", "n"),
        ("-n", "n"),
        ("abs(n)", "n"),
        ("ref.a", "n"),
        ("cast(n as decimal(2, 5))", "n"),
        ("cast(s as binary)", "s"),
        ("coalesce(s, date '2024-01-31')", "s"),
        ("substr(n, 2)", "s"),
        ("lower(n)", "s"),
    ],
)
def test_any_other_type_is_not_guessed(schema, key, partner):
    assert verdict(schema, key, partner) == ["key-type"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (ON_HIVE, "hot-key"),
        (["--hiveconf", "spark.sql.ansi.enabled=false"], "hot-key"),
        (["--hiveconf", "spark.sql.ansi.enabled=true"], "key-type"),
        ([], "key-type"),
    ],
)
def test_a_number_beside_a_text_is_text_only_on_a_lenient_engine(schema, flags, expected):
    assert verdict(schema, "coalesce(s, 0)", "s", *flags) == [expected]


@pytest.mark.parametrize(
    ("key", "partner", "value"),
    [
        ("nvl(m.n, -7)", "n", "-7"),
        ("ifnull(m.n, (7))", "n", "7"),
        ("if(m.n is null, 7, m.n)", "n", "7"),
        ("if(m.n is not null, m.n, 7)", "n", "7"),
        ("cast(coalesce(m.n, 7) as bigint)", "n", "7"),
        ("trim(coalesce(m.s, 'none'))", "s", "'none'"),
    ],
)
def test_the_default_for_a_missing_row_is_hot(schema, key, partner, value):
    sql = f"select l.id, r.name from l left join m on l.big = m.id left join r on {key} = r.{partner}"
    assert set(re.findall(r" IN \((.*?)\)", rewrite(sql, *schema)["sql"])) == {value}


@pytest.mark.parametrize(
    ("key", "partner", "flags", "expected"),
    [
        ("s", "n", ON_HIVE, ["null-spread"]),
        ("s", "n", ["--hiveconf", "spark.sql.ansi.enabled=true"], []),
        ("s", "s", ON_HIVE, []),
        ("n", "n", ON_HIVE, []),
    ],
)
def test_text_that_casts_to_null_is_spread(schema, tmp_path, key, partner, flags, expected):
    (tmp_path / "keys").write_text(f"VERSION 1; KEY (l.{key}) ROWS 1000 NOT_NUMBERS 900;")
    sql = f"select l.id, r.name from l left join r on l.{key} = r.{partner}"
    result = rewrite(sql, *schema, *flags, "--profile", tmp_path / "keys")
    assert [change["rule"] for change in result["changes"]] == expected
    # The rewrite is not cured again.
    assert not rewrite(result["sql"], *schema, *flags, "--profile", tmp_path / "keys")["changes"]
