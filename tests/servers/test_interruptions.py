"""A rewritten INSERT INTO writes its rows once at most, whatever breaks, and a retry does not change them."""

import itertools
from collections import Counter
from contextlib import suppress

import pytest

import lab
from harness.client import Client
from harness.cutter import CALL_LOST, REPLY_LOST, Cutter
from harness.program import ForcingProxy
from harness.sessions import ON, SMALL_JOIN, SMALL_JOIN_ROWS, script
from harness.trials import Trial, rules

pytestmark = pytest.mark.sampled
ATTEMPTS = itertools.count()


def create_sink(folder):
    return f"create external table sink (attempt int, id bigint, label string) location 'file://{folder}'"


@pytest.fixture
def sink(server, tmp_path):
    server.execute("drop table if exists sink", create_sink(tmp_path / "sink"))
    return tmp_path / "sink"


def insert(port, is_async, resends):
    """Returns its number. Like impyla, it may send it again if the connection drops unanswered."""
    attempt = next(ATTEMPTS)
    sql = f"insert into table sink {SMALL_JOIN.replace('select ', f'select {attempt}, ')}"
    for _ in range(1 + resends):
        answered = False
        with suppress(EOFError, ConnectionError), Client(port) as client:
            session = client.open(
                ON | {"unskew.rules": "null-spread", "set:hiveconf:mapreduce.job.reduces": "2"}
            )
            response, answered = client.execute(session, sql, runAsync=is_async), True
            if response.operationHandle:
                client.wait(response.operationHandle)
                client.call("CloseOperation", response.operationHandle)
        if answered:
            break
    return attempt


def times_sent(cutter, attempt):
    return sum(sql.startswith(f"insert into table sink select {attempt},") for sql in cutter.delivered)


def check_each_step(server, cutter, port, moments, is_async, resends, prepare=lambda: None):
    whole = insert(port, is_async, resends)
    steps = list(dict.fromkeys(cutter.steps))
    assert ("INSERT", "CloseOperation") in steps
    assert times_sent(cutter, whole) == 1
    for cutter_step in itertools.product(steps, moments):
        prepare()
        cutter.cut_at = cutter_step
        attempt = insert(port, is_async, resends)
        assert cutter.cut_at is None, "the step was reached"
        assert times_sent(cutter, attempt) <= 1

    written = {}
    for attempt, *row in server.execute(
        "refresh table sink" if server.engine.is_spark else "use default", "select * from sink"
    ):
        written.setdefault(attempt, Counter())[tuple(row)] += 1
    print(f"{len(steps) * len(moments)} cuts at {steps}; {len(written) - 1} wrote their rows")
    assert written[whole] == SMALL_JOIN_ROWS
    assert len(written) > 1, "some cuts come after the rows are written"
    assert all(rows <= SMALL_JOIN_ROWS for rows in written.values())


@pytest.mark.only_on("hive4", "hive3", "spark")
@pytest.mark.parametrize(
    "is_async", [pytest.param(True, marks=pytest.mark.thorough), False], ids=["async", "sync"]
)
def test_the_connection_to_the_server_is_cut_at_each_step(server, sink, is_async):
    with Cutter(server.port, tells_lookups_apart=is_async) as cutter, ForcingProxy(cutter.port) as proxy:
        check_each_step(server, cutter, proxy.port, [CALL_LOST, REPLY_LOST], is_async, resends=True)
        assert {word.split()[0] for word, _ in cutter.steps} == {"SET", "EXPLAIN", "INSERT"}
        assert all("-- unskew:" in sql for sql in cutter.delivered if sql.startswith("insert"))


@pytest.mark.thorough
@pytest.mark.only_on("hive4", "spark")
def test_the_connection_to_the_client_is_cut_at_each_step(server, proxy, sink):
    with Cutter(proxy.port) as cutter:
        check_each_step(server, cutter, cutter.port, [CALL_LOST, REPLY_LOST], is_async=True, resends=False)


@pytest.mark.thorough
@pytest.mark.takes_its_time
@pytest.mark.only_on("spark")
def test_the_server_is_killed_at_each_step(server, sink):
    """Another takes its place at once, over the same files, so a statement that was sent again would run."""
    folder = server.state / "warehouse" / "traps.db"
    tables = [
        f"{sql.replace('create', 'create external')} location 'file://{folder / sql.split()[2]}'"
        for sql in script("schema.sql")[:3]
    ]

    def start_victim():
        victim = lab.Server.start(server.name, small_data=True)
        victim.execute(create_sink(sink), "create database traps", "use traps", *tables)
        cutter.target = victim.port

        def kill():
            cutter.target = server.port
            victim.stop()

        cutter.on_cut = kill

    with Cutter(server.port) as cutter, ForcingProxy(cutter.port) as proxy:
        check_each_step(server, cutter, proxy.port, [REPLY_LOST], False, resends=True, prepare=start_victim)


FAULTS = "create temporary function faulty as 'unskew.lab.Faults'"


def faulty(fault, join="crcd.db_id = db.id", table="cd"):
    """The fault comes when about half of the last join's reducers are done."""
    return f"""select faulty('{fault}', 5000, cd.id) as id, db.id as db_id
        from {table} cd left join crcd on cd.crcd_id = crcd.id left join db on {join}"""


def check_retried(trial, fault):
    after = trial.run(faulty(fault), rules="null-spread")
    assert rules(after) == {"null-spread"}
    plain = "select cd.id, db.id from cd left join crcd on cd.crcd_id = crcd.id"
    with trial.direct() as cursor:
        cursor.execute(f"{plain} left join db on crcd.db_id = db.id")
        assert after.answer.rows == Counter(cursor.fetchall())
    return after.answer.rows


@pytest.mark.only_on("hive4", "hive3")
def test_a_task_fails_and_is_retried(server, proxy, chain):
    rows = check_retried(Trial(server, proxy, chain, FAULTS), "fail")
    ((calls,),) = server.execute("select reflect('unskew.lab.Faults', 'calls', 'fail')")
    assert int(calls) > rows.total(), "the task's rows were made twice"


@pytest.mark.only_on("spark")
def test_the_tasks_that_add_the_salt_run_again_after_some_reducers_are_done(server, proxy, chain):
    trial = Trial(server, proxy, chain, FAULTS)
    rows = check_retried(trial, "lose")

    # The same fault does change the rows under a random salt.
    salted = "(select *, hash(reflect('java.lang.Math', 'random')) as salt from cd)"
    join = "if(crcd.db_id is null, cd.salt, 0) = hash(db.id) % 1 and crcd.db_id = db.id"
    assert trial.original(faulty("lose again", join, salted)).answer.rows != rows
