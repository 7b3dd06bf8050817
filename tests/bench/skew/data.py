"""The workloads' tables. Each function fills a database, whose large tables have `rows` rows."""

from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate

import lab
from lab.tables import Row, Table, load

ZIPF_EXPONENT = 1.5
PLACEHOLDERS = ("", "", "", "", "unknown", "unknown", "-1")
# Above 2^62, doubles are 1,024 apart.
LONG_ID = 2**62 + 2**20

_DIMENSION = "id bigint, name string"
_CD = "id bigint, crcd_id bigint, name string"
_CRCD = "id bigint, db_id bigint, name string"


def three_table(server: lab.Server, database: str, rows: int) -> None:
    lab.cases.load_three_table(server, rows, database=database)


def steps(server: lab.Server, database: str, rows: int) -> None:
    lab.cases.load_three_table(server, rows, step=1000, database=database)


def null_keys(server: lab.Server, database: str, rows: int) -> None:
    lab.cases.load_null_keys(server, rows, database=database)


def wide(server: lab.Server, database: str, rows: int) -> None:
    lab.wide.load_tables(server, rows, matches=(7, 1000), database=database)


def chain(server: lab.Server, database: str, rows: int) -> None:
    tables = [
        _rarely_matching_cd(rows),
        _link("crcd", "ccd", rows),
        _link("ccd", "db", rows),
        _dimension("db", rows),
    ]
    load(server, database, tables)


def default_key(server: lab.Server, database: str, rows: int) -> None:
    """db has a row 0."""
    db = _table("db", _DIMENSION, rows + 1, lambda i: (i - 1, f"db{i - 1}"))
    load(server, database, [_rarely_matching_cd(rows), _link("crcd", "db", rows), db])


def placeholders(server: lab.Server, database: str, rows: int) -> None:
    """7 of each 10 orders have a placeholder for a code. Only 'unknown' finds a customer."""

    def order(i: int) -> Row:
        return i, PLACEHOLDERS[i % 10] if i % 10 < len(PLACEHOLDERS) else f"C{i}"

    def customer(i: int) -> Row:
        return "unknown" if i == 1 else f"C{i}", f"customer{i}"

    tables = [
        _table("orders", "id bigint, code string", rows, order),
        _table("customers", "code string, name string", rows, customer),
    ]
    load(server, database, tables)


def zipf(server: lab.Server, database: str, rows: int) -> None:
    customers = rows // 10
    weights = list(accumulate(rank**-ZIPF_EXPONENT for rank in range(1, customers + 1)))

    def order(i: int) -> Row:
        # Steps of the golden ratio cover the interval evenly, and mix the customers through the file.
        return i, bisect_left(weights, i * 0.6180339887498949 % 1 * weights[-1]) + 1

    tables = [
        _table("orders", "id bigint, customer_id bigint", rows, order),
        _dimension("customers", customers),
    ]
    load(server, database, tables)


def guests(server: lab.Server, database: str, rows: int) -> None:
    """Every order has a text of its own for a key, and 8 in 10 of those are not numbers."""

    def order(i: int) -> Row:
        return i, f"guest-{i}" if i % 10 < 8 else str(i)

    tables = [_table("orders", "id bigint, customer string", rows, order), _dimension("customers", rows)]
    load(server, database, tables)


def long_ids(server: lab.Server, database: str, rows: int) -> None:
    """7 of each 10 orders name one of 500 ids that are the same double. One of those is a customer's."""

    def order(i: int) -> Row:
        return i, str(LONG_ID + (i // 10 % 500 if i % 10 < 7 else (i - 1) * 4096))

    def customer(i: int) -> Row:
        return LONG_ID + (i - 1) * 4096, f"customer{i}"

    tables = [
        _table("orders", "id bigint, customer string", rows, order),
        _table("customers", _DIMENSION, rows, customer),
    ]
    load(server, database, tables)


def all_match(server: lab.Server, database: str, rows: int) -> None:
    load(server, database, [_link("cd", "crcd", rows), _link("crcd", "db", rows), _dimension("db", rows)])


def tiny_driver(server: lab.Server, database: str, rows: int) -> None:
    cd = _table("cd", _CD, rows // 1000, lambda i: (i, i * 997, f"cd{i}"))
    load(server, database, [cd, _link("crcd", "db", rows), _dimension("db", rows)])


def duplicates(server: lab.Server, database: str, rows: int) -> None:
    """The last fifth of crcd and of db have each key 100 times. cd reaches only the rest."""
    reached = rows * 4 // 5

    def key(i: int) -> int:
        return i if i <= reached else -1 - (i - reached - 1) // 100

    tables = [
        _table("cd", _CD, rows, lambda i: (i, (i - 1) % reached + 1, f"cd{i}")),
        _table("crcd", _CRCD, rows, lambda i: (i, key(i), f"crcd{i}")),
        _table("db", _DIMENSION, rows, lambda i: (key(i), f"db{i}")),
    ]
    load(server, database, tables)


def _rarely_matching_cd(rows: int) -> Table:
    return _table("cd", _CD, rows, lambda i: (i, i if (i - 1) % 1000 < 7 else rows + i, f"cd{i}"))


def _link(name: str, target: str, rows: int) -> Table:
    """Each row finds one row of `target`."""
    return _table(
        name, f"id bigint, {target}_id bigint, name string", rows, lambda i: (i, rows + 1 - i, f"{name}{i}")
    )


def _dimension(name: str, rows: int) -> Table:
    return _table(name, _DIMENSION, rows, lambda i: (i, f"{name}{i}"))


def _table(name: str, columns: str, count: int, row: Callable[[int], Row]) -> Table:
    """Tables of one name and size differ by the function that makes their rows."""
    return Table(name, columns, count, row, row.__qualname__)
