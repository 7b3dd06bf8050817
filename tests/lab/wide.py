"""The wide case: a 220-column dimension of customers, built from ten tables.

Four tables come through GROUP BY or rank subqueries. crcd, ccd and dmb are a chain, with other joins
between its links, and few rows of cd find a crcd row. All ten tables use the same column names.
"""

import re
from collections.abc import Callable

from .server import Server
from .tables import Row, Table, load

ROWS = 8_000

DAY = "2024-01-31"
_TEXTS = ["name", "code", "status", "kind", "origin", "region", "city", "channel", "agent", "remark"]
_TEXTS += ["created_at", "updated_at"]
_NUMBERS = ["grade", "score", "amount", "balance", "quantity", "visits", "age", "revision", "weight"]

# By alias, in the order of the query.
_JOINS = {
    "cd": "FROM cd",
    "addr": "LEFT JOIN address addr ON cd.id = addr.cd_id AND addr.dt = '${hivevar:day}'",
    "ord": f"""LEFT JOIN (
    -- 订单汇总
    SELECT cd_id, count(*) AS id,
           {", ".join(f"max({name}) AS {name}" for name in _TEXTS)},
           {", ".join(f"sum({name}) AS {name}" for name in _NUMBERS)}
    FROM orders
    WHERE dt = '${{hivevar:day}}'
    GROUP BY cd_id
) ord ON cd.id = ord.cd_id""",
    "con": """LEFT JOIN (
    SELECT * FROM (
        SELECT c.*, rank() OVER (PARTITION BY cd_id ORDER BY id DESC) AS rk FROM contact c
    ) t WHERE rk = 1
) con ON cd.id = con.cd_id""",
    "crcd": "LEFT JOIN crcd ON cd.crcd_id = crcd.id AND crcd.dt = '${hivevar:day}'",
    "dm": "LEFT JOIN dm ON dm_id = dm.id",
    "ccd": """LEFT OUTER JOIN (
    -- Only the latest version of each contract.
    SELECT * FROM (
        SELECT ccd.*, rank() OVER (PARTITION BY contract_no, zone ORDER BY id DESC) AS rk FROM ccd
    ) t WHERE t.rk = 1
) ccd ON crcd.contract_no = ccd.contract_no AND crcd.zone = ccd.zone""",
    "dmb": "LEFT JOIN dmb ON ccd.dmb_id = dmb.id AND dmb.status <> 'deleted'",
    "lg": f"""LEFT JOIN (
    SELECT cd_id, min(id) AS id,
           {", ".join(f"min({name}) AS {name}" for name in _TEXTS + _NUMBERS)}
    FROM login
    GROUP BY cd_id
) lg ON cd.id = lg.cd_id""",
    "credit": "LEFT JOIN credit ON cd.id = credit.cd_id",
}
_WHERE = "WHERE cd.dt = '${hivevar:day}'"


def _items(alias: str) -> list[str]:
    """22 columns of one table. The driving table's go without AS, so Hive labels them `cd.name`."""
    if alias == "cd":
        return [f"cd.{name}" for name in ("id", *_TEXTS, *_NUMBERS)]
    values = {name: f"{alias}.{name}" for name in ("id", *_TEXTS, *_NUMBERS)} | {
        "status": f"CASE WHEN {alias}.id IS NULL THEN '无' ELSE {alias}.status END",
        "created_at": f"substr({alias}.created_at, 1, 12)",
        "amount": f"nvl({alias}.amount, 0)",
    }
    return [f"{value} AS {alias}_{name}" for name, value in values.items()]


_SELECT = "SELECT\n    " + ",\n    ".join(item for alias in _JOINS for item in _items(alias))

QUERY = "\n".join([_SELECT, *_JOINS.values(), _WHERE])


def _by_hand() -> str:
    """The chain is joined first, in a derived table, and the joins on cd.id come together."""
    columns = [
        f"{alias}.{name} AS {alias}_{name}"
        for alias in ("crcd", "ccd", "dmb")
        for name in ("id", *_TEXTS, *_NUMBERS)
    ]
    chain = f"""LEFT JOIN (
SELECT {", ".join(columns)}
FROM crcd
{_JOINS["ccd"]}
{_JOINS["dmb"]}
WHERE crcd.dt = '${{hivevar:day}}'
) chain ON cd.crcd_id = chain.crcd_id"""
    select = re.sub(r"\b(crcd|ccd|dmb)\.", r"chain.\1_", _SELECT)
    others = (_JOINS[alias] for alias in ("cd", "addr", "ord", "con", "lg", "credit", "dm"))
    return "\n".join([select, *others, chain, _WHERE])


BY_HAND = _by_hand()

# Both need this in their session.
SET_DAY = f"set hivevar:day={DAY}"


def load_tables(
    server: Server, rows: int = ROWS, *, matches: tuple[int, int] = (3, 100), database: str = "default"
) -> None:
    """cd has `rows` rows. With the default `matches`, 3 of each 100 find a crcd row."""
    found, among = matches

    def table(name: str, key_columns: str, count: int, keys: Callable[[int], Row]) -> Table:
        return _table(name, key_columns, count, keys, f"{rows} {matches}")

    def owner(i: int) -> int:
        return (i - 1) % rows + 1

    def crcd_id(i: int) -> int:
        return i if (i - 1) % among < found else rows + i

    tables = [
        table("cd", "crcd_id bigint, dm_id bigint", rows, lambda i: (crcd_id(i), rows + 1 - i)),
        table("address", "cd_id bigint", rows * 9 // 10, lambda i: (i,)),
        table("orders", "cd_id bigint", rows * 2, lambda i: (owner(i),)),
        table("contact", "cd_id bigint", rows * 3 // 2, lambda i: (owner(i),)),
        table("crcd", "contract_no string, zone int", rows, lambda i: (f"C{i}", i % 7)),
        table("dm", "parent_id bigint", rows, lambda i: (i // 10,)),
        table(
            "ccd",
            "contract_no string, zone int, dmb_id bigint",
            rows * 3 // 2,
            lambda i: (f"C{owner(i)}", owner(i) % 7, rows + 1 - owner(i)),
        ),
        table("dmb", "parent_id bigint", rows, lambda i: (i // 10,)),
        table("login", "cd_id bigint", rows * 2, lambda i: (owner(i),)),
        table("credit", "cd_id bigint", rows * 4 // 5, lambda i: (i,)),
    ]
    load(server, database, tables)


def _table(name: str, key_columns: str, count: int, keys: Callable[[int], Row], variant: str) -> Table:
    """Each value tells its table, column and row, so that a column taken from the wrong place shows."""

    def row(i: int) -> Row:
        texts = (f"{name}.{column[:3]}{i}" for column in _TEXTS)
        numbers = ((sum(name.encode()) * 10 + n) * 100_000 + i for n in range(len(_NUMBERS)))
        return i, *keys(i), *texts, *numbers, DAY

    attributes = [f"{column} string" for column in _TEXTS] + [f"{column} bigint" for column in _NUMBERS]
    return Table(name, ", ".join(["id bigint", key_columns, *attributes, "dt string"]), count, row, variant)
