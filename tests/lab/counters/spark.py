"""Loads and times from Spark's event log, where each task reports the records it read from each exchange."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..loads import Join, Measurement, Side, Task
from . import Event

_SHUFFLE_JOINS = ("SortMergeJoin", "ShuffledHashJoin")
_SCAN = re.compile(r"Scan \w+ (?:\w+\.)*(\w+)")
_PARTITIONS = re.compile(r"Exchange hashpartitioning\(.*, (\d+)\), ")

# For each exchange's metric, the records read by partition. An adaptive plan numbers its partitions afresh
# after it has split them, so each is one task.
_Reads = dict[int, dict[int, int]]


def read(events: Iterable[Event]) -> Measurement:
    plans: dict[int, Event] = {}
    reads: _Reads = defaultdict(dict)
    ended = []
    for event in events:
        if "sparkPlanInfo" in event:
            plans[event["executionId"]] = event["sparkPlanInfo"]
        elif event["Event"] == "SparkListenerTaskEnd" and event["Task End Reason"]["Reason"] == "Success":
            ended.append(event)
            task = event["Task Info"]
            for metric in task["Accumulables"]:
                # Assigned, not added: ORDER BY runs each partition twice, first to sample it.
                if metric.get("Name") == "records read":
                    reads[metric["ID"]][task["Partition ID"]] = int(metric["Update"])

    joins = []
    joined: set[int] = set()  # the metrics of the exchanges that feed joins
    for plan in plans.values():
        for node in _bottom_up(plan):
            if node["nodeName"].startswith(_SHUFFLE_JOINS):
                exchanges = [exchange for child in node["children"] if (exchange := _exchange(child))]
                joined.update(map(_metric, exchanges))
                tasks = max((max(reads[_metric(each)], default=-1) + 1 for each in exchanges), default=0)
                sides = [_side(exchange, reads, tasks) for exchange in exchanges]
                if any(side.total for side in sides):
                    joins.append(Join(node["simpleString"], sides))
    return Measurement(joins, [_task(event, joined) for event in ended])


def _task(event: Event, joined: set[int]) -> Task:
    info, metrics = event["Task Info"], event["Task Metrics"]
    return Task(
        f"stage {event['Stage ID']}",
        any(metric["ID"] in joined for metric in info["Accumulables"]),
        (info["Finish Time"] - info["Launch Time"]) / 1e3,
        (metrics["Executor Deserialize CPU Time"] + metrics["Executor CPU Time"]) / 1e9,
    )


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


def _metric(exchange: Event) -> int:
    return next(int(each["accumulatorId"]) for each in exchange["metrics"] if each["name"] == "records read")


def _side(exchange: Event, reads: _Reads, tasks: int) -> Side:
    partitions = _PARTITIONS.match(exchange["simpleString"])
    tables = frozenset(scan[1] for node in _bottom_up(exchange) if (scan := _SCAN.match(node["nodeName"])))
    count = max(tasks, int(partitions[1]) if partitions else 1)
    rows = [reads[_metric(exchange)].get(partition, 0) for partition in range(count)]
    return Side(exchange["simpleString"], tables, rows)
