"""On default settings a cure is applied only where the server's own plan and statistics show that it pays."""

import pytest
from pyhive.exc import OperationalError

import lab
from harness.program import Proxy
from harness.sessions import ON, SMALL_JOIN, SMALL_JOIN_ROWS, ask, cursor_on
from harness.trials import Trial, rules
from lab.cases import THREE_TABLE
from lab.tables import Table, load

ON_TEZ = pytest.mark.only_on("hive4", "hive3")
BIG = 120_000


@pytest.fixture
def proxy(server):
    with Proxy(server.port) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def counted(server):
    """Tables with statistics. Of big.rare 9 in 10 are NULL, and big.tenth has each value 10 times."""
    columns = "id bigint, next bigint, rare bigint, tenth bigint"

    def row(i):
        return i, i + 1, None if i % 10 else i, i // 10

    sizes = {"big": BIG, "large": BIG, "few": 11_000, "tiny": 100}
    load(server, "counted", [Table(name, columns, count, row) for name, count in sizes.items()])
    server.execute(
        "use counted",
        *(f"analyze table {name} compute statistics" for name in sizes),
        "analyze table big compute statistics for columns id, next, rare, tenth",
    )
    return "counted"


def chain_from(driver, key="b.next = c.id"):
    return f"select a.id, c.next from {driver} a left join big b on a.next = b.id\nleft join big c on {key}"


def verdicts(report):
    return sorted(name for name in report if name not in ("status", "sql", "caveat setting"))


def map_joins_on(server):
    if server.engine.is_spark:
        return "set spark.sql.autoBroadcastJoinThreshold=10485760"
    return "set hive.auto.convert.join=true"


@pytest.mark.sampled
def test_a_map_join_is_left_alone_unless_a_rule_is_forced(server, proxy, chain):
    sql = f"/* ${{nothing}} */ create table never_made stored as orc as {THREE_TABLE}"
    assert verdicts(Trial(server, proxy, chain).report(sql)) == ["change reorder"]
    trial = Trial(server, proxy, chain, map_joins_on(server))
    report = trial.report(sql)
    assert verdicts(report) == ["skipped map-join"]
    assert "map join" in report["skipped map-join"]
    assert verdicts(trial.report(sql, force="null-spread")) == ["change null-spread"]
    assert not server.execute(f"use {chain}", "show tables like 'never_made'")


@pytest.mark.only_on("hive2")
def test_a_map_join_that_is_only_tried_is_cured(server, proxy, chain):
    setup = map_joins_on(server), "set hive.auto.convert.join.noconditionaltask=false"
    assert verdicts(Trial(server, proxy, chain, *setup).report(THREE_TABLE)) == ["change reorder"]


@pytest.mark.sampled
@ON_TEZ
def test_a_partitioned_hash_join_is_cured(server, proxy, chain):
    trial = Trial(
        server,
        proxy,
        chain,
        map_joins_on(server),
        "set hive.optimize.dynamic.partition.hashjoin=true",
        "set hive.auto.convert.join.noconditionaltask.size=10000",
        "set hive.exec.reducers.bytes.per.reducer=1000",
        "set mapreduce.job.reduces=-1",
    )
    with trial.direct() as cursor:
        plan = lab.plans.explain(server.engine, cursor, THREE_TABLE)
    assert (plan.text.count("Map Join Operator"), plan.text.count("CUSTOM_SIMPLE_EDGE")) == (2, 4)
    assert trial.report(THREE_TABLE)["status"] == "rewritten"


@pytest.mark.sampled
@pytest.mark.only_on("hive4", "hive3", "spark")
def test_reorder_yields_to_keep_a_map_join(server, proxy, chain, counted):
    if server.engine.is_spark:
        limit = "set spark.sql.autoBroadcastJoinThreshold=400000"
    else:
        limit = "set hive.auto.convert.join.noconditionaltask.size=1500000"
    sql = """select a.id, c.next from big a left join tiny b on a.next = b.id
        left join large c on b.next = c.id"""
    trial = Trial(server, proxy, counted, map_joins_on(server), limit)
    report = trial.report(sql)
    assert verdicts(report) == ["change null-spread"]
    assert "the earlier join needs no shuffle now" in report["change null-spread"]
    before, after = trial.plans(sql)
    assert before.map_joins == after.map_joins == 1


# MapReduce's plan does not name the other side of such a join.
@pytest.mark.sampled
@pytest.mark.only_on("hive4", "hive3", "spark")
def test_a_bucket_join_is_left_alone(server, proxy, chain):
    storage = "using parquet" if server.engine.is_spark else ""
    server.execute(
        f"use {chain}",
        f"create table sorted_ids (id bigint) {storage} clustered by (id) sorted by (id) into 2 buckets",
        "insert into sorted_ids select rare_id from cd",
    )
    setup = ["set hive.disable.unsafe.external.table.operations=false"] * (server.name == "hive4")
    trial = Trial(server, proxy, chain, *setup)
    sql = "select a.id, b.id as other from sorted_ids a left join sorted_ids b on a.id = b.id"
    report = trial.report(sql, hot="a.id = 1")
    assert verdicts(report) == ["skipped bucket-join"]


@pytest.mark.sampled
@ON_TEZ
def test_a_join_with_one_reducer_is_left_alone(server, proxy, chain):
    trial = Trial(server, proxy, chain, "set mapreduce.job.reduces=-1")
    assert "only one reducer" in trial.report(THREE_TABLE)["skipped small"]
    trial = Trial(server, proxy, chain, *trial.setup, "set hive.exec.reducers.bytes.per.reducer=10000")
    assert verdicts(trial.report(THREE_TABLE)) == ["change reorder"]


@pytest.mark.sampled
def test_a_join_of_few_rows_is_left_alone(server, proxy, counted):
    trial = Trial(server, proxy, counted)
    report = trial.report(chain_from("tiny"))
    assert verdicts(report) == ["skipped small"]
    assert "by the statistics" in report["skipped small"]
    assert verdicts(trial.report(chain_from("tiny"), force="all")) == ["change reorder"]


@pytest.mark.sampled
def test_stored_nulls_are_found_by_the_statistics_alone(server, proxy, counted):
    trial = Trial(server, proxy, counted)
    sql = "select a.id, b.next from big a left join few b on a.{} = b.id"
    assert verdicts(trial.report(sql.format("rare"))) == ["change null-spread"]
    assert verdicts(trial.report(sql.format("next"))) == []


@pytest.mark.thorough
def test_stored_nulls_are_cured(server, proxy, counted):
    sql = "select a.id, b.next from big a left join few b on a.rare = b.id"
    assert rules(Trial(server, proxy, counted).assert_cured(sql)) == {"null-spread"}


# The lab's Hive 4 has no table for the statistics of a partition's columns.
@pytest.mark.thorough
@pytest.mark.only_on("hive3", "hive2", "spark")
def test_stored_nulls_are_found_in_a_partitioned_table(server, proxy, counted):
    partitions = "" if server.engine.is_spark else "partition (day)"
    server.execute(
        f"use {counted}",
        "create table daily (id bigint, rare bigint) partitioned by (day int)",
        "insert into daily partition (day=1) select id, rare from few",
        f"analyze table daily {partitions} compute statistics for columns rare",
    )
    report = Trial(server, proxy, counted).report("select a.id from daily a left join few b on a.rare = b.id")
    assert verdicts(report) == ["change null-spread"]


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("sql", "why"),
    [
        (chain_from("few"), "under a tenth as many rows"),
        (chain_from("big", "b.tenth = c.tenth"), "both tables repeat keys"),
    ],
    ids=["small-driver", "duplicate-keys"],
)
def test_reorder_yields(server, proxy, counted, sql, why):
    trial = Trial(server, proxy, counted)
    assert verdicts(trial.report(chain_from("big"))) == ["change reorder"]
    report = trial.report(sql)
    assert verdicts(report) == ["change null-spread"]
    assert why in report["change null-spread"]
    assert verdicts(trial.report(sql, force="reorder")) == ["change reorder"]


@pytest.mark.sampled
def test_keys_among_ids_with_no_gap_need_no_cure(server, proxy, counted):
    sql = chain_from("big").replace("a.next = b.id", "a.id = b.id")
    report = Trial(server, proxy, counted).report(sql)
    assert verdicts(report) == ["skipped few-nulls"]
    assert "by the statistics" in report["skipped few-nulls"]


@pytest.mark.thorough
def test_the_wide_case_is_weighed_within_the_limits(server, proxy, wide):
    trial = Trial(server, proxy, wide, lab.wide.SET_DAY)
    weighed, forced = trial.report(lab.wide.QUERY), trial.report(lab.wide.QUERY, force="all")
    assert "change reorder" in weighed
    assert weighed == forced


def stumble(server, milliseconds, config=""):
    """The answer to a statement whose first compilation, which is for its plan, fails or is slow."""
    sql = f"{SMALL_JOIN} where cd.id > stumble('{milliseconds}')"
    with Proxy(server.port, config) as proxy, cursor_on(server, proxy.port, ON) as cursor:
        cursor.execute("create temporary function stumble as 'unskew.lab.Stumble'")
        cursor.execute("set mapreduce.job.reduces=2")
        # Hive would compile again without it, and so hide the failure.
        cursor.execute("set hive.cbo.enable=false")
        return ask(cursor, sql), proxy.log


@pytest.mark.sampled
def test_a_failed_explain_does_not_fail_the_statement(server):
    answer, log = stumble(server, "fail")
    assert answer.rows == SMALL_JOIN_ROWS
    assert "no-plan" in log
    assert any("without the plan" in note for note in answer.notes)


@pytest.mark.thorough
def test_a_slow_explain_does_not_fail_the_statement(server):
    answer, log = stumble(server, 20_000, "[proxy]\nstatistics-timeout-seconds = 8")
    print(log)
    assert answer.rows == SMALL_JOIN_ROWS
    assert "statistics-timed-out" in log


@pytest.mark.sampled
def test_a_missing_table_gives_the_servers_own_error(server, proxy):
    def error(port, configuration):
        with cursor_on(server, port, configuration) as cursor, pytest.raises(OperationalError) as raised:
            cursor.execute(THREE_TABLE.replace("join db", "join nowhere db"))
        status = raised.value.args[0].status
        return status.sqlState, status.errorCode, status.errorMessage.split("\n")[0]

    assert error(proxy.port, ON) == error(server.port, {})
    assert "no-plan" in proxy.log
