"""The servers that `scripts/lab start` leaves running: at most one of each name."""

import json
from pathlib import Path

from . import process
from .server import Server


def find(name: str) -> Server | None:
    """The running server of this name, if any."""
    server = _recorded(name)
    return server if server and server.running else None


def start(name: str) -> Server:
    if server := find(name):
        return server
    stop(name)
    server = Server.start(name, detached=True)
    _record(name).write_text(json.dumps({"state": str(server.state), "port": server.port, "pid": server.pid}))
    return server


def stop(name: str) -> None:
    if server := _recorded(name):
        server.stop()
        _record(name).unlink()


def _record(name: str) -> Path:
    return process.RUN / f"{name}.json"


def _recorded(name: str) -> Server | None:
    if not _record(name).exists():
        return None
    record = json.loads(_record(name).read_text())
    return Server(name, Path(record["state"]), record["port"], record["pid"], {})
