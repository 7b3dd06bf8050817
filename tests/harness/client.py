"""A client that makes one call at a time, for tests that care about each call."""

import socket

from TCLIService import ttypes as t

from . import thrift_wire as wire

V10 = t.TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V10
UNFINISHED = (
    t.TOperationState.INITIALIZED_STATE,
    t.TOperationState.PENDING_STATE,
    t.TOperationState.RUNNING_STATE,
)


def connect(port):
    connection = socket.create_connection(("127.0.0.1", port), timeout=120)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


class Client:
    def __init__(self, port, sasl=True):
        self.stream = wire.Stream(connect(port))
        self.sequence_id = 100
        if sasl:
            self.stream.socket.sendall(wire.SASL_LOGIN)
            assert self.stream.take_sasl()[0] == 5
            self.stream.framed = True

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stream.socket.close()

    def exchange(self, message):
        self.stream.send(message)
        return self.stream.receive()

    def call(self, name, *args, **fields):
        self.sequence_id += 1
        answer = self.exchange(wire.call(name, getattr(t, f"T{name}Req")(*args, **fields), self.sequence_id))
        assert (answer.name, answer.sequence_id) == (name, self.sequence_id)
        return answer.payload

    def open(self, configuration=None, version=V10):
        response = self.call("OpenSession", version, "user", configuration=configuration)
        assert response.status.statusCode == 0, response.status
        return response.sessionHandle

    def execute(self, session, sql, **fields):
        return self.call("ExecuteStatement", session, sql, **fields)

    def start(self, session, sql, **fields):
        response = self.execute(session, sql, **{"runAsync": True, **fields})
        assert response.status.statusCode == 0, response.status
        return response.operationHandle

    def wait(self, operation):
        while (status := self.call("GetOperationStatus", operation)).operationState in UNFINISHED:
            pass
        return status

    def fetch(self, operation, log=False, count=1000, orientation=0):
        response = self.call("FetchResults", operation, orientation, count, int(log))
        assert response.status.statusCode == 0, response.status
        if response.results.columns is None:
            return [tuple(cell.stringVal.value for cell in row.colVals) for row in response.results.rows]
        return list(zip(*(column.stringVal.values for column in response.results.columns), strict=True))

    def log(self, operation):
        return [line for (line,) in self.fetch(operation, log=True)]

    def run(self, session, sql, **fields):
        """The rows of a statement whose columns are strings."""
        operation = self.start(session, sql, **fields)
        status = self.wait(operation)
        assert status.operationState == t.TOperationState.FINISHED_STATE, status
        # A server that compiles late knows only now whether there is a result.
        rows = self.fetch(operation) if operation.hasResultSet or status.hasResultSet else None
        assert self.call("CloseOperation", operation).status.statusCode == 0
        return rows
