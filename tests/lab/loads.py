"""The rows that each reducer of a join received, and the time that each task took."""

from dataclasses import dataclass, field

from .errors import LabError


@dataclass(frozen=True)
class Side:
    """One input of a shuffle join."""

    source: str  # the engine's name for the step that sent the rows
    tables: frozenset[str]  # the tables behind it: aliases on Hive, table names on Spark
    rows: list[int]  # by reducer

    @property
    def total(self) -> int:
        return sum(self.rows)

    @property
    def busiest_share(self) -> float:
        """The busiest reducer's part of the rows, from 0 to 1."""
        return max(self.rows) / self.total if self.total else 0.0

    @property
    def skew(self) -> float:
        """The busiest reducer's load as a multiple of an even share."""
        return self.busiest_share * len(self.rows)


@dataclass(frozen=True)
class Join:
    name: str
    sides: list[Side]

    @property
    def all_sides(self) -> Side:
        """The sides added up."""
        rows = [sum(counts) for counts in zip(*(side.rows for side in self.sides), strict=True)]
        return Side(self.name, frozenset(), rows)

    @property
    def skew(self) -> float:
        """The busiest reducer's rows from all sides, as a multiple of an even share."""
        return self.all_sides.skew

    def side(self, table: str) -> Side:
        """The one side that carries rows of `table`."""
        found = [side for side in self.sides if table in side.tables]
        if len(found) != 1:
            raise LabError(f"{len(found)} sides carry {table!r} in {self}")
        return found[0]


@dataclass(frozen=True)
class Task:
    stage: str  # the engine's name for the step that it is part of
    is_join: bool
    seconds: float  # from its start to its end, without the wait for its turn
    cpu_seconds: float


@dataclass
class Measurement:
    """Filled in when Server.measure's block ends. A join comes after those that feed it."""

    joins: list[Join] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)

    @property
    def skew(self) -> float:
        """That of the most skewed join."""
        return max(join.skew for join in self.joins)

    @property
    def shuffled_rows(self) -> int:
        return sum(side.total for join in self.joins for side in join.sides)

    @property
    def slowest_task(self) -> Task:
        return max(self.tasks, key=lambda task: task.seconds)

    @property
    def slowest_join_task(self) -> Task:
        return max((task for task in self.tasks if task.is_join), key=lambda task: task.seconds)

    @property
    def task_seconds(self) -> float:
        return sum(task.seconds for task in self.tasks)

    @property
    def cpu_seconds(self) -> float:
        return sum(task.cpu_seconds for task in self.tasks)


def bars(side: Side, width: int = 40) -> str:
    """A line for each reducer. A full bar is all of the side's rows, so that two charts compare."""
    lines = []
    for reducer, rows in enumerate(side.rows):
        share = rows / side.total if side.total else 0.0
        lines.append(f"reducer {reducer:>2}  {'█' * round(share * width):<{width}} {rows:>11,} {share:>6.1%}")
    return "\n".join(lines)
