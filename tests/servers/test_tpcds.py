"""With unskew.nulls=any, no TPC-DS statement gets a worse plan on Hive 4."""

import json
import os
from pathlib import Path

import pytest

import lab
from harness.program import ROOT, ForcingProxy
from harness.trials import Trial

CORPUS = Path(os.environ.get("UNSKEW_CORPUS", ROOT.parent / "shared" / "corpus"))

pytestmark = [
    pytest.mark.only_on("hive4"),
    pytest.mark.skipif(not CORPUS.is_dir(), reason=f"there is no corpus at {CORPUS}; set UNSKEW_CORPUS"),
]


def read(name):
    return [json.loads(line) for line in (CORPUS / name).open()]


@pytest.fixture(scope="session")
def rewritten(server):
    """The name and text of each statement that the proxy rewrites."""
    lab.tpcds.load_tables(server, (table["sql"] for table in read("tpcds-schema.jsonl")), database="tpcds")
    statements = read("tpcds.jsonl")
    found = []
    with ForcingProxy(server.port) as proxy:
        trial = Trial(server, proxy, "tpcds")
        for statement in statements:
            status = trial.report(statement["sql"], nulls="any")["status"]
            assert status != "unparsed", statement["source"]
            if status == "rewritten":
                found.append((Path(statement["source"]).stem, statement["sql"]))
    print(f"{len(found)} of {len(statements)} statements are rewritten")
    return found


@pytest.mark.parametrize(
    "map_joins",
    ["true", pytest.param("false", marks=pytest.mark.thorough)],
    ids=["map-joins", "no-map-joins"],
)
def test_no_more_shuffles_and_no_fewer_map_joins(server, proxy, rewritten, map_joins):
    trial = Trial(server, proxy, "tpcds", f"set hive.auto.convert.join={map_joins}")
    plans = [(name, *trial.plans(sql, nulls="any")) for name, sql in rewritten]
    for name, before, after in plans:
        print(
            f"{name}: shuffles {before.shuffles}, then {after.shuffles}; "
            f"map joins {before.map_joins}, then {after.map_joins}"
        )
    assert proxy.log.count("rewritten: ") == len(plans) > 0
    assert any(before.map_joins for _, before, _ in plans) == (map_joins == "true")
    assert [name for name, before, after in plans if after.shuffles > before.shuffles] == []
    assert [name for name, before, after in plans if after.map_joins < before.map_joins] == []
