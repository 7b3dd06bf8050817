"""Reducer loads from Spark's event log, where each task reports the records it read from each exchange."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..loads import Join, Side
from . import Event

_SHUFFLE_JOINS = ("SortMergeJoin", "ShuffledHashJoin")
_SCAN = re.compile(r"Scan \w+ (?:\w+\.)*(\w+)")
_PARTITIONS = re.compile(r"Exchange hashpartitioning\(.*, (\d+)\), ")

_Reads = dict[int, dict[int, int]]  # for each exchange's metric, the records read by partition


def read_joins(events: Iterable[Event]) -> list[Join]:
    plans: dict[int, Event] = {}
    reads: _Reads = defaultdict(dict)
    for event in events:
        if "sparkPlanInfo" in event:
            plans[event["executionId"]] = event["sparkPlanInfo"]
        elif event["Event"] == "SparkListenerTaskEnd" and event["Task End Reason"]["Reason"] == "Success":
            task = event["Task Info"]
            for metric in task["Accumulables"]:
                # Assigned, not added: ORDER BY runs each partition twice, first to sample it.
                if metric.get("Name") == "records read":
                    reads[metric["ID"]][task["Partition ID"]] = int(metric["Update"])

    joins = []
    for plan in plans.values():
        for node in _bottom_up(plan):
            if node["nodeName"].startswith(_SHUFFLE_JOINS):
                sides = [
                    _side(exchange, reads) for child in node["children"] if (exchange := _exchange(child))
                ]
                if any(side.total for side in sides):
                    joins.append(Join(node["simpleString"], sides))
    return joins


def _bottom_up(node: Event) -> Iterator[Event]:
    for child in node["children"]:
        yield from _bottom_up(child)
    yield node


def _exchange(node: Event) -> Event | None:
    """The shuffle that feeds a side. There is none if an earlier join left its rows in place."""
    while node["nodeName"] != "Exchange":
        if len(node["children"]) != 1:
            return None
        node = node["children"][0]
    return node


def _side(exchange: Event, reads: _Reads) -> Side:
    read = next(
        reads[each["accumulatorId"]] for each in exchange["metrics"] if each["name"] == "records read"
    )
    partitions = _PARTITIONS.match(exchange["simpleString"])
    tables = frozenset(scan[1] for node in _bottom_up(exchange) if (scan := _SCAN.match(node["nodeName"])))
    rows = [read.get(partition, 0) for partition in range(int(partitions[1]) if partitions else 1)]
    return Side(exchange["simpleString"], tables, rows)
