"""`unskew diagnose` on real servers, and its page in a real browser. Its faults are in tests/offline."""

import json
import re
import signal
import subprocess
import time
from types import SimpleNamespace

import pytest

import lab
from harness.browser import Browser
from harness.program import ENVIRONMENT, UNSKEW, rewrite, run, wait_until
from lab.tables import Table, load

ON_ONE = pytest.mark.only_on("hive4")
THOROUGH = pytest.mark.thorough

# Each value, the most frequent first, and how it is shown.
MARKUP = {
    "<script>alert(1)</script>": "'<script>alert(1)</script>'",
    '"><img src=x onerror=alert(2)>': "'\"><img src=x onerror=alert(2)>'",
    "</code></table></svg><h1>x<!--": "'</code></table></svg><h1>x<!--'",
    "&lt;b&gt; &#x41; ${hivevar:x} %s%n": "'&lt;b&gt; &#x41; ${hivevar:x} %s%n'",
    "\x1b[2J\u202e订单 it's": r"'\u001b[2J\u202e订单 it\'s'",
}
MARKUP_ROWS = [1000, 130, 120, 110, 100]
ALIAS = '<i id="x">'
MARKED = f"""select v.id, s.id from visits v
left join tags `{ALIAS}` on v.tag = `{ALIAS}`.tag
left join shops s on `{ALIAS}`.shop = s.id"""


def diagnose(server, sql, *flags):
    done = run("diagnose", "--url", server.url(), *flags, stdin=sql)
    print(done.stdout, done.stderr)
    return done


@pytest.fixture(scope="module")
def marked(server, tmp_path_factory):
    """One run. Half of the visits have the first tag, and 60 tags have a shop."""
    tags = [tag for tag, rows in zip(MARKUP, MARKUP_ROWS, strict=True) for _ in range(rows)]
    tags += [f"t{i}" for i in range(2000 - len(tags))]
    tables = [
        Table("visits", "id int, tag string", 2000, lambda i: (i, tags[i - 1])),
        Table("tags", "tag string, shop int", 101, lambda i: (tags[1 - i], i - 41 if i > 41 else None)),
        Table("shops", "id int", 100, lambda i: (i,)),
    ]
    load(server, "marked", tables)
    folder = tmp_path_factory.mktemp("marked")
    script, page, profile = folder / "<b>job.sql", folder / "page.html", folder / "keys"
    script.write_text(f"use marked;\n{MARKED};\nselect from <u> join;\n")
    profile.write_text("VERSION 1;\nKEY (other.t.k) ROWS 7;\n")
    done = diagnose(server, "", "--html", page, "--save", profile, "--max-null-share", "90%", script)
    return SimpleNamespace(done=done, script=script, page=page, profile=profile)


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@ON_ONE
def test_the_table_ranks_the_joins_and_no_value_drives_the_terminal(marked):
    lines = marked.done.stdout.splitlines()
    start = lines.index(" #  line  join                  rows in    NULL  matched  busiest reducer")
    assert [" ".join(re.sub("[#█-▏]", "", line).split()) for line in lines[start + 1 : start + 5]] == [
        "1 4 LEFT JOIN s 2,000 97.0% 3.0% 93.3%",
        "with reorder 12.5%",
        f"2 3 LEFT JOIN {ALIAS} 2,000 0% 55.0% 54.2%",
        "with hot-key 12.5%",
    ]
    assert all(line.isprintable() for line in lines)
    assert all(len(line) <= 80 for line in lines)
    words = " ".join(marked.done.stdout.split())
    for shown, rows in zip(MARKUP.values(), MARKUP_ROWS, strict=True):
        assert f"{rows:,} {rows / 2000:.1%} {shown}, with" in words


@ON_ONE
def test_an_error_outweighs_a_gate_and_both_are_named(marked):
    assert marked.done.returncode == 2
    assert f"{marked.script}:4: gate: LEFT JOIN s crosses --max-null-share 90%" in marked.done.stderr
    assert f"{marked.script}:5:8: error: not measured: " in marked.done.stderr


@ON_ONE
def test_the_saved_profile_keeps_what_it_had_and_lets_rewrite_cure_the_hot_values(marked, tmp_path):
    sql = "select v.id from marked.visits v left join marked.tags t on v.tag = t.tag"
    schema = tmp_path / "schema.sql"
    schema.write_text("use marked; create table visits (id int, tag string); create table tags (tag string)")
    assert rewrite(sql, "--schema", schema)["changes"] == []
    changes = rewrite(sql, "--schema", schema, "--profile", marked.profile)["changes"]
    assert [change["rule"] for change in changes] == ["hot-key"]
    assert "KEY (other.t.k)" in marked.profile.read_text()


@ON_ONE
def test_markup_in_keys_and_names_is_text_in_the_browser(marked, browser):
    browser.open(marked.page)
    assert browser.each(".values code") == list(MARKUP.values())
    assert browser.each("h1") == ["<b>job.sql"]
    assert browser.each(".graph tspan.title") == [f"LEFT JOIN {ALIAS}", "LEFT JOIN s"]
    assert f"v.tag is {next(iter(MARKUP.values()))} in 50.0%" in browser.each(".hot title")[0]
    assert browser.each("script, img, u, #x, [onerror]") == []
    assert [sent["request"]["url"] for sent in browser.reported("Network.requestWillBeSent")] == [
        marked.page.as_uri()
    ]
    assert browser.reported("Log.entryAdded") == []


@ON_ONE
def test_the_page_would_run_no_script_that_got_into_it(marked, browser, tmp_path):
    page = tmp_path / "page.html"
    page.write_text(marked.page.read_text().replace("<body>", "<body><script>window.ran = 1</script>"))
    browser.open(page)
    assert (len(browser.each("script")), browser.evaluate("window.ran")) == (1, None)


@ON_ONE
@pytest.mark.parametrize(("scheme", "red"), [("light", "rgb(201, 37, 45)"), ("dark", "rgb(255, 112, 112)")])
def test_the_graph_draws_rows_to_scale_and_marks_the_hot_edges(marked, browser, scheme, red):
    browser.open(marked.page, scheme=scheme)
    assert browser.each(".edge.hot", "[e.dataset.line, e.dataset.side]") == [["3", "left"], ["4", "left"]]
    assert browser.each(".edge .outline", "getComputedStyle(e).stroke") == [red, red]
    flow = '.edge[data-line="3"][data-side="left"]'
    matched, unmatched = browser.each(f"{flow} :is(.matched, .unmatched)", "e.getBBox().width")
    assert matched / (matched + unmatched) == pytest.approx(0.55, abs=0.01)
    targets = browser.each(".graph a", "document.querySelector(e.href.baseVal + ' h3').textContent")
    assert targets == [f"#2 LEFT JOIN {ALIAS} line 3 skewed", "#1 LEFT JOIN s line 4 skewed"]


@ON_ONE
@pytest.mark.parametrize("width", [400, 1140])
def test_the_page_fits_the_window_and_no_labels_overlap(marked, browser, width):
    browser.open(marked.page, width=width)
    assert browser.evaluate("document.documentElement.scrollWidth") == width
    boxes = browser.each(".graph text", "e.getBoundingClientRect().toJSON()")
    assert len(boxes) > 20
    for i, one in enumerate(boxes):
        for other in boxes[:i]:
            across = min(one["right"], other["right"]) - max(one["left"], other["left"])
            down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
            assert across <= 0 or down <= 1, (one, other)


@pytest.mark.sampled
def test_json_has_the_counts_and_a_crossed_gate_is_a_finding(server, rows):
    gates = ["--max-null-share", "0.5", "--min-match-rate", "0.7%"]
    done = diagnose(server, lab.cases.THREE_TABLE, "--json", "--reducers", "100", *gates)
    report = json.loads(done.stdout)
    first, second = report["joins"]
    nulls = rows * 993 // 1000
    assert (first["rank"], first["is_skewed"], first["left"]["match_rate"]) == (2, False, 0.007)
    assert (second["rank"], second["inputs"], second["hot_side"]) == (1, [0, None], "left")
    assert (second["left"]["rows"], second["left"]["nulls"], second["rows_out"]) == (rows, nulls, rows)
    assert [(each["code"], each["join"], each["rows"]) for each in second["left"]["origins"]] == [
        ("join", 0, nulls)
    ]
    assert (second["rule"], second["reducers"], second["busiest_after"]) == (
        "reorder",
        100,
        pytest.approx(0.01),
    )
    # A share that equals its limit passes.
    assert [(each["gate"], each["join"], each["share"]) for each in report["gates_crossed"]] == [
        ("max-null-share", 1, 0.993)
    ]
    assert (done.returncode, report["gates_unchecked"]) == (1, [])


@THOROUGH
def test_a_sample_estimates_the_counts_and_says_so(server, rows):
    done = diagnose(server, lab.cases.THREE_TABLE, "--json", "--sample", "10")
    join = json.loads(done.stdout)["joins"][1]
    assert (done.returncode, join["is_sampled"], join["rank"]) == (0, True, 1)
    assert join["left"]["rows"] == pytest.approx(rows, rel=0.05)
    assert join["left"]["null_share"] == pytest.approx(0.993, abs=0.005)


@THOROUGH
@pytest.mark.sampled
@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--min-match-rate", "0.8%"], 1, "cd.crcd_id finds a partner in "),
        (["--min-match-rate", "0.8%", "--exempt", "CRCD"], 0, "1 join, 0 skewed"),
        (["--max-null-share", "0", "--slice", "cd: id < 0"], 2, "no row comes into it"),
        (["--sample", "1"], 0, "1 join, 0 skewed; estimated from a sample"),
        (["--all", "--slice", "cd: id <= 1000"], 0, "rows in 1,000 "),
    ],
)
def test_flags_on_one_join(server, flags, status, words):
    done = diagnose(server, "select cd.id from cd left join crcd on cd.crcd_id = crcd.id", *flags)
    assert done.returncode == status
    assert words in " ".join((done.stdout + done.stderr).split())


@THOROUGH
@pytest.mark.only_on("hive4", "hive3")
def test_the_wide_case_shows_its_three_joins_of_note(server, wide):
    done = diagnose(server, f"use {wide};\n{lab.wide.SET_DAY};\ncreate table made as {lab.wide.QUERY}")
    assert (done.returncode, done.stdout.split("\n")[0]) == (0, "<stdin>:3: 9 joins, 2 skewed")
    assert re.findall(r"^#\d +LEFT JOIN (\w+) on line \d+: (.+)", done.stdout, re.MULTILINE) == [
        ("ccd", "skewed"),
        ("dmb", "skewed"),
        ("crcd", "not skewed"),
    ]
    assert "(crcd.contract_no, crcd.zone) is NULL in 97.0%" in " ".join(done.stdout.split())


# In local mode, a Tez job often runs to its end after Hive has killed it.
@THOROUGH
@pytest.mark.only_on("spark")
def test_an_interrupt_stops_the_probe_and_keeps_what_was_measured(server, chain, tmp_path):
    def last_id():
        return int(server.execute("select reflect('java.lang.System', 'getProperty', 'last.id', '0')")[0][0])

    def has_stopped():
        before = last_id()
        time.sleep(2)
        return last_id() == before

    # It takes 100 s, and leaves each id in a property of the server's.
    script = tmp_path / "job.sql"
    script.write_text(f"""use {chain}; select 1 from cd join crcd on cd.id = crcd.id;
        select 1 from (select id from cd where reflect('java.lang.System', 'setProperty', 'last.id',
            cast(id + length(reflect('java.lang.Thread', 'sleep', id * 0 + 10)) as string)) != 'never') a
        left join db on a.id = db.id""")
    command = [UNSKEW, "diagnose", "--url", server.url(), "--json", "--save", tmp_path / "keys", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT) as process:
        try:
            wait_until(last_id, "the probe's first row", 180)
            process.send_signal(signal.SIGINT)
            output, _ = process.communicate(timeout=30)
        finally:
            process.kill()
    assert process.returncode == 2
    assert [json.loads(line)["joins"][0]["problem"] for line in output.splitlines()] == [
        None,
        "its probe failed: interrupted",
    ]
    assert "KEY (chain.cd.id)" in (tmp_path / "keys").read_text()
    wait_until(has_stopped, "the end of the probe")
    assert last_id() < 10_000
