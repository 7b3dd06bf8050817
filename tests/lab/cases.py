"""Tables for skewed joins. Their text files are generated once."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from . import cache
from .server import Server

Row = tuple[int | str | None, ...]

THREE_TABLE = """\
select cd.crcd_id, db.id
from cd
left join crcd on cd.crcd_id = crcd.id
left join db on crcd.db_id = db.id"""

NULL_KEYS = "select a.id, b.id as b_id from a left join b on a.k = b.k"


def load_three_table(
    server: Server, rows: int = 1_000_000, *, step: int = 1, database: str = "default"
) -> None:
    """Make cd, crcd and db, in which 7 of each 1,000 cd rows find a crcd row. Ids are multiples of `step`."""

    def crcd_id(i: int) -> int:
        return i if (i - 1) % 1000 < 7 else rows + i

    ids = range(1, rows + 1)
    cd = _text_files(f"cd-{rows}x{step}", ((i * step, crcd_id(i) * step, f"cd{i}") for i in ids))
    crcd = _text_files(f"crcd-{rows}x{step}", ((i * step, (rows + 1 - i) * step, f"crcd{i}") for i in ids))
    db = _text_files(f"db-{rows}x{step}", ((i * step, f"db{i}") for i in ids))
    server.execute(
        *_use(database),
        *_table(server, database, "cd", "id bigint, crcd_id bigint, name string", cd),
        *_table(server, database, "crcd", "id bigint, db_id bigint, name string", crcd),
        *_table(server, database, "db", "id bigint, name string", db),
    )


def load_null_keys(server: Server, rows: int = 1_000_000, *, database: str = "default") -> None:
    """Make a(id, k) with unique keys, and b(id, k) in which 9 of each 10 keys are NULL."""
    ids = range(1, rows + 1)
    a = _text_files(f"a-{rows}", ((i, i) for i in ids))
    b = _text_files(f"b-{rows}", ((i, None if i % 10 else i // 10) for i in ids))
    server.execute(
        *_use(database),
        *_table(server, database, "a", "id bigint, k bigint", a),
        *_table(server, database, "b", "id bigint, k bigint", b),
    )


def _text_files(name: str, rows: Iterable[Row]) -> Path:
    """A cached folder with `rows` in Hive's text format. They are read only if it is missing."""

    def fill(folder: Path) -> None:
        with open(folder / "rows.txt", "w") as file:
            for row in rows:
                file.write("\x01".join("\\N" if value is None else str(value) for value in row) + "\n")

    return cache.entry(f"data/{name}-{cache.digest(Path(__file__))}", fill)


def _table(server: Server, database: str, name: str, columns: str, files: Path) -> list[str]:
    """The statements that define a table on a copy of `files`, so that writes to it spare the cache."""
    folder = server.state / "tables" / database / name
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(files, folder)
    # SQL-standard authorization checks these modes against the session's user. The state folder is private.
    for path in (folder, *folder.iterdir()):
        path.chmod(0o777)
    return [
        f"drop table if exists {name}",
        f"create external table {name} ({columns}) stored as textfile location 'file://{folder}'",
    ]


def _use(database: str) -> list[str]:
    return [] if database == "default" else [f"create database if not exists {database}", f"use {database}"]
