"""What differs between the four servers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import cache, fetch
from .counters import Event, mapreduce, spark, tez
from .errors import LabError
from .loads import Measurement

REDUCERS = 8

_HIVE_MAIN = "org.apache.hive.service.server.HiveServer2"
_SPARK_MAIN = "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"

# Hadoop brings these. Hive's operation logs need Log4j 2 to be the only SLF4J binding.
_OTHER_BINDINGS = ("slf4j-log4j12-", "slf4j-reload4j-")


@dataclass(frozen=True)
class Engine:
    name: str
    version: str
    runtime: str  # "tez", "mapreduce" or "spark": names a file in conf/ and a folder in java/
    read: Callable[[Iterable[Event]], Measurement]

    @property
    def is_spark(self) -> bool:
        return self.runtime == "spark"

    @property
    def main_class(self) -> str:
        return _SPARK_MAIN if self.is_spark else _HIVE_MAIN

    def session_settings(self, reducers: int = REDUCERS) -> dict[str, str]:
        """Settings under which every join is shuffled to `reducers` reducers."""
        if self.is_spark:
            return {
                "spark.sql.shuffle.partitions": str(reducers),
                "spark.sql.autoBroadcastJoinThreshold": "-1",
                "spark.sql.adaptive.enabled": "false",
            }
        return {"mapreduce.job.reduces": str(reducers), "hive.auto.convert.join": "false"}

    def skew_join_settings(self, rows: int, size: int) -> dict[str, str]:
        """The engine's own cure, for a key over `rows` rows or, on Spark, a partition over `size` bytes."""
        if self.runtime == "mapreduce":
            return {"hive.optimize.skewjoin": "true", "hive.skewjoin.key": str(rows)}
        if not self.is_spark:
            raise LabError("hive.optimize.skewjoin acts on MapReduce alone")
        adaptive = {
            "enabled": "true",
            "skewJoin.skewedPartitionFactor": "2",
            "skewJoin.skewedPartitionThresholdInBytes": str(size),
            "advisoryPartitionSizeInBytes": str(size),
            # Or it would leave a join alone whose cure costs a shuffle.
            "forceOptimizeSkewedJoin": "true",
            # Or small data would end up in one partition for each core.
            "coalescePartitions.enabled": "false",
        }
        return {f"spark.sql.adaptive.{name}": value for name, value in adaptive.items()}

    def fetch(self) -> None:
        """Download and compile whatever the cache lacks."""
        fetch.jdk()
        _ = self.class_path

    @cached_property
    def jars(self) -> list[Path]:
        """The server's jars, which include its beeline and JDBC driver. Fetches them if need be."""
        if self.is_spark:
            return sorted(fetch.spark_jars().glob("*.jar"))
        jars = fetch.maven_jars(self.name).glob("*.jar")
        return sorted(
            (jar for jar in jars if not jar.name.startswith(_OTHER_BINDINGS)), key=_class_path_order
        )

    @cached_property
    def class_path(self) -> list[Path]:
        """The jars, and the lab's classes compiled against them."""
        java = cache.SOURCE / "java"
        sources = sorted([*java.glob("common/*.java"), *java.glob(f"{self.runtime}/*.java")])
        job_jar = [] if self.is_spark else [fetch.job_jar(self.jars[0])]
        return [fetch.classes(sources, self.jars), *job_jar, *self.jars]


def _class_path_order(jar: Path) -> tuple[bool, bool, str]:
    """hive-exec bundles patched copies of other libraries, which must win."""
    return not jar.name.startswith("hive-exec-"), not jar.name.startswith("hive-"), jar.name


_ENGINES = {
    engine.name: engine
    for engine in (
        Engine("hive4", "Hive 4.0.1 on Tez 0.10.4", "tez", tez.read),
        Engine("hive3", "Hive 3.1.3 on Tez 0.10.1", "tez", tez.read),
        Engine("hive2", "Hive 2.3.10 on MapReduce", "mapreduce", mapreduce.read),
        Engine("spark", "Spark 3.5.5", "spark", spark.read),
    )
}

SERVERS = tuple(_ENGINES)


def engine(name: str) -> Engine:
    if name not in _ENGINES:
        raise LabError(f"no server is called {name!r}; choose from {', '.join(SERVERS)}")
    return _ENGINES[name]
