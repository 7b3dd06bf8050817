"""DIAGNOSE UNSKEW through the proxy, from beeline, the JDBC driver, PyHive and impyla."""

import csv
import itertools
import time
from contextlib import closing
from pathlib import Path

import pytest
from impala import dbapi as impyla
from pyhive.exc import OperationalError

import lab
from harness.client import Client
from harness.program import Proxy, wait_until
from harness.scripted import State
from harness.sessions import cursor_on
from lab.cases import CHAIN_ROWS, THREE_TABLE

ONE_JOIN = "select cd.id from chain.cd left join chain.crcd on cd.rare_id = crcd.id"
COUNTERS = itertools.count()


@pytest.fixture
def proxy(server):
    with Proxy(server.port) as proxy:
        yield proxy


def diagnose(cursor, sql):
    cursor.execute(f"diagnose unskew {sql}")
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def slow_join(counter):
    """Its probe takes 100 s. The server's property of that name follows the ids as they are read."""
    after_a_sleep = "cast(id + length(reflect('java.lang.Thread', 'sleep', id * 0 + 10)) as string)"
    return f"""select 1 from (select id from chain.cd
        where reflect('java.lang.System', 'setProperty', '{counter}', {after_a_sleep}) != 'never') a
        left join chain.db on a.id = db.id"""


def rows_read(server, counter):
    ((count,),) = server.execute(f"select reflect('java.lang.System', 'getProperty', '{counter}', '0')")
    return int(count)


@pytest.mark.sampled
def test_beeline_shows_progress_and_the_guilty_join(server, proxy, chain):
    script = f"use {chain};\nset hivevar:last=db;\ndiagnose unskew create table never_made as "
    script += THREE_TABLE.replace("join db", "join ${last}") + ";"
    done = server.beeline(server.url(proxy.port), "--outputformat=csv2", sql=script)
    lines = done.stdout.splitlines()
    guilty, other = csv.DictReader(line for line in lines if line.startswith(("rank,", "1,", "2,")))
    print(guilty, other, sep="\n")
    assert (guilty["line"], guilty["join"]) == ("4", "left join db on crcd.db_id = db.id")
    assert (guilty["left_rows"], guilty["left_matched"]) == (str(CHAIN_ROWS), "3.0%")
    assert guilty["null_keys"] == "crcd.db_id: 97.0%"
    assert guilty["null_origin"] == "crcd.db_id: 9700 made by the join with crcd on line 3"
    assert float(guilty["busiest_before"][:-1]) > 50 > 20 > float(guilty["busiest_after"][:-1])
    assert (guilty["rule"], other["rule"]) == ("reorder", "")
    assert "crcd and db give values to 3% of the rows" in other["notes"]
    assert (other["line"], other["null_keys"], other["key_types"]) == ("3", "", "bigint = bigint")
    assert "unskew: 1 of 2 joins done; measuring the join with db on line 4" in done.stderr
    assert not server.execute(f"use {chain}", "show tables like 'never_made'")


@pytest.mark.thorough
def test_jdbc(server, proxy, chain):
    program = Path(__file__).with_name("DiagnoseClient.java")
    done = server.java(program, server.url(proxy.port), slow_join("jdbc"), ONE_JOIN)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-4:] == [
        "cancel SQLException 01000",
        "timeout SQLTimeoutException null",
        "unparsed SQLException 42000",
        f"rows 1/{CHAIN_ROWS};",
    ]


@pytest.mark.thorough
def test_impyla(proxy, chain):
    login = {"auth_mechanism": "PLAIN", "user": lab.USER, "password": lab.PASSWORD}
    with (
        closing(impyla.connect("127.0.0.1", proxy.port, **login)) as connection,
        connection.cursor() as cursor,
    ):
        (join,) = diagnose(cursor, ONE_JOIN)
    assert join["null_origin"].startswith("cd.rare_id: 9700 stored")
    assert (join["rule"], "needs a profile" in join["notes"]) == ("null-spread", True)


@pytest.mark.thorough
def test_a_sample(server, proxy, chain):
    with cursor_on(server, proxy.port, {"unskew.sample": "20"}) as cursor:
        (join,) = diagnose(cursor, ONE_JOIN)
    print(join)
    assert int(join["left_rows"]) == pytest.approx(CHAIN_ROWS, rel=0.15)
    assert float(join["null_keys"].split()[-1][:-1]) == pytest.approx(97, abs=2)
    assert "estimates from a sample" in join["notes"]


@pytest.mark.sampled
def test_the_servers_error_reaches_the_client(server, proxy):
    with cursor_on(server, proxy.port) as cursor:
        with pytest.raises(OperationalError, match="no join could be measured: line 1: .*nowhere"):
            diagnose(cursor, "select 1 from cd left join nowhere n on cd.id = n.id")
        cursor.execute("select 1")
        assert cursor.fetchall() == [(1,)]


# In local mode, a Tez job often runs to its end after Hive has killed it, with or without a proxy.
@pytest.mark.thorough
@pytest.mark.parametrize("way", ["cancel", "leave"])
@pytest.mark.only_on("spark")
def test_the_probe_stops_on_the_server(server, proxy, chain, way):
    def has_stopped():
        before = rows_read(server, counter)
        time.sleep(0.5)
        return rows_read(server, counter) == before

    counter = f"unskew.test.{next(COUNTERS)}"
    with Client(proxy.port) as client:
        session = client.open()
        started = time.monotonic()
        operation = client.start(session, f"diagnose unskew {slow_join(counter)}")
        handle_seconds = time.monotonic() - started
        wait_until(lambda: rows_read(server, counter) > 0, "the probe's first row", 120)
        started = time.monotonic()
        if way == "cancel":
            client.call("CancelOperation", operation)
            assert client.wait(operation).operationState == State.CANCELED_STATE
            proxy.wait_for_log("diagnosis-stopped")
    wait_until(has_stopped, "the probe's end")
    print(f"handle after {handle_seconds:.3f} s, stopped after {time.monotonic() - started:.1f} s")
    assert rows_read(server, counter) < CHAIN_ROWS / 2
    proxy.wait_for_connections(0)
