"""Lookups that fail, hang or are cut off. What real servers answer is in tests/servers."""

import pytest
from TCLIService import ttypes as t

from harness import thrift_wire as wire
from harness.client import Client
from harness.program import ForcingProxy, wait_until
from harness.scripted import Fate, State

# The variable names a table, whose columns reorder then needs for the star.
INSERT = """insert into t select cd.id, m.* from cd
left join ${middle} m on cd.crcd_id = m.id
left join db on m.db_id = db.id"""
COLUMNS = {"`cd`": ("id", "crcd_id"), "`crcd`": ("id", "db_id"), "`db`": ("id",)}
VARIABLES = {"hive.variable.substitute": "true", "hivevar:middle": "crcd", "hivevar:write": "insert into t"}
ON = {"unskew.mode": "on", "unskew.rules": "reorder"}
MIDDLE = "DESCRIBE FORMATTED `crcd`"


def healthy(sql):
    subject = sql.split()[-1]
    if sql.startswith("DESCRIBE "):
        return Fate(rows=tuple((name, "bigint", "") for name in COLUMNS[subject]))
    if sql.startswith("SET "):
        return Fate(rows=(f"{subject}={VARIABLES.get(subject, 'true')}",))
    return Fate()


@pytest.fixture(autouse=True)
def faults(server):
    """The fates that stand in for a healthy server's, by statement."""
    fates = {}
    server.fate_of = lambda sql: fates.get(sql) or healthy(sql)
    return fates


@pytest.fixture
def hanging(faults):
    faults[MIDDLE] = healthy(MIDDLE)
    faults[MIDDLE].state = State.RUNNING_STATE
    return faults[MIDDLE]


def is_rewritten(server):
    (sql,) = server.executed
    return "-- unskew:" in sql and "${middle}" in sql


def test_rounds_ask_nothing_twice_and_keep_nothing(server, proxy, client):
    session = client.open(ON)
    client.run(session, INSERT)
    assert is_rewritten(server)
    first = server.lookups
    assert len(set(first)) == len(first)
    assert first[:2] == ["SET hive.variable.substitute", "SET hivevar:middle"]
    client.run(session, INSERT)
    assert server.lookups == first * 2
    assert server.open_operations == {}
    assert "crcd" not in proxy.log


def test_columns_in_short_batches_are_all_read(server, client, faults):
    faults[MIDDLE] = healthy(MIDDLE)
    faults[MIDDLE].batch = 1
    client.run(client.open(ON), INSERT)
    assert is_rewritten(server)


@pytest.mark.parametrize("is_async", [True, False], ids=["async", "sync"])
@pytest.mark.parametrize("lookup", ["SET hive.variable.substitute", "SET hivevar:middle", MIDDLE])
@pytest.mark.parametrize(
    "fault",
    [
        {"refusal": "denied"},
        {"state": State.ERROR_STATE, "message": "denied"},
        {"rows": None},
        {"rows": ()},
        {"rows": ("denied",)},
    ],
    ids=["at-once", "later", "in-fetch", "empty", "nonsense"],
)
def test_a_failed_lookup_is_no_error(server, client, faults, lookup, fault, is_async):
    faults[lookup] = Fate(**fault)
    operation = client.start(client.open(ON), INSERT, runAsync=is_async)
    assert server.lookups.count(lookup) == 1
    assert server.executed == [INSERT]
    assert len(server.open_operations) == 1
    log = "\n".join(client.log(operation))
    assert "left alone" in log
    assert "denied" not in log


def test_a_reply_that_is_too_large_is_given_up(server, client, faults):
    rows = healthy(MIDDLE).rows + tuple((f"c{i}", "int", "x" * (1 << 20)) for i in range(8))
    faults[MIDDLE] = Fate(rows=rows, batch=1)
    client.run(client.open(ON), INSERT)
    assert server.executed == [INSERT]
    assert faults[MIDDLE].rows, "the rest is not fetched"
    assert server.open_operations == {}


@pytest.mark.parametrize("prefix", ["", "explain unskew "])
@pytest.mark.parametrize("call", ["CancelOperation", "CloseOperation", "CloseSession"])
def test_a_slow_lookup_can_be_cancelled(server, client, hanging, call, prefix):
    session = client.open(ON)
    operation = client.start(session, prefix + INSERT)
    assert operation.hasResultSet == bool(prefix)
    wait_until(lambda: MIDDLE in server.lookups, "the lookup")
    assert client.call(call, session if call == "CloseSession" else operation).status.statusCode == 0
    wait_until(lambda: not server.open_operations, "closing the lookup")
    if call == "CancelOperation":
        assert client.wait(operation).operationState == State.CANCELED_STATE
    client.call("GetInfo", session, 1)
    assert server.statements[-1] == MIDDLE


def test_a_slow_lookup_that_ends_still_counts(server, client, hanging):
    operation = client.start(client.open(ON), INSERT)
    hanging.state = State.FINISHED_STATE
    assert client.wait(operation).operationState == State.FINISHED_STATE
    assert is_rewritten(server)


def test_no_handle_promises_rows_that_a_variable_could_take_away(server, client, faults, hanging):
    slow = faults["SET hivevar:write"] = healthy("SET hivevar:write")
    slow.state = State.RUNNING_STATE
    session = client.open(ON)
    sql = INSERT.replace("insert into t", "with w as (select 1) ${write}")
    client.stream.send(wire.call("ExecuteStatement", t.TExecuteStatementReq(session, sql, runAsync=True)))
    wait_until(lambda: len(server.calls) > 60, "polls for longer than a handle normally takes")
    slow.state = State.FINISHED_STATE
    assert client.stream.receive().payload.operationHandle.hasResultSet is False


def test_no_handle_denies_rows_that_a_variable_could_bring(server, client, faults):
    slow = faults["SET hivevar:query"] = Fate(rows=("hivevar:query=select 1",), state=State.RUNNING_STATE)
    request = t.TExecuteStatementReq(client.open(ON), "${query}", runAsync=True)
    client.stream.send(wire.call("ExecuteStatement", request))
    wait_until(lambda: len(server.calls) > 60, "polls for longer than a handle normally takes")
    slow.state = State.FINISHED_STATE
    client.stream.receive()
    assert server.statements[-1] == "${query}", "the handle is the server's own"


def test_explain_unskew_asks_in_any_mode_and_runs_nothing(server, client, hanging):
    operation = client.start(client.open(), "explain unskew " + INSERT)
    hanging.state = State.FINISHED_STATE
    assert client.wait(operation).hasResultSet
    assert client.fetch(operation)[0] == ("status", "", "", "rewritten")
    assert server.statements == server.lookups
    assert server.open_operations == {}


def test_other_clients_do_not_wait_and_one_that_leaves_drops_its_statement(server, proxy, hanging):
    with Client(proxy.port) as leaving, Client(proxy.port) as other:
        leaving.start(leaving.open(ON), INSERT)
        assert other.run(other.open(ON), "select 1") == [("a row",)]
    proxy.wait_for_log("client-vanished")
    proxy.wait_for_connections(0)
    assert server.executed == ["select 1"]


@pytest.mark.parametrize("prefix", ["", "explain unskew "])
@pytest.mark.parametrize("step", range(1, 7))
def test_losing_the_server_at_any_step_gives_an_error(server, client, step, prefix):
    session = client.open(ON)
    server.hangs_up_on = lambda received: len(server.calls) == 1 + step
    status = client.execute(session, prefix + INSERT).status
    assert (status.sqlState, "before the statement was sent" in status.errorMessage) == ("08S01", True)
    assert server.executed == []


@pytest.mark.parametrize(("config", "timeout"), [("[proxy]\nlookup-timeout-seconds = 2", 0), ("", 2)])
def test_a_lookup_that_never_ends_gives_way(server, hanging, config, timeout):
    with ForcingProxy(server.port, config) as proxy, Client(proxy.port) as client:
        operation = client.start(client.open(ON), INSERT, runAsync=False, queryTimeout=timeout)
        assert server.statements[-2:] == [MIDDLE, INSERT]
        assert len(server.open_operations) == 1
        assert "note: the server took too long over the lookups" in "\n".join(client.log(operation))
        assert "lookups-timed-out" in proxy.log


def test_past_the_cap_the_statement_goes_on_with_what_is_known(server):
    with ForcingProxy(server.port, "[proxy]\nmax-lookups = 2") as proxy, Client(proxy.port) as client:
        session = client.open(ON)
        assert "needs more lookups" in "\n".join(client.log(client.start(session, INSERT)))
        assert server.statements == ["SET hive.variable.substitute", "SET hivevar:middle", INSERT]
        assert "too-many-lookups" in [row[2] for row in client.run(session, "explain unskew " + INSERT)]
        client.run(session, INSERT.replace("m.*", "m.id"))
        assert "-- unskew:" in server.executed[-1]


@pytest.mark.parametrize(("mode", "config"), [("advise", ""), ("on", "[proxy]\nmax-lookups = 0")])
def test_where_no_lookups_are_made(server, mode, config):
    with ForcingProxy(server.port, config) as proxy, Client(proxy.port) as client:
        client.run(client.open({"unskew.mode": mode}), INSERT)
        assert server.statements == [INSERT]


def test_advise_can_be_allowed_lookups(server):
    with ForcingProxy(server.port, "[proxy]\nmax-advise-lookups = 20") as proxy, Client(proxy.port) as client:
        assert "would apply" in client.log(client.start(client.open({"unskew.mode": "advise"}), INSERT))[0]
        assert server.statements == [*server.lookups, INSERT]


@pytest.mark.parametrize("name", ["a=b", "a;reset", "a--b", "a\nb"])
def test_a_name_that_set_could_misread_is_never_sent(server, client, name):
    sql = INSERT.replace("middle", name)
    client.run(client.open(ON), sql)
    assert [sent for sent in server.statements if name in sent] == [sql]
    assert "SET hive.variable.substitute" in server.lookups
