"""The benchmark's queries, each with the best rewrite that we could write by hand."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import lab

from . import data


class Help(Enum):
    """What unskew is given beside the statement."""

    NOTHING = "nothing"
    STATISTICS = "statistics"
    PROFILE = "a profile"


@dataclass(frozen=True)
class Workload:
    name: str
    load: Callable[[lab.Server, str, int], None]
    sql: str
    by_hand: str | None  # None if the query is best as written
    help: Help = Help.NOTHING
    is_skewed: bool = True
    even_on: tuple[str, ...] = ()  # the servers that cure it by themselves
    finding: str | None = None  # that diagnose must report, where a cure would change the answer
    hivevars: tuple[tuple[str, str], ...] = ()
    reducers: int = 8

    @property
    def database(self) -> str:
        """Workloads share their tables, unless only one is to have statistics."""
        return f"bench_{self.load.__name__}" + ("_analyzed" if self.help is Help.STATISTICS else "")


def _salt(column: str) -> str:
    return f"hash(crc32(cast({column} as string)))"


def _scattered(hot: str, column: str) -> str:
    return f"if({hot}, pmod({_salt(column)}, 256), 0)"


def _copied(table: str, hot: str) -> str:
    """The table with a column `salt`, and a copy of each hot row for each salt."""
    return f"""(
    select t.*, s.salt from {table} t
    lateral view posexplode(split(space(if({hot}, 255, 0)), ' ')) s as salt, blank)"""


_THREE_TABLE_BY_HAND = """\
select cd.crcd_id, x.id
from cd
left join (select crcd.id as crcd_id, db.id from crcd left join db on crcd.db_id = db.id) x
  on cd.crcd_id = x.crcd_id"""

_TWO_JOINS = """\
select cd.id, cd.name, db.name as db_name
from cd
left join crcd on cd.crcd_id = crcd.id
{last}"""

_CHAIN = _TWO_JOINS.format(last="left join ccd on crcd.ccd_id = ccd.id\nleft join db on ccd.db_id = db.id")
_CHAIN_BY_HAND = """\
select cd.id, cd.name, x.db_name
from cd
left join (
    select crcd.id, db.name as db_name
    from crcd left join ccd on crcd.ccd_id = ccd.id left join db on ccd.db_id = db.id
) x on cd.crcd_id = x.id"""

_LEFT_JOINS = _TWO_JOINS.format(last="left join db on crcd.db_id = db.id")
_STORED_LEFT = "select b.id, a.id as a_id from b left join a on {second_key}b.k = a.k"
_ORDERS = "select o.id, c.name from orders o "
_MISMATCH = _ORDERS + "left join customers c on o.customer = c.id"
_IS_PLACEHOLDER = "in ('', 'unknown', '-1')"

WIDE = Workload(
    "wide", data.wide, lab.wide.QUERY, lab.wide.BY_HAND, hivevars=(("day", lab.wide.DAY),), reducers=64
)

WORKLOADS = (
    Workload("made-nulls", data.three_table, lab.cases.THREE_TABLE, _THREE_TABLE_BY_HAND),
    Workload(
        "stored-nulls-left",
        data.null_keys,
        _STORED_LEFT.format(second_key=""),
        _STORED_LEFT.format(second_key=f"if(b.k is null, {_salt('b.id')}, 0) = hash(a.k) % 1 and "),
        Help.STATISTICS,
    ),
    Workload(
        "stored-nulls-right",
        data.null_keys,
        lab.cases.NULL_KEYS,
        lab.cases.NULL_KEYS + " and b.k is not null",
        Help.STATISTICS,
        even_on=("hive4",),
    ),
    Workload(
        "full-join",
        data.three_table,
        _TWO_JOINS.format(last="full join db on crcd.db_id = db.id"),
        _TWO_JOINS.format(
            last=f"full join db on if(crcd.db_id is null, {_salt('cd.id')}, 0) = hash(db.id) % 1"
            " and crcd.db_id = db.id"
        ),
    ),
    Workload("chain", data.chain, _CHAIN, _CHAIN_BY_HAND),
    Workload("steps-of-1000", data.steps, lab.cases.THREE_TABLE, _THREE_TABLE_BY_HAND),
    Workload(
        "default-key",
        data.default_key,
        _TWO_JOINS.format(last="left join db on coalesce(crcd.db_id, 0) = db.id"),
        _TWO_JOINS.format(
            last=f"left join {_copied('db', 't.id = 0')} db\n"
            f"on {_scattered('coalesce(crcd.db_id, 0) = 0', 'cd.id')} = db.salt"
            " and coalesce(crcd.db_id, 0) = db.id"
        ),
    ),
    Workload(
        "placeholders",
        data.placeholders,
        _ORDERS + "left join customers c on o.code = c.code",
        _ORDERS + f"left join {_copied('customers', f't.code {_IS_PLACEHOLDER}')} c\n"
        f"on {_scattered(f'o.code {_IS_PLACEHOLDER}', 'o.id')} = c.salt and o.code = c.code",
        Help.PROFILE,
    ),
    # An inner join, the only kind on which hive.optimize.skewjoin acts.
    Workload(
        "zipf",
        data.zipf,
        _ORDERS + "join customers c on o.customer_id = c.id",
        _ORDERS + f"join {_copied('customers', 't.id <= 20')} c\n"
        f"on {_scattered('o.customer_id <= 20', 'o.id')} = c.salt and o.customer_id = c.id",
        Help.PROFILE,
    ),
    Workload(
        "casts-to-null",
        data.guests,
        _MISMATCH,
        _ORDERS + "left join customers c\n"
        f"on if(cast(o.customer as double) is null, {_salt('o.id')}, 0) = hash(c.id) % 1"
        " and o.customer = c.id",
        Help.PROFILE,
    ),
    Workload(
        "loses-digits",
        data.long_ids,
        _MISMATCH,
        _ORDERS + "left join customers c on cast(o.customer as bigint) = c.id",
        finding="loses-digits",
    ),
    Workload(
        "even-join",
        data.all_match,
        "select cd.id, crcd.name from cd join crcd on cd.crcd_id = crcd.id",
        None,
        is_skewed=False,
    ),
    Workload("all-match", data.all_match, _LEFT_JOINS, None, is_skewed=False),
    Workload("tiny-driver", data.tiny_driver, _LEFT_JOINS, None, Help.STATISTICS, is_skewed=False),
    Workload("duplicate-keys", data.duplicates, _LEFT_JOINS, None, Help.STATISTICS, is_skewed=False),
    WIDE,
)
