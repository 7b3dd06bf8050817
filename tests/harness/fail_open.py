"""Makes a real server reject a rewrite whose original it accepts."""

from .client import Client
from .scripted import State

INSERT = """insert into table fell_back select cast(cd.id as string) from traps.cd
left join traps.crcd on cd.crcd_id = crcd.id left join traps.db on crcd.db_id = db.id"""


def check_fails_open(server, proxy, is_async):
    with Client(proxy.port, sasl=server.authentication != "NOSASL") as client:
        session = client.open({"unskew.mode": "on", "unskew.rules": "null-spread"})
        # For this session, crc32 is a function of three arguments.
        if server.engine.is_spark:
            client.run(
                session,
                "create or replace temporary function crc32 as 'org.apache.hadoop.hive.ql.udf.UDFConv'",
            )
        else:
            client.run(session, "create temporary macro crc32(a int, b int, c int) a + b + c")
        client.run(session, "create table fell_back (id string)")

        operation = client.start(session, INSERT, runAsync=is_async)
        assert client.wait(operation).operationState == State.FINISHED_STATE
        assert "sent as written: the server could not compile the rewrite" in client.log(operation)[0]
        assert len(client.run(session, "select id from fell_back")) == 14
        client.run(session, "drop table fell_back")
