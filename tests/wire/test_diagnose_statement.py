"""The life of DIAGNOSE UNSKEW, with probes that hang, fail or are cut off. Counts are in tests/servers."""

import pytest
from TCLIService import ttypes as t

from harness import thrift_wire as wire
from harness.client import Client
from harness.program import ForcingProxy, wait_until
from harness.scripted import LOOKUPS, Fate, State
from lab.cases import THREE_TABLE

DIAGNOSE = f"diagnose unskew {THREE_TABLE}"


def is_count(sql):
    return "unskew_keys" in sql


def healthy(sql):
    """A Hive whose tables are empty."""
    if sql.startswith("SET "):
        return Fate(rows=(f"{sql.split()[-1]}=8",))
    if sql.startswith(("EXPLAIN", *LOOKUPS)):
        return Fate(refusal="no such thing")
    return Fate(rows=())


@pytest.fixture(autouse=True)
def counts(server):
    """The fates of the probes that count, in turn. When they run out, the server is healthy."""
    fates = []
    server.fate_of = lambda sql: fates.pop(0) if is_count(sql) and fates else healthy(sql)
    return fates


@pytest.fixture
def hanging(counts):
    counts.append(Fate(rows=(), state=State.RUNNING_STATE))
    return counts[0]


def probes(server):
    return list(filter(is_count, server.statements))


def table(client, operation):
    columns = client.call("GetResultSetMetadata", operation).schema.columns
    names = [column.columnName for column in columns]
    return [dict(zip(names, row, strict=True)) for row in client.fetch(operation)]


def start_and_hang(server, client, session, **fields):
    operation = client.start(session, DIAGNOSE, **fields)
    wait_until(lambda: probes(server), "the first probe")
    return operation


@pytest.mark.parametrize("is_async", [True, False], ids=["async", "sync"])
@pytest.mark.parametrize("version", [4, 9])
def test_it_gives_a_row_for_each_join_and_only_reads(server, proxy, client, is_async, version):
    sql = f"/* why? */ DIAGNOSE\nUnskew insert overwrite table secret {THREE_TABLE}"
    operation = client.start(client.open(version=version), sql, runAsync=is_async)
    assert operation.hasResultSet
    assert client.wait(operation).operationState == State.FINISHED_STATE
    rows = table(client, operation)
    assert sorted((row["line"], row["join"], row["left_rows"]) for row in rows) == [
        ("3", "left join crcd on cd.crcd_id = crcd.id", "0"),
        ("4", "left join db on crcd.db_id = db.id", "0"),
    ]
    assert [row["rank"] for row in rows] == ["1", "2"]
    assert {sql.split()[0] for sql in server.executed} <= {"SELECT", "SET"}
    assert "secret" not in "".join(server.executed)
    assert server.open_operations == {}
    assert "diagnosed: 2 joins" in proxy.log
    assert "crcd" not in proxy.log


def test_the_handle_comes_before_the_server_has_answered_anything(server, client):
    session = client.open()
    server.fate_of = lambda sql: wait_until(lambda: handles, "the handle") and healthy(sql)
    handles = []
    handles.append(client.start(session, DIAGNOSE))
    assert client.wait(handles[0]).operationState == State.FINISHED_STATE


def test_progress_and_headings_can_be_read_meanwhile(server, client, counts, hanging):
    counts.append(second := Fate(rows=(), state=State.RUNNING_STATE))
    operation = start_and_hang(server, client, client.open())
    assert client.log(operation) == [
        "INFO  : unskew: 0 of 2 joins done; measuring the join with crcd on line 3"
    ]
    assert client.log(operation) == []
    assert client.call("GetResultSetMetadata", operation).schema.columns[0].columnName == "rank"
    hanging.state = State.FINISHED_STATE
    wait_until(lambda: len(probes(server)) == 2, "the second probe")
    assert client.log(operation) == [
        "INFO  : unskew: 1 of 2 joins done; measuring the join with db on line 4"
    ]
    assert len(client.fetch(operation, log=True, orientation=t.TFetchOrientation.FETCH_FIRST)) == 2

    request = t.TFetchResultsReq(operation, 0, 100)
    client.stream.send(wire.call("FetchResults", request))
    second.state = State.FINISHED_STATE
    assert client.stream.receive().payload.results.columns[0].stringVal.values == ["1", "2"]


@pytest.mark.parametrize("call", ["CancelOperation", "CloseOperation", "CloseSession"])
def test_it_can_be_cancelled(server, proxy, client, hanging, call):
    session = client.open()
    operation = start_and_hang(server, client, session)
    assert client.call(call, session if call == "CloseSession" else operation).status.statusCode == 0
    proxy.wait_for_log("diagnosis-stopped: the diagnosis was cancelled")
    assert server.open_operations == {}
    if call == "CancelOperation":
        assert client.wait(operation).operationState == State.CANCELED_STATE
        assert "cancelled" in client.call("FetchResults", operation, 0, 10).status.errorMessage
    client.call("GetInfo", session, 1)
    assert len(probes(server)) == 1


def test_another_connection_can_cancel_it(server, proxy, client, hanging):
    operation = start_and_hang(server, client, client.open())
    with Client(proxy.port) as other:
        assert other.call("CancelOperation", operation).status.statusCode == 0
    assert client.wait(operation).operationState == State.CANCELED_STATE
    wait_until(lambda: not server.open_operations, "closing the probe")


@pytest.mark.parametrize("is_async", [True, False], ids=["async", "sync"])
def test_a_client_that_leaves_stops_its_probe(server, proxy, hanging, is_async):
    with Client(proxy.port) as client:
        request = t.TExecuteStatementReq(client.open(), DIAGNOSE, runAsync=is_async)
        client.stream.send(wire.call("ExecuteStatement", request))
        wait_until(lambda: probes(server), "the first probe")
    proxy.wait_for_connections(0)
    assert server.open_operations == {}
    assert len(probes(server)) == 1


@pytest.mark.parametrize("is_async", [True, False], ids=["async", "sync"])
def test_the_statements_timeout_is_for_all_of_it(server, client, hanging, is_async):
    response = client.execute(client.open(), DIAGNOSE, runAsync=is_async, queryTimeout=1)
    status = client.wait(response.operationHandle) if is_async else response.status
    assert status.sqlState == "HYT00"
    assert not is_async or status.operationState == State.TIMEDOUT_STATE
    assert server.open_operations == {}
    assert len(probes(server)) == 1


def test_the_session_and_other_clients_go_on_meanwhile(server, proxy, client, hanging):
    session = client.open()
    operation = start_and_hang(server, client, session)
    assert client.run(session, "select 1") == []
    with Client(proxy.port) as other:
        assert len(other.run(other.open(), DIAGNOSE)) == 2
    hanging.state = State.FINISHED_STATE
    assert client.wait(operation).operationState == State.FINISHED_STATE
    assert len(table(client, operation)) == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"refusal": "denied\n\tat a.stack.Trace"}, "denied"),
        ({"state": State.ERROR_STATE, "message": "out of memory"}, "out of memory"),
        ({"state": State.CANCELED_STATE}, "it was cancelled on the server"),
        ({"rows": None}, "no log"),
        ({"rows": ("nonsense",)}, "the server's rows are not the counts that the probe asks for"),
    ],
    ids=["at-once", "later", "cancelled", "in-fetch", "nonsense"],
)
def test_a_failed_probe_costs_only_its_join(server, client, counts, fault, message):
    counts.append(Fate(**fault))
    operation = client.start(client.open(), DIAGNOSE, runAsync=False)
    measured, failed = table(client, operation)
    assert (measured["line"], measured["left_rows"]) == ("4", "0")
    note = f"not measured: its probe failed: {message}"
    assert (failed["line"], failed["left_rows"], failed["notes"]) == ("3", "", note)
    assert f"INFO  : unskew: line 3: {note}" in client.log(operation)
    assert server.open_operations == {}


@pytest.mark.parametrize("is_async", [True, False], ids=["async", "sync"])
def test_it_fails_if_every_probe_does(proxy, client, counts, is_async):
    counts += [Fate(refusal="Table not found 'crcd'")] * 2
    response = client.execute(client.open(), DIAGNOSE, runAsync=is_async)
    status = client.wait(response.operationHandle) if is_async else response.status
    assert (
        status.errorMessage
        == "unskew: no join could be measured: line 3: its probe failed: Table not found 'crcd'"
    )
    assert "crcd" not in proxy.log


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("", "DIAGNOSE UNSKEW needs a statement after it"),
        ("select 1\nfrom a join", "cannot diagnose the statement: line 2, column"),
        (f"{THREE_TABLE} ${{a=b}}", "the value of this variable is not known"),
    ],
    ids=["empty", "unparsed", "variable"],
)
def test_a_statement_that_cannot_be_diagnosed(server, client, sql, message):
    status = client.execute(client.open(), f"diagnose unskew {sql}").status
    assert (status.sqlState, message in status.errorMessage) == ("42000", True), status
    assert server.executed == []


@pytest.mark.parametrize("sql", ["select 1", "drop table cd"])
def test_a_statement_without_a_join_is_not_run(server, client, sql):
    operation = client.start(client.open(), f"diagnose unskew {sql}")
    assert client.fetch(operation) == []
    assert client.log(operation) == ["INFO  : unskew: the statement has no join"]
    assert server.statements == []


def test_another_diagnose_is_the_servers(server, client):
    client.run(client.open(), "diagnose unskewed")
    assert server.statements == ["diagnose unskewed"]


def test_probes_get_the_requests_settings_and_none_of_unskews(server, client):
    overlay = {"tez.queue.name": "night", "unskew.sample": "10"}
    rows = client.run(client.open(), DIAGNOSE, confOverlay=overlay)
    assert all("estimates from a sample" in row[-1] for row in rows)
    requests = [call.payload for call in server.calls if call.name == "ExecuteStatement"]
    sent = [request.confOverlay for request in requests if is_count(request.statement)]
    assert [(each["tez.queue.name"], "unskew.sample" in each) for each in sent] == [("night", False)] * 2


def test_it_needs_no_lookups(server):
    with ForcingProxy(server.port, "[proxy]\nmax-lookups = 0") as proxy, Client(proxy.port) as client:
        assert len(client.run(client.open(), DIAGNOSE)) == 2
    assert server.lookups == []


def test_losing_the_server_at_any_step_gives_an_error(server, proxy, client):
    session = client.open()
    client.start(session, DIAGNOSE, runAsync=False)
    steps = len(server.calls) - 1
    # The first lookup, and the last join's probes.
    for step in [*range(1, 6), *range(steps - 14, steps + 1)]:
        with Client(proxy.port) as other:
            server.calls.clear()
            server.hangs_up_on = lambda received, step=step: len(server.calls) == step
            assert other.execute(session, DIAGNOSE).status.sqlState == "08S01", step


def test_losing_the_server_is_told_to_a_client_that_polls(server, proxy, client, hanging):
    operation = start_and_hang(server, client, client.open())
    server.hangs_up_on = lambda received: received.name == "GetOperationStatus"
    proxy.wait_for_log("server-vanished")
    with Client(proxy.port) as other:
        status = other.wait(operation)
    assert (status.operationState, status.sqlState) == (State.ERROR_STATE, "08S01")


def test_the_proxy_stops_cleanly_meanwhile(server, hanging):
    with ForcingProxy(server.port) as proxy, Client(proxy.port) as client:
        start_and_hang(server, client, client.open())
        proxy.stop()
        assert client.stream.take_rest() == b""
