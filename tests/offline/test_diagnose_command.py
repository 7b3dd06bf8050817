"""What `unskew diagnose` refuses before it connects, and how it ends when a scripted server fails it."""

import contextlib
import json
import os
import pty
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness.program import ENVIRONMENT, UNSKEW, run, wait_until
from harness.scripted import Fate, ScriptedServer, State

JOIN = "select o.id from orders o left join customers c on o.customer = c.id"
PROFILE = "VERSION 1;\n"


@pytest.fixture
def url(tmp_path, monkeypatch):
    """Of a port that refuses connections, in a folder of files that must stay as they are."""
    monkeypatch.chdir(tmp_path)
    files = {"job.sql": JOIN, "keys": PROFILE, "notes": "not a profile", "password": "secret"}
    for name, text in files.items():
        Path(name).write_text(text)
    os.symlink("job.sql", "link")
    os.link("job.sql", "twin")
    os.symlink("nowhere", "dangling")
    os.mkfifo("pipe")
    names = sorted(os.listdir())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"jdbc:hive2://127.0.0.1:{closed.getsockname()[1]}"
    assert {name: Path(name).read_text() for name in files} == files
    assert sorted(os.listdir()) == names


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        *(
            (["--max-null-share", share], "--max-null-share takes a share from 0 to 1")
            for share in ("20", "101%", "-0.1", "nan", "", "%", "0,2", "20%%", "0x0", "0.2\n")
        ),
        (["--min-match-rate", "1.5"], "--min-match-rate takes a share"),
        (["--sample", "0"], "allowed: a percentage"),
        (["--reducers", "-1"], "reducers cannot be"),
        (["--force", "salt"], "force cannot be"),
        (["--hot", "secret"], "hot cannot be read"),
        (["--profile", "missing"], "missing: No such file"),
        (["--profile", "notes"], "notes:1:1: "),
        (["--slice", "orders"], "--slice takes TABLE:CONDITION"),
        (["--password=secret"], "give a password with --password-file"),
        (["job.sql"], "one script"),
        (["--save", "notes"], "leaves any other file as it is: notes:1:1: "),
        (["--save", "job.sql"], "--save job.sql would overwrite the script"),
        (["--html", "link"], "--html link would overwrite the script"),
        (["--html", "twin"], "would overwrite the script"),
        (["--html", "password", "-w", "password"], "would overwrite the password file"),
        (["--html", "keys", "--profile", "keys"], "would overwrite the profile"),
        (["--html", "new", "--save", "./new"], "would overwrite the profile"),
        (["--html", "-"], "cannot write to standard output"),
        (["--html", ""], "not written: No such file"),
        (["--html", "missing/page"], "missing/page: error: not written: No such file"),
        (["--save", "notes/keys"], "not written: Not a directory"),
        (["--html", "dangling"], "left as it was: No such file"),
        (["--html", "."], "it is not a regular file"),
        (["--save", "pipe"], "it is not a regular file"),
    ],
)
def test_bad_input_is_named_before_the_server_is_tried(url, flags, words):
    done = run("diagnose", "--url", url, *flags, "job.sql")
    assert (done.returncode, done.stdout) == (2, "")
    (message,) = done.stderr.splitlines()
    assert words in message
    assert "secret" not in message


def test_a_script_on_standard_input_is_not_overwritten(url):
    with open("job.sql") as script:
        command = [UNSKEW, "diagnose", "--url", url, "--html", "job.sql"]
        done = subprocess.run(command, stdin=script, capture_output=True, text=True, env=ENVIRONMENT)
    assert (done.returncode, done.stderr) == (2, "unskew: --html job.sql would overwrite the script\n")


def test_good_input_gets_as_far_as_the_server_and_writes_nothing_without_one(url):
    gates = ["--max-null-share", "100%", "--min-match-rate", ".5"]
    files = ["--profile", "keys", "--save", "keys", "--html", "page"]
    done = run("diagnose", "--url", f"{url}/db;password=secret", *gates, *files, "--sample", "0.5", "job.sql")
    assert done.returncode == 2
    assert "Connection refused" in done.stderr
    assert "secret" not in done.stderr


@pytest.fixture
def server():
    """Each probe meets the fate in `probe`, and at first never ends."""
    with ScriptedServer() as server:
        server.probe = Fate(state=State.RUNNING_STATE)
        server.fate_of = lambda sql: Fate(**vars(server.probe)) if "GROUP BY" in sql else Fate(rows=())
        server.command = ["diagnose", "--url", f"jdbc:hive2://127.0.0.1:{server.port}"]
        yield server


def probes(server):
    return [sql for sql in server.statements if "GROUP BY" in sql]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_probe_and_leaves_a_page_that_says_so(server, tmp_path, stop):
    (tmp_path / "job.sql").write_text(f"{JOIN};\n{JOIN}")
    command = [UNSKEW, *server.command, "--html", "page", "--save", "keys", "job.sql"]
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT) as process:
        try:
            wait_until(lambda: probes(server), "the probe")
        finally:
            process.send_signal(stop)
    assert (process.returncode, len(probes(server))) == (2, 1)
    assert [call.name for call in server.calls[-3:]] == ["CancelOperation", "CloseOperation", "CloseSession"]
    assert "stopped early:</b> job.sql:1: interrupted" in (tmp_path / "page").read_text()
    assert not (tmp_path / "keys").exists()


def test_a_probe_past_the_timeout_is_cancelled_and_the_next_is_tried(server):
    done = run(*server.command, "--timeout", "1", "--json", stdin=f"{JOIN} join items i on o.id = i.id")
    assert done.returncode == 2
    for join in json.loads(done.stdout)["joins"]:
        assert join["problem"].startswith("its probe failed: it was cancelled after 1 s; try --sample")
        assert (join["failed"], list(join["left"])) == (True, ["name"])
    assert [call.name for call in server.calls].count("CancelOperation") == 2


@pytest.mark.parametrize(("no_color", "has_color"), [("", True), ("1", False)])
def test_a_terminal_gets_one_line_of_progress_that_is_wiped(server, no_color, has_color):
    server.probe = Fate(state=State.ERROR_STATE, message="a task\x1b[2J failed")
    screen, terminal = pty.openpty()
    environment = {**ENVIRONMENT, "TERM": "xterm", "COLUMNS": "50", "NO_COLOR": no_color}
    shown = b""
    with subprocess.Popen(
        [UNSKEW, *server.command], stdin=subprocess.PIPE, stdout=terminal, stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        process.stdin.write(JOIN.encode())
        process.stdin.close()
        with open(screen, "rb", buffering=0) as stream, contextlib.suppress(OSError):
            while more := stream.read(4096):
                shown += more
    *progress, report = shown.decode().split("\r\x1b[K")
    assert process.returncode == 2
    assert any("0/1, 0 s: measuring the join" in line for line in progress)
    assert all(len(re.sub(r"\x1b\[\d*m", "", line)) < 50 and "\n" not in line for line in progress)
    assert "1 join, 1 not measured" in report.splitlines()[0]
    assert ("\x1b" in report, "\x1b[2J" in report) == (has_color, False)


def test_a_connection_that_breaks_at_a_probe_ends_the_run_with_one_error(server):
    server.hangs_up_on = lambda call: "GROUP BY" in getattr(call.payload, "statement", "")
    done = run(*server.command, stdin=f"{JOIN} join items i on o.id = i.id;\n{JOIN}")
    assert (done.returncode, done.stdout.split("\n")[0]) == (2, "<stdin>:1: 2 joins, 2 not measured")
    assert done.stderr.count("the server closed the connection") == 1
    assert "<stdin>:2" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("sql", "flags", "status", "words"),
    [
        ("select 1", [], 0, "warning: the script has no join"),
        ("select 1", ["--max-null-share", "0"], 2, "no gate was checked"),
        ("select 1 from a cross join b", [], 0, "1 join, 1 not measured"),
        ("select 1 from a cross join b", ["--min-match-rate", "1"], 2, "is not checked on JOIN b"),
        ("select 1 from a cross join b", ["--min-match-rate", "1", "--exempt", "a"], 2, "is not checked"),
        ("select 1 from a cross join b", ["--min-match-rate", "1", "--exempt", "B"], 0, "1 not measured"),
        ("select from a join b", ["--max-null-share", "1"], 2, "is not checked on the statement"),
    ],
)
def test_a_gate_passes_nothing_that_it_did_not_check(server, sql, flags, status, words):
    done = run(*server.command, *flags, stdin=sql)
    assert done.returncode == status
    assert words in done.stdout + done.stderr


def test_only_queries_and_session_settings_are_sent(server):
    server.probe = Fate(rows=())
    script = f"use dw; drop table t; create table t as {JOIN}; insert overwrite table t {JOIN}"
    assert run(*server.command, stdin=script).returncode == 0
    assert len(probes(server)) == 2
    assert {sql.split()[0] for sql in server.executed} == {"use", "SET", "SELECT"}
    assert not any("=" in sql for sql in server.statements if sql.startswith("SET"))


def test_an_empty_file_can_take_the_profile(server, tmp_path):
    server.probe = Fate(rows=())
    (tmp_path / "keys").touch(0o640)
    assert run(*server.command, "--save", tmp_path / "keys", stdin=JOIN).returncode == 0
    assert "VERSION 1;" in (tmp_path / "keys").read_text()
    assert (tmp_path / "keys").stat().st_mode & 0o777 == 0o640
