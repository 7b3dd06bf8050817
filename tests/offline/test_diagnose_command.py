"""What `unskew diagnose` refuses before it connects, and the rule flags that it shares with rewrite."""

import os
import socket
import subprocess
from pathlib import Path

import pytest

from harness.program import ENVIRONMENT, UNSKEW, rewrite, run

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


def test_rewrite_has_no_server_whose_advice_it_could_overrule():
    done = run("rewrite", "--force", "all", stdin=JOIN)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--force" in done.stderr


def test_json_holds_no_control_character():
    sql = "select '\x1f\x7f\x9b订单'"
    assert run("rewrite", "--json", stdin=sql).stdout.rstrip("\n").isprintable()
    assert rewrite(sql)["sql"] == sql


@pytest.mark.parametrize(
    ("charset", "shown"),
    [("UTF-8", "订单é"), ("ASCII", "订单é"), ("GBK", "订单é"), ("ISO-8859-1", r"\u8ba2\u5355é")],
)
def test_messages_are_in_the_locales_encoding_and_hide_nothing(tmp_path, charset, shown):
    command = [UNSKEW, "diagnose", "订单é\u202e\x9b.sql"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, env={**ENVIRONMENT, "CHARSET": charset})
    assert done.stderr.decode(charset.replace("ASCII", "UTF-8")).startswith(rf"{shown}\u202e\xc2\x9b.sql: ")
