"""Key profiles as people save and type them."""

import re

import pytest

from harness.program import ROOT, rewrite, run

JOINS = """\
select o.id as a, c.name as b from dw.orders o left join dw.customers c on o.customer = c.id
union all
select v.id as a, p.name as b from visits v join pages p on v.page = p.page and v.site = p.site"""
SCHEMA = """\
create table dw.orders (id bigint, customer bigint);
create table dw.customers (id bigint, name string);
create table visits (id bigint, site string, page string);
create table pages (site string, page string, name string);"""
# Users have stored such files, so this text never changes.
VERSION_1 = """\
-- A key profile of unskew's. A wrong one may cost time, and never a row.
VERSION 1;

KEY (dw.orders.customer) MEETS (dw.customers.id)
    ROWS 900000  MATCHED 400000  NULLS 0  NOT_NUMBERS 0  MOST 450000
    HOT (0),
        (-1);

KEY (visits.site, visits.page) HOT ('unknown', '');
"""


@pytest.fixture
def flags(tmp_path):
    def flags(text):
        (tmp_path / "schema.sql").write_text(SCHEMA)
        (tmp_path / "keys").write_bytes(text if isinstance(text, bytes) else text.encode())
        return ["--schema", tmp_path / "schema.sql", "--profile", tmp_path / "keys"]

    return flags


def test_version_1_opens_whole(flags):
    result = rewrite(JOINS, *flags(VERSION_1))
    assert [change["rule"] for change in result["changes"]] == ["hot-key", "hot-key"]
    for test in ("o.customer IN (0, -1)", "v.site IN ('unknown')", "v.page IN ('')"):
        assert test in result["sql"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + VERSION_1.replace("\n", "\r\n"),
        VERSION_1.lower(),
        VERSION_1.replace("dw.orders.customer", "`DW`.Orders.CUSTOMER /* 客户 */").rstrip(),
        re.search(r"```sql\n(.*?)```", (ROOT / "docs/profiles.md").read_text(), re.DOTALL)[1],
    ],
    ids=["notepad", "lower case", "by hand", "the manual's"],
)
def test_another_spelling_is_the_same_profile(flags, text):
    assert rewrite(JOINS, *flags(text)) == rewrite(JOINS, *flags(VERSION_1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VERSION_1.replace("VERSION 1", "VERSION 2"), "2:9: this unskew reads only version 1"),
        (VERSION_1.rstrip(";\n"), "before the end of the file"),
        (VERSION_1.replace("(-1);", "(-1)；"), "7:13: .* U\\+FF1B"),
        (VERSION_1.replace("(0)", "(0, 1)"), "6:11: expected \\) after the value"),
        (VERSION_1.replace("unknown", "x" * 1001), "up to 1000 bytes"),
        (VERSION_1.replace("unknown", "客户").encode("gbk"), "not UTF-8"),
    ],
    ids=["newer", "cut short", "full-width", "two parts", "long value", "GBK"],
)
def test_a_faulty_profile_is_refused_with_its_cause(flags, text, message):
    done = run("rewrite", *flags(text), stdin=JOINS)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.search(message, done.stderr), done.stderr


@pytest.mark.parametrize(
    ("source", "key"),
    [("(select id, 'a' as ssn from visits) pay", "pay.ssn"), ("hr.pay", "regexp_replace(pay.ssn, '-', '')")],
    ids=["an alias", "a table that cannot be described"],
)
def test_hot_values_go_only_to_one_who_knows_their_table(flags, tmp_path, source, key):
    profile = flags(f"VERSION 1; KEY ({key.replace('pay.', 'hr.pay.')}) HOT ('123456789');")
    sql = "select /* unskew:salt=pay.id */ pay.id as a from {} left join pages p on {} = p.page"
    assert "123456789" not in str(rewrite(sql.format(source, key), *profile))

    (tmp_path / "schema.sql").write_text(f"{SCHEMA} create table hr.pay (id bigint, ssn string)")
    assert "123456789" in rewrite(sql.format("hr.pay", key), *profile)["sql"]
