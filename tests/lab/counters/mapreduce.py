"""Reducer loads from the records that CountingCollector writes, one for each map task."""

from collections import defaultdict
from collections.abc import Iterable

from ..loads import Join, Side
from . import Event


def read_joins(events: Iterable[Event]) -> list[Join]:
    jobs: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        jobs[event["job"]].append(event)

    joins = []
    written: dict[str, frozenset[str]] = {}  # the tables behind each earlier job's output folder
    for job, tasks in jobs.items():
        plan = tasks[0]
        tables: dict[str, frozenset[str]] = defaultdict(frozenset)
        for source in plan["inputs"]:
            tables[source["tag"]] |= _tables(source, written)
        written.update(dict.fromkeys(plan["outputs"], frozenset().union(*tables.values())))
        if plan["join"]:
            joins.append(
                Join(job, [Side(f"tag {tag}", tables[tag], _rows(tasks, tag)) for tag in sorted(tables)])
            )
    return joins


def _tables(source: Event, written: dict[str, frozenset[str]]) -> frozenset[str]:
    if source["alias"]:
        return frozenset([source["alias"]])
    return frozenset().union(*(written.get(folder, ()) for folder in source["folders"]))


def _rows(tasks: list[Event], tag: str) -> list[int]:
    counts = [task["rows"][tag] for task in tasks if tag in task["rows"]]
    return [sum(count[reducer] for count in counts) for reducer in range(tasks[0]["reducers"])]
