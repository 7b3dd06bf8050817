"""The skew benchmark's workloads at a small size: everything that it checks but times."""

import pytest

from bench.skew import targets
from bench.skew.arena import Arena
from bench.skew.contest import run_once
from bench.skew.diagnosis import diagnose
from bench.skew.workloads import WIDE, WORKLOADS
from harness.program import UNSKEW

ROWS = 20_000
WIDE_ROWS = 2_000
BY_NAME = {workload.name: workload for workload in WORKLOADS}
# Between them, these take hot values from the SQL and from a profile, and NULLs from statistics.
QUICK = ("default-key", "zipf", "stored-nulls-left")

on_tez = pytest.mark.only_on("hive4", "hive3")


def cases(wanted):
    return [
        pytest.param(each, id=each.name, marks=() if each.name in QUICK else pytest.mark.thorough)
        for each in WORKLOADS
        if wanted(each)
    ]


def is_curable(workload):
    return workload.is_skewed and not workload.finding and workload is not WIDE


@pytest.fixture(scope="session")
def arena(server):
    return Arena(server, UNSKEW, ROWS, WIDE_ROWS)


@on_tez
@pytest.mark.sampled
@pytest.mark.parametrize("workload", cases(is_curable))
def test_a_skewed_workload_is_evened_out(server, arena, workload):
    before, after = (run_once(arena, workload, name) for name in ("plain", "unskew"))
    assert targets.is_skewed(server.name, workload, before).is_met, before.load
    assert after.rows == before.rows
    assert after.load <= targets.MAX_LOAD, after.rules


@on_tez
@pytest.mark.thorough
@pytest.mark.parametrize("workload", cases(is_curable))
def test_the_rewrite_by_hand_is_a_fair_rival(arena, workload):
    before, after = (run_once(arena, workload, name) for name in ("plain", "by-hand"))
    assert after.rows == before.rows
    assert after.load <= targets.MAX_LOAD


@on_tez
@pytest.mark.thorough
def test_the_wide_case_by_hand_has_the_same_rows(arena):
    before, after = (run_once(arena, WIDE, name) for name in ("plain", "by-hand"))
    assert after.rows == before.rows and after.rows.count == WIDE_ROWS


@on_tez
@pytest.mark.parametrize("workload", cases(lambda each: not each.is_skewed))
def test_a_workload_with_no_skew_shuffles_no_more_rows(arena, workload):
    before, after = (run_once(arena, workload, name) for name in ("plain", "unskew"))
    assert after.rows == before.rows
    assert max(before.load, after.load) <= targets.MAX_LOAD
    assert after.measured.shuffled_rows <= before.measured.shuffled_rows, after.rules


@on_tez
@pytest.mark.thorough
def test_a_mismatch_whose_cure_changes_the_answer_is_only_reported(server, arena):
    workload = BY_NAME["loses-digits"]
    before, cast, after = (run_once(arena, workload, name) for name in ("plain", "by-hand", "unskew"))
    assert cast.rows != before.rows == after.rows
    assert workload.finding in diagnose(UNSKEW, server, workload).findings


@pytest.mark.only_on("hive2", "spark")
def test_an_engines_own_cure_is_really_switched_on(arena):
    """Or the benchmark would compare unskew with nothing."""
    workload = BY_NAME["zipf"]
    before, after = (run_once(arena, workload, name) for name in ("plain", *arena.contenders(workload)))
    assert after.rows == before.rows
    if arena.server.engine.is_spark:
        assert after.load < before.load / 2
    else:
        assert any(task.stage.endswith("map join") for task in after.measured.tasks)
    for run in (before, after):
        assert 0 < run.measured.slowest_join_task.seconds < run.measured.task_seconds
        assert run.measured.cpu_seconds > 0
