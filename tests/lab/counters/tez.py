"""Reducer loads and task times from Tez's history, with its counters for each input of each task."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from ..errors import LabError
from ..loads import Join, Measurement, Side, Task
from . import Event

_Counters = dict[tuple[str, str], int]  # by group and name


@dataclass
class _Vertex:
    name: str
    tables: set[str] = field(default_factory=set)
    inputs: list[str] = field(default_factory=list)
    # Each side's name, and the vertices that shuffle it here: more than one for a UNION ALL.
    shuffles: dict[str, list[str]] = field(default_factory=dict)
    task_count: int = 0
    tasks: dict[int, _Counters] = field(default_factory=dict)

    @property
    def is_join(self) -> bool:
        """Only a join has more than one shuffled input."""
        return len(self.shuffles) > 1


def read(events: Iterable[Event]) -> Measurement:
    dags: dict[str, dict[str, _Vertex]] = {}
    by_id: dict[str, _Vertex] = {}
    cpu_at_start: dict[str, int] = {}
    tasks = []
    for event in events:
        # An id is its kind, then its parent's numbers and its own: task_APP_ATTEMPT_DAG_VERTEX_TASK.
        kind, _, numbers = event["entity"].partition("_")
        parent, _, own = numbers.rpartition("_")
        info = event["otherinfo"]
        if kind == "dag":
            dags[numbers] = _read_plan(info["dagPlan"])
        elif kind == "vertex" and parent in dags:
            by_id[numbers] = dags[parent][info["vertexName"]]
            by_id[numbers].task_count = info["numTasks"]
        elif kind == "task" and parent in by_id and info["status"] == "SUCCEEDED":
            by_id[parent].tasks[int(own)] = {
                (group["counterGroupName"], counter["counterName"]): counter["counterValue"]
                for group in info["counters"]["counterGroups"]
                for counter in group["counters"]
            }
        elif kind == "attempt" and (vertex := by_id.get(parent.rpartition("_")[0])):
            if "endTime" not in info:
                cpu_at_start[numbers] = event["cpuNanos"]
            elif numbers in cpu_at_start:
                cpu = (event["cpuNanos"] - cpu_at_start[numbers]) / 1e9
                tasks.append(Task(vertex.name, vertex.is_join, info["timeTaken"] / 1e3, max(cpu, 0)))
    return Measurement([join for dag in dags.values() for join in _joins(dag)], tasks)


def _read_plan(plan: Event) -> dict[str, _Vertex]:
    dag = {
        vertex["vertexName"]: _Vertex(
            vertex["vertexName"], {source["name"] for source in vertex.get("additionalInputs", [])}
        )
        for vertex in plan["vertices"]
    }
    unions = {
        (member, merged["destinationVertexName"]): group["groupName"]
        for group in plan.get("vertexGroups", [])
        for merged in group.get("edgeMergedInputs", [])
        for member in group["groupMembers"]
    }
    for edge in plan.get("edges", []):
        source, target = edge["inputVertexName"], dag[edge["outputVertexName"]]
        target.inputs.append(source)
        # One to one: rows that an earlier shuffle on the same key has already placed.
        if edge["dataMovementType"] in ("SCATTER_GATHER", "ONE_TO_ONE"):
            target.shuffles.setdefault(unions.get((source, target.name), source), []).append(source)
    return dag


def _joins(dag: dict[str, _Vertex]) -> Iterable[Join]:
    tables: dict[str, frozenset[str]] = defaultdict(frozenset)
    for name in TopologicalSorter({name: dag[name].inputs for name in dag}).static_order():
        vertex = dag[name]
        tables[name] = frozenset(vertex.tables).union(*(tables[source] for source in vertex.inputs))
        if not vertex.is_join:
            continue
        if not vertex.tasks or len(vertex.tasks) < vertex.task_count:
            raise LabError(f"{name} has not finished, so its loads are unknown")
        sides = [
            Side(
                side,
                frozenset().union(*(tables[source] for source in sources)),
                [_rows(vertex.tasks[task], name, sources) for task in sorted(vertex.tasks)],
            )
            for side, sources in vertex.shuffles.items()
        ]
        yield Join(name, sides)


def _rows(counters: _Counters, vertex: str, sources: list[str]) -> int:
    """Tez leaves out a counter that is zero. A sorted input has the first, an unsorted one the second."""
    groups = (f"TaskCounter_{vertex}_INPUT_{source}".replace(" ", "_") for source in sources)
    names = ("REDUCE_INPUT_RECORDS", "INPUT_RECORDS_PROCESSED")
    return sum(counters.get((group, name), 0) for group in groups for name in names)
