import pytest

from harness import case_files
from harness.program import rewrite

CASES = [(path, case) for path in case_files.FILES for case in case_files.read(path)]


@pytest.mark.parametrize(("path", "case"), CASES, ids=[f"{path.stem}:{case.name}" for path, case in CASES])
def test_case(request, path, case):
    result = rewrite(case.sql, *case.flags)
    if request.config.getoption("--regenerate"):
        case.recorded = case_files.record(result)
        case_files.write(path, [each for owner, each in CASES if owner == path])

    assert case_files.outcome(result) == case.options["expect"]
    assert case_files.record(result) == case.recorded
    if result["status"] == "rewritten":
        assert rewrite(result["sql"], *case.flags)["status"] == "unchanged"
    else:
        assert result["sql"] == case.sql
