"""hot-key evens the reducers of real servers, and keeps the answer."""

import datetime

import pytest

import lab
from harness.program import Proxy
from harness.sessions import ask, assert_same
from harness.trials import EVEN, SKEWED, Trial, rules
from lab.tables import Table

FACTS, HOT_FACTS, KEYS, COPIES = 12_000, 8_000, 3_000, 1024
thorough = pytest.mark.thorough
TYPED = "i int, b bigint, n decimal(10,2), s string, v varchar(8), c char(8), day date"
ZEROS = ["0", "00", "0.0", "0e0", " 0", "-0", "0.4", "-0e0"]
ODD_TEXTS = [
    "it's",
    'a "b"',
    "c:\\new\\",
    "\\u0041\\%",
    "${hiveconf:hive.execution.engine}",
    "a;b",
    "') OR 1 = 1 -- ",
    "*/ ? /*",
    "a\nb\r\n",
    "\t`\x01",
    "未知\u3000客户",
    "😀é",
]


def typed(k):
    """0 is a placeholder in each type. Calendars differ on its date."""
    day = datetime.date(2000, 1, 1) + datetime.timedelta(k) if k else "0001-01-01"
    text = f"k{k}" if k else ""
    return k, k * 10**10 or -1, f"{k}.50", text, text, text or "none", str(day)


def fact(i):
    """Two rows in three have key 0. The others have keys of their own, most of which find a partner."""
    k = 0 if i % 3 else i // 3
    digits = str(k) if k else ZEROS[i // 3 % 3]
    sparse = None if i % 3 == 1 else k
    # Half the rows have customer 1, a quarter have 2, an eighth have 4, and so on.
    customer = i & -i
    return i, *typed(k), k or 999_999, digits, k % 2, sparse, f"x{i}" if i % 3 else k, customer


def key(i):
    """Key 0 has several rows, each with its own way to write 0."""
    k = max(i - len(ZEROS), 0)
    return i, *typed(k), str(k) if k else ZEROS[i - 1], k % 2


@pytest.fixture(scope="session")
def hot(server):
    extra = "absent int, digits string, zone int, sparse int, junk string, customer bigint"
    tables = [
        Table("f", f"id bigint, {TYPED}, {extra}", FACTS, fact),
        Table("d", f"id bigint, {TYPED}, digits string, zone int", KEYS, key),
        Table("e", "id bigint, ref int", 100, lambda i: (i * 100 - 1, i)),
    ]
    lab.tables.load(server, "hot", tables)
    return "hot"


@pytest.fixture
def trial(server, proxy, hot):
    return Trial(server, proxy, hot)


def case(name, joins, hot, *marks, items="f.id, d.id"):
    return pytest.param(f"select {items} from {joins}", hot, id=name, marks=marks)


def left(name, on, hot, *marks):
    return case(name, f"f left join d on {on}", hot, *marks)


CURES = [
    left("int", "f.i = d.i", "f.i = 0", thorough),
    left("bigint", "f.b = d.b", "f.b IN (-1, 70000000000, 5)", thorough),
    left("int-and-bigint", "f.i = d.id", "f.i = 0", thorough),
    left("int-and-decimal", "f.i = d.n", "f.i = 0", thorough),
    left("decimal", "f.n = d.n", "f.n = 0.5", thorough),
    left("string", "f.s = d.s", "f.s = ''", thorough),
    left("varchar", "f.v = d.v", "f.v = ''", thorough),
    left("varchar-and-string", "f.v = d.s", "f.v = ''", thorough),
    left("char", "f.c = d.c", "f.c = 'none'", thorough),
    left("date", "f.day = d.day", "f.day = '0001-01-01'", thorough),
    left("no-partner", "f.absent = d.id", "f.absent = 999999", thorough),
    left("heavy-keys", "f.customer = d.id", "f.customer IN (1, 2, 4, 8, 16, 32, 64)", thorough),
    left("null-safe", "f.i <=> d.i", "f.i = 0", thorough),
    left("number-and-texts", "f.i = d.digits", "f.i = 0"),
    left("texts-and-number", "f.digits = d.i", "f.digits = 0", thorough),
    left("part-of-a-key", "f.zone = d.zone and f.i = d.i", "f.i = 0", thorough),
    case(
        "composite", "d right join f on f.s = d.s and f.zone = d.zone", "f.s = '' AND f.zone = 0", items="*"
    ),
    case("inner", "f join d on f.i = d.i and d.id > 6", "f.i = 0", thorough),
    case("inner-left-copied", "d join f on f.i = d.i", "f.i = 0", thorough, items="f.id + 1, d.*"),
    case(
        "default",
        "f left join e on f.id = e.id left join d on coalesce(e.ref, 0) = d.i and d.id > 7",
        "",
    ),
]


# Hive 2's hash sends the other rows of these keys to a few reducers, with or without a rewrite.
CLUSTERED_ON_HIVE_2 = ["f.i = d.n", "f.n = d.n", "d.digits", "f.digits", "f.zone = d.zone and", "f.junk"]


def assert_cured(trial, sql, **settings):
    if trial.server.name != "hive2" or not any(key in sql for key in CLUSTERED_ON_HIVE_2):
        return trial.assert_cured(sql, **settings)
    before, after = trial.original(sql), trial.run(sql, **settings)
    print(f"hive2 {settings}: {before.loads.skew:.2f}x, then {after.loads.skew:.2f}x")
    assert_same(after.answer, before.answer)
    was, now = (run.loads.joins[-1].side("f").rows for run in (before, after))
    share = HOT_FACTS / len(now)
    assert max(was) >= HOT_FACTS
    assert min(now) >= share / EVEN
    assert max(now) <= max(was) - HOT_FACTS + share * EVEN
    return after


@pytest.mark.sampled
@pytest.mark.parametrize(("sql", "values"), CURES)
def test_the_reducers_are_even(trial, sql, values):
    assert rules(assert_cured(trial, sql, hot=values, force="all")) == {"hot-key"}


@thorough
def test_a_date_of_the_other_calendar_costs_no_row(trial):
    """Hive 3's vectorised cast prints the hot day as this one, and its plain cast does not."""
    sql = "select f.id, d.id from f left join d on f.day = d.day"
    after = trial.run(sql, hot="f.day = '0001-01-03'")
    assert_same(after.answer, trial.original(sql).answer)
    assert rules(after) == {"hot-key"}


@thorough
def test_copies_pass_a_join_on_their_way(trial):
    sql = """select /* unskew:hot=f.i = 0 */ f.id, d.id, x.s
        from d left join d x on d.id = x.id right join f on f.i = d.i"""
    before, after = trial.original(sql), trial.run(sql, force="all")
    assert_same(after.answer, before.answer)
    assert rules(after) == {"hot-key"}
    assert before.loads.joins[-1].skew > SKEWED
    assert after.loads.joins[-1].skew <= EVEN


@thorough
def test_one_join_with_nulls_and_a_hot_value(trial):
    sql = "select f.id, d.id from f left join d on f.sparse = d.i"
    after = trial.assert_cured(sql, hot="f.sparse = 0", nulls="any", force="all")
    assert rules(after) >= {"hot-key", "null-spread"}


@thorough
@pytest.mark.parametrize("on", ["f.s = d.s", "f.n = d.n and f.zone = d.zone", "f.i = d.digits"])
def test_a_map_join_keeps_its_rows(server, proxy, hot, on):
    setting = (
        "spark.sql.autoBroadcastJoinThreshold=10m"
        if server.engine.is_spark
        else "hive.auto.convert.join=true"
    )
    trial = Trial(server, proxy, hot, f"set {setting}")
    sql = f"select /* unskew:hot=f.s = '' OR f.n = 0.5 OR f.i = 0 */ f.id, d.id from f left join d on {on}"
    with trial.direct() as direct, trial.proxied(force="all") as proxied:
        answer = ask(proxied, sql)
        assert_same(answer, ask(direct, sql))
    assert ": hot-key: " in answer.notes[0]
    assert [plan.map_joins > 0 for plan in trial.plans(sql, force="all")] == [True, True]


@thorough
def test_the_copied_table_is_still_pruned(server, trial):
    """The other partition is no ORC file, so reading it fails."""
    broken = server.state / "broken"
    broken.mkdir(exist_ok=True)
    (broken / "rows").write_text("no ORC file" * 100)
    server.execute(
        "create table hot.parts (id bigint, i int) partitioned by (part string) stored as orc",
        "insert into hot.parts partition (part = 'good') select id, i from hot.d",
        f"alter table hot.parts add partition (part = 'bad') location 'file://{broken}'",
    )
    for joins in ("left join parts p on f.i = p.i and", "join parts p on f.i = p.i where"):
        trial.assert_cured(f"select f.id, p.id from f {joins} p.part = 'good'", hot="f.i = 0", force="all")
    with pytest.raises(Exception, match=r"(?i)orc|vertex|MapRedTask"):
        trial.original("select f.id, p.id from f join parts p on f.i = p.i")


@thorough
@pytest.mark.only_on("hive3", "hive4")
def test_copies_meet_their_partners_in_tables_with_the_old_hash(server, proxy, hot):
    for name in "fd":
        server.execute(
            f"create table hot.old_{name} as select id, i from hot.{name}",
            f"alter table hot.old_{name} set tblproperties ('bucketing_version'='1')",
        )
    sql = "select f.id, d.id from old_f f left join old_d d on f.i = d.i"
    Trial(server, proxy, hot).assert_cured(sql, hot="f.i = 0")


@thorough
@pytest.mark.only_on("hive3", "hive4")
def test_the_note_on_cbo_is_true(server, trial):
    sql = "select /* unskew:hot=f.i = 0 */ f.id, d.id from f left join d on f.i = d.i"
    report = trial.report(sql)
    setup = ("use hot", "set hive.explain.user=true")
    plans = (server.execute(*setup, f"explain {each}") for each in (sql, report["sql"]))
    assert ["Plan optimized by CBO" in str(plan) for plan in plans] == [True, server.name == "hive4"]
    assert ("caveat no-cbo" in report) == (server.name == "hive3")


def profiled(server, tmp_path, entry):
    path = tmp_path / "keys.profile"
    path.write_text(f"VERSION 1;\n{entry};\n", newline="")
    return Proxy(server.port, flags=["--profile", path])


@pytest.mark.sampled
def test_a_wrong_profile_costs_no_row(server, hot, tmp_path):
    """It has values that are rare, absent or of another type, and misses the hot one."""
    entry = "KEY (f.i) ROWS 5 NULLS 5 HOT (7), ('8'), (-3), (1.5), ('x'), (99999999999999999999)"
    sql = "select f.id, d.id from f left join d on f.i = d.i and d.id > 7"
    with profiled(server, tmp_path, entry) as proxy:
        trial = Trial(server, proxy, hot)
        after = trial.run(sql, force="all")
        assert_same(after.answer, trial.original(sql).answer)
    assert rules(after) == {"hot-key", "null-spread"}


@pytest.fixture(scope="session")
def odd(server, hot):
    """Made from bytes, so that the tables do not depend on how a server reads a literal."""
    cases = "".join(
        f" when {number} then decode(unhex('{text.encode().hex()}'), 'UTF-8')"
        for number, text in enumerate(ODD_TEXTS)
    )
    for name, number in [("f", f"id % {len(ODD_TEXTS)}"), ("d", "id - 1")]:
        server.execute(
            f"create table hot.odd_{name} stored as orc "
            f"as select id, case {number}{cases} else concat('k', id) end as k from hot.{name}"
        )
    return hot


@pytest.mark.sampled
@pytest.mark.parametrize("source", ["profile", pytest.param("setting", marks=thorough)])
def test_values_of_any_text_reach_the_server_as_they_are(server, odd, tmp_path, source):
    count = len(ODD_TEXTS)
    quoted = ["'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'" for text in ODD_TEXTS]
    entry = f"KEY (odd_f.k) HOT ({'), ('.join(quoted)})" if source == "profile" else "KEY (other.k) ROWS 1"
    setting = f"f.k IN ({', '.join(quoted)})" if source == "setting" else ""
    with profiled(server, tmp_path, entry) as proxy:
        run = Trial(server, proxy, odd).run(
            "select f.id, d.id from odd_f f left join odd_d d on f.k = d.k", hot=setting, force="all"
        )
    assert run.answer.rows == {(i, i % count + 1): 1 for i in range(1, FACTS + 1)}
    assert sorted(side.total for side in run.loads.joins[-1].sides) == [FACTS, KEYS + count * (COPIES - 1)]
    assert run.loads.skew <= EVEN


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("on", "entry"),
    [
        pytest.param("f.junk = d.i", "(f.junk) ROWS 12000 NOT_NUMBERS 8000", id="no-numbers"),
        pytest.param(
            "f.sparse = d.id", "(f.sparse) ROWS 12000 NULLS 4000 HOT (0)", id="nulls", marks=thorough
        ),
    ],
)
def test_a_profile_shows_keys_that_are_null(server, hot, tmp_path, on, entry):
    with profiled(server, tmp_path, f"KEY {entry}") as proxy:
        sql = f"select f.id, d.id from f left join d on {on}"
        after = assert_cured(Trial(server, proxy, hot), sql, force="all")
    assert "null-spread" in rules(after)


@thorough
@pytest.mark.parametrize("number", ["f.i", "cast(f.i as double)"])
@pytest.mark.parametrize("join", ["left", "full"])
def test_texts_that_a_server_reads_as_numbers_still_match(server, hot, tmp_path, join, number):
    texts = [*ZEROS, "1.", "+2", "3 ", "4d", "5L", "0x6", "7e0", ".8e1", "9.9", "NaN", "Infinity", "", "x"]
    server.execute(
        "drop table if exists hot.texts",
        f"create table hot.texts as select posexplode(array({', '.join(map(repr, texts))})) as (id, k)",
    )
    sql = f"""select f.id, t.id, t.k from (select * from f where id % 3 = 0 and id < 40 or id = 1) f
        {join} join texts t on {number} = t.k"""
    with profiled(server, tmp_path, "KEY (texts.k) ROWS 20 NOT_NUMBERS 10") as proxy:
        trial = Trial(server, proxy, hot)
        after = trial.run(sql, force="all")
        assert_same(after.answer, trial.original(sql).answer)
    assert rules(after) == {"null-filter" if join == "left" else "null-spread"}
