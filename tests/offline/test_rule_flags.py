"""`--hot` and `--profile`, and how messages and JSON show what they hold."""

import subprocess

import pytest

from harness.program import ENVIRONMENT, UNSKEW, rewrite, run

JOIN = "select o.id, c.name from dw.orders o left join dw.customers c on o.customer = c.id"


@pytest.fixture
def schema(tmp_path):
    path = tmp_path / "schema.sql"
    path.write_text(
        "create table dw.orders (id bigint, customer string);\n"
        "create table dw.customers (id string, name string)"
    )
    return ["--schema", path]


def rules(result):
    return [change["rule"] for change in result["changes"]]


def test_hot_values_come_from_a_flag(schema):
    result = rewrite(JOIN, *schema, "--hot", "o.customer = 'none' OR o.customer = '未知'")
    assert (rules(rewrite(JOIN, *schema)), rules(result)) == ([], ["hot-key"])
    assert "'none'" in result["sql"]


def test_hot_values_come_from_a_profile(schema, tmp_path):
    entry = "KEY (dw.orders.customer) MEETS (dw.customers.id) ROWS 900000 MATCHED 400 HOT ('none');"
    (tmp_path / "keys").write_text(f"VERSION 1;\n{entry}\n")
    result = rewrite(JOIN, *schema, "--profile", tmp_path / "keys")
    assert rules(result) == ["hot-key"]
    assert "'none'" in result["sql"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--hot", "customer"], "hot cannot be read"),
        (["--hot", b"o.k = '\xff'"], "hot cannot be read"),
        (["--profile", "/missing"], "/missing: No such file"),
        (["--profile", __file__], f"{__file__}:1:1: "),
        (["--force", "all"], "--force"),
    ],
)
def test_a_wrong_flag_stops_the_rewrite(flags, words):
    done = run("rewrite", *flags, stdin=JOIN)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_json_holds_no_control_character():
    sql = "select '\x1f\x7f\x9b订单'"
    assert run("rewrite", "--json", stdin=sql).stdout.rstrip("\n").isprintable()
    assert rewrite(sql)["sql"] == sql


@pytest.mark.parametrize(
    ("charset", "shown"),
    [("UTF-8", "订单é"), ("ASCII", "订单é"), ("GBK", "订单é"), ("ISO-8859-1", r"\u8ba2\u5355é")],
)
def test_messages_are_in_the_locales_encoding_and_hide_nothing(tmp_path, charset, shown):
    command = [UNSKEW, "rewrite", "订单é\u202e\x9b.sql"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, env={**ENVIRONMENT, "CHARSET": charset})
    assert done.stderr.decode(charset.replace("ASCII", "UTF-8")).startswith(rf"{shown}\u202e\xc2\x9b.sql: ")
