"""The labels of result columns, before and after `reorder` moves a table into a derived one."""

from collections.abc import Iterator
from contextlib import closing

from pyhive.exc import OperationalError  # type: ignore[import-untyped, unused-ignore]

from .. import cases
from ..server import Server
from . import refusal

_ORIGINAL = "cd left join crcd on cd.crcd_id = crcd.id left join db on crcd.db_id = db.id"
_REORDERED = (
    "cd left join (select crcd.id AS crcd__id, db.id AS db__id from crcd left join db on crcd.db_id = db.id)"
    " unskew_1 on cd.crcd_id = unskew_1.crcd__id"
)
_SELECT_LISTS = [
    ("cd.crcd_id, db.id", _ORIGINAL),
    ("cd.crcd_id, unskew_1.db__id AS `db.id`", _REORDERED),
    ("cd.crcd_id, unskew_1.db__id AS id", _REORDERED),
    ("cd.id, db.id", _ORIGINAL),
    ("cd.id, unskew_1.db__id AS `db.id`", _REORDERED),
    ("cd.id, unskew_1.db__id AS id", _REORDERED),
]
_HIVE_SETTINGS = [
    {"hive.cbo.enable": cbo, "hive.resultset.use.unique.column.names": unique}
    for unique in ("true", "false")
    for cbo in ("true", "false")
]


def report(server: Server) -> Iterator[str]:
    cases.load_three_table(server, 10)
    for settings in [{}] if server.engine.is_spark else _HIVE_SETTINGS:
        yield "\n## labels " + " ".join(f"{name}={value}" for name, value in settings.items())
        for columns, tables in _SELECT_LISTS:
            query = f"select {columns} from {tables}"
            yield f"{'SELECT ' + columns:<48}{_labels(server, settings, query, create=False)}"
            yield f"{'CTAS   ' + columns:<48}{_labels(server, settings, query, create=True)}"


def _labels(server: Server, settings: dict[str, str], query: str, create: bool) -> str:
    one_reducer = server.engine.session_settings(1)
    with closing(server.connect(configuration=one_reducer | settings)) as session:
        cursor = session.cursor()
        try:
            if not create:
                cursor.execute(query)
                return ", ".join(column[0] for column in cursor.description)
            cursor.execute("drop table if exists labels")
            cursor.execute(f"create table labels as {query}")
            cursor.execute("describe labels")
            return ", ".join(row[0] for row in cursor.fetchall())
        except OperationalError as error:
            return refusal(error)
