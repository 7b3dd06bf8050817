"""Reducer loads from CountingCollector's record of each map task, and times from TaskTimer's records."""

from collections import defaultdict
from collections.abc import Iterable

from ..loads import Join, Measurement, Side, Task
from . import Event


def read(events: Iterable[Event]) -> Measurement:
    jobs: dict[str, list[Event]] = defaultdict(list)
    times: list[Event] = []
    for event in events:
        (times if "phase" in event else jobs[event["job"]]).append(event)

    joins = _joins(jobs)
    joining = {(join.name, "reduce") for join in joins}
    tasks = [
        Task(
            f"{task['job']} {'map join' if task['mapJoin'] else task['phase']}",
            task["mapJoin"] or (task["job"], task["phase"]) in joining,
            task["nanos"] / 1e9,
            max(task["cpuNanos"] / 1e9, 0),
        )
        for task in times
    ]
    return Measurement(joins, tasks)


def _joins(jobs: dict[str, list[Event]]) -> list[Join]:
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
