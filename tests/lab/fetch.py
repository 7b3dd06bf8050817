"""Pinned downloads from Maven Central and conda-forge, and the lab's own Java classes."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

from . import cache
from .errors import LabError

_JDK = "8.0.472"
_PYSPARK = "3.5.5"
_COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_JOB_JAR_CLASSES = (
    "org/apache/hadoop/hive/ql/exec/tez/DagUtils.class",
    "org/apache/hadoop/hive/ql/exec/mr/ExecDriver.class",
)


def jdk() -> Path:
    """The home of JDK 8, the only one on which all four servers run."""
    return _conda("openjdk", _JDK)


def spark_jars() -> Path:
    return _conda("pyspark", _PYSPARK) / "site-packages/pyspark/jars"


def maven_jars(name: str) -> Path:
    """A folder with the run-time dependencies of maven/NAME.xml."""
    pom = cache.SOURCE / "maven" / f"{name}.xml"

    def fill(folder: Path) -> None:
        print(f"Fetching {name}", file=sys.stderr)
        _run(
            ["mvn", "--batch-mode", "--quiet", "--file", str(pom), _COPY_DEPENDENCIES],
            f"-Dmaven.repo.local={cache.ROOT / 'maven'}",
            "-DincludeScope=runtime",
            f"-DoutputDirectory={folder}",
        )

    return cache.entry(f"jars/{name}-{cache.digest(pom)}", fill)


def classes(sources: Sequence[Path], class_path: Sequence[Path]) -> Path:
    """A folder with `sources` compiled."""
    joined = os.pathsep.join(map(str, class_path))

    def fill(folder: Path) -> None:
        javac = [str(jdk() / "bin/javac"), "-proc:none", "-encoding", "UTF-8"]
        _run(javac, "-cp", joined, "-d", str(folder), *map(str, sources))

    return cache.entry(f"classes/{cache.digest(joined, *sources)}", fill)


def job_jar(hive_exec: Path) -> Path:
    """A small jar for Hive to ship to its tasks, which run in its own JVM and need none.

    Hive ships whichever jar it loaded these classes from, and Tez 0.10 copies it for every task.
    """

    def fill(folder: Path) -> None:
        with ZipFile(hive_exec) as source, ZipFile(folder / "job.jar", "w") as target:
            for name in _JOB_JAR_CLASSES:
                target.writestr(name, source.read(name))

    return cache.entry(f"jars/job-{cache.digest(hive_exec.name, *_JOB_JAR_CLASSES)}", fill) / "job.jar"


def _conda(package: str, version: str) -> Path:
    def fill(folder: Path) -> None:
        print(f"Fetching {package} {version}", file=sys.stderr)
        asyncio.run(_unpack_conda(f"{package}=={version}", folder))

    return cache.entry(f"conda/{package}-{version}", fill)


async def _unpack_conda(spec: str, folder: Path) -> None:
    """Unpack one package. Its dependencies serve Python or graphics, which the lab does not use."""
    import rattler
    from rattler.package_streaming import download_and_extract

    gateway = rattler.Gateway(cache_dir=cache.ROOT / "conda/index")
    platforms = [rattler.Subdir.current(), rattler.Subdir("noarch")]
    found = await gateway.query(["conda-forge"], platforms, [spec], recursive=False)
    records = [record for platform in found for record in platform]
    if not records:
        raise LabError(f"conda-forge has no {spec} for {platforms[0]}")
    first_build = min(records, key=lambda record: record.build_number)
    await download_and_extract(rattler.Client(), first_build.url, folder, first_build.sha256)


def _run(command: list[str], *args: str) -> None:
    done = subprocess.run([*command, *args], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise LabError(f"{Path(command[0]).name} failed:\n{done.stdout}")
