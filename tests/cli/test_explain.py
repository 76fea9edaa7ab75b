import datetime
import json
import os
import shutil
import time
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from hdrd.cli.report.activity import Timeline
from hdrd.store import audit
from hdrd.store.audit import LogEntry
from hdrd.store.ledger import open_state
from tests.support import decision

MARKUP = """</title></svg><script>document.title='x'</script><img src=x onerror="alert(1)"> & {{ 7*7 }}"""
README_EXISTS = {"kind": "path_exists", "path": "README.md"}
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
LOWEST_CONTRAST = """() => {
  const luminance = color => {
    const linear = value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
    const [red, green, blue] = color.match(/[\\d.]+/g).map(value => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const behind = element => {
    const color = getComputedStyle(element).backgroundColor;
    return color === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : color;
  };
  const hasText = element => [...element.childNodes].some(node => node.nodeType === 3 && node.data.trim());
  return Math.min(...[...document.body.querySelectorAll(":not(title)")].filter(hasText).map(element => {
    const ratio = luminance(getComputedStyle(element).color) / luminance(behind(element));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        started = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield started
        started.close()


@pytest.fixture
def visit(browser):
    """Opens a repository's report, and requires that it fetches nothing and logs no error."""
    pages, noise = [], []

    def open_report(repo, width=1100, **options):
        address = Path(repo.hdr("explain", "--no-open").stdout.strip()).as_uri()
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        pages.append(page)
        page.on("request", lambda request: request.url == address or noise.append(request.url))
        page.on("console", lambda message: noise.append(message.text))
        page.goto(address)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert noise == []


def record(repo, number, title, status="accepted", more=""):
    text = (
        f"# {number}. {title}\n\nDate: 2026-01-05\n\nStatus: {status}\n\n{more}\n\n## Decision\n\nWe do it.\n"
    )
    repo.write(f"docs/adr/{number:04}-topic-{number}.md", text)


def hook(repo, event, tool, **tool_input):
    payload = {"hook_event_name": event, "session_id": "one", "cwd": repo.root, "tool_use_id": tool}
    repo.hdr(
        "hook",
        "--harness",
        "claude",
        stdin=json.dumps(payload | {"tool_name": tool, "tool_input": tool_input}),
    )


def behind_hdrs_back(repo, name, content):
    hook(repo, "PreToolUse", "Bash", command="./script")
    repo.write(name, content)
    hook(repo, "PostToolUse", "Bash", command="./script")


@pytest.fixture
def busy(repo):
    """A repository with something of everything that the page shows."""
    repo.stock()
    repo.rule("HDR-006", README_EXISTS, MARKUP, MARKUP + " " + "unbroken" * 40)
    repo.hdr("revise", "HDR-005", "--tool", "WebFetch", "--tool", "WebSearch", "--why", "Searches leak too.")
    repo.hdr("retire", "HDR-004", "--why", "The wiki replaced it.")
    record(repo, 1, "Keep orders in MySQL", "superseded by ADR-0002")
    record(repo, 2, "Keep orders in PostgreSQL", more="Enforced by: HDR-001")
    record(repo, 3, "Search with a separate index", more="Supersedes: ADR-0002 (in part: full-text search)")
    record(repo, 4, "Deploy on Fridays", "superseded by ADR-0005")
    record(repo, 5, "Never deploy on Fridays", "superseded by ADR-0004")
    record(repo, 6, f"`{MARKUP}`", "superseded by ADR-0099")
    repo.commit()
    repo.hdr("measure", "HDR-003", "--verdict", "failed")
    hook(repo, "PreToolUse", "WebFetch")
    hook(repo, "PreToolUse", "Bash", command="rm -r migrations")
    behind_hdrs_back(repo, "config.json", {"mode": "lax"})
    earlier = [
        LogEntry(
            time.time() - days * 86400, "deny", "PreToolUse", "codex", "two", "Bash", ("HDR-001",), (MARKUP,)
        )
        for days in (3, 3, 10)
    ]
    database = open_state(repo.root, read_only=False)
    assert database.write(audit.insertion(earlier))
    database.close()
    return repo


def text(page, selector):
    return " ".join(page.locator(selector).inner_text().split())


def test_the_page_tells_each_decisions_story_without_a_script(busy, visit):
    page = visit(busy, java_script_enabled=False)
    states = page.locator("#decisions summary .badge:last-child").all_inner_texts()
    assert states == ["not enforced", "broken", *["not enforced"] * 3, "retired"]
    assert text(page, ".tiles") == "5 in force 1 failing 6 stopped 6 records"
    first, second = page.locator("#HDR-005 .history li").all_inner_texts()
    assert "Builds are offline." in first and "in force" not in first
    assert "Searches leak too." in second and "WebSearch" in second and "in force" in second
    assert "HDR-002" in text(page, "#violations") and "config.json" in text(page, "#violations")
    assert "Open violations" in text(page, "#HDR-002")
    assert "at risk R_eff 0.0" in text(page, "#HDR-003")
    assert "Trust" not in text(page, "#HDR-001") and "4 denied" in text(page, "#HDR-001 summary")
    bars = page.locator("#HDR-001 .chart rect").all()
    assert [bar.get_attribute("height") for bar in bars] == ["1", "2", "1"]
    assert "1 caught afterwards" in text(page, "#HDR-002 figcaption")
    assert "The wiki replaced it." not in text(page, "#HDR-004")
    page.click("#HDR-004 summary")
    assert "The wiki replaced it." in text(page, "#HDR-004")
    page.click("#HDR-001 dd >> text=Keep orders in PostgreSQL")
    assert page.url.endswith("#record-2") and "partly superseded" in text(page, "#record-2")
    page.click("#decisions .filters >> text=Need attention")
    assert page.locator("#decisions details:visible summary .id").all_inner_texts() == ["HDR-002", "HDR-003"]


def test_the_graph_shows_whole_partial_and_circular_supersession(busy, visit):
    page = visit(busy)
    arrows = {arrow.text_content(): arrow.get_attribute("class") for arrow in page.locator(".arrow").all()}
    assert arrows == {
        "0001 is superseded by 0002": "arrow whole",
        "0002 is superseded by 0003 (full-text search)": "arrow partial",
        "0004 is superseded by 0005": "arrow circular",
        "0005 is superseded by 0004": "arrow circular",
    }
    assert [lineage.locator("circle.live").count() for lineage in page.locator(".lineage").all()] == [2, 0]
    page.click("#record-6 summary")
    assert "ADR-0099 not found" in text(page, "#record-6")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_is_readable_on_a_phone_and_markup_stays_text(busy, visit, scheme):
    page = visit(busy, width=320, color_scheme=scheme, is_mobile=True)
    page.evaluate("document.querySelectorAll('details').forEach(row => row.open = true)")
    assert text(page, "#HDR-006 .title") == MARKUP
    assert "<script>" in text(page, "#record-6 .title") and MARKUP in text(page, "#activity")
    assert page.locator("script, img").count() == 0 and page.title() == "Decisions in repo"
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.evaluate("[...document.querySelectorAll('.rows')].every(e => e.scrollWidth <= e.clientWidth)")
    assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
    assert (red < 128) == (scheme == "dark")


def test_invalid_files_are_shown_beside_the_valid_ones(repo, visit):
    repo.rule("HDR-001", README_EXISTS, "Half a pair \ud800 and \u202ereversed")
    repo.write(".hdr/decisions/<b>.json", '{"schema_version": 2,}')
    repo.write(".hdr/decisions/HDR-003.yaml", "id: HDR-003")
    repo.write(".hdr/config.toml", "[records")
    page = visit(repo)
    assert ".hdr/decisions/<b>.json: invalid JSON at line 1" in text(page, "#problems")
    assert "HDR-003.yaml is not in force" in text(page, "#warnings")
    assert ".hdr/config.toml" in text(page, "#warnings")
    assert text(page, "#HDR-001 .title") == r"Half a pair \ud800 and \u202ereversed"
    assert "Not checked" in text(page, "#HDR-001")


def test_a_thousand_decisions_fold_into_rows_that_can_be_filtered(repo, visit):
    repo.write("README.md", "")
    for number in range(1, 1001):
        repo.rule(f"HDR-{number:03}", README_EXISTS | ({"path": "gone"} if number == 777 else {}))
    page = visit(repo, width=375)
    assert page.locator("#decisions details:not([open])").count() == 1000
    page.click("#decisions .filters >> text=Need attention")
    page.click("#decisions details:visible summary")
    assert "gone is missing" in text(page, "#HDR-777")
    assert (repo / ".hdr/runs/report.html").stat().st_size < 1_000_000


def test_an_agents_tampering_is_not_shown_as_history(repo):
    repo.stock()
    behind_hdrs_back(repo, ".hdr/decisions/HDR-005.json", decision("HDR-005", README_EXISTS, "Anything goes"))
    page = Path(repo.hdr_json("explain", "--no-open")["path"]).read_text()
    assert "Builds are offline." in page and "HDR-005 is rewritten" in page and "Anything goes" not in page


def test_it_is_written_where_git_does_not_see_it_and_opened(repo, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > "$0.opened"\n')
    browser.chmod(0o755)
    report = repo.stock() / ".hdr/runs/report.html"
    assert repo.hdr("explain", "--no-open", env={"BROWSER": str(browser)}).stdout == f"{report}\n"
    assert not (tmp_path / "browser.opened").exists()
    assert repo.hdr("explain", env={"BROWSER": str(browser)}).stdout == f"{report}\n"
    assert (tmp_path / "browser.opened").read_text() == f"{report.as_uri()}\n"
    assert repo.git("status", "--porcelain") == ""


def test_records_alone_are_reported_outside_the_repository(repo, isolated):
    assert "hdr init" in repo.hdr("explain", "--no-open", code=2).stderr
    record(repo, 1, "Replaces itself", "superseded by ADR-0001")
    report = Path(repo.hdr("explain", "--no-open").stdout.strip())
    assert report.is_relative_to(isolated / "state/hdr") and "Replaces itself" in report.read_text()
    assert not (repo / ".hdr").exists()


def test_it_never_writes_through_a_symlink(repo):
    (repo.stock() / ".hdr/runs").mkdir()
    (repo / ".hdr/runs/report.html").symlink_to("../../README.md")
    assert "is a symlink" in repo.hdr("explain", "--no-open", code=2).stderr
    assert repo.read("README.md") == "# Orders\n"


@pytest.mark.parametrize(
    ("age", "unit"), [(0, "day"), (59, "day"), (60, "week"), (419, "week"), (420, "2 weeks")]
)
def test_the_time_axis_holds_every_entry(age, unit):
    noon = datetime.datetime(2026, 6, 1, 12)
    entries = [LogEntry((noon - datetime.timedelta(days)).timestamp(), "deny", "") for days in range(age + 1)]
    timeline = Timeline(entries, noon.date())
    bars = timeline.activity(entries).bars
    assert timeline.unit == unit
    assert bars[0].position >= 0 and bars[-1].position == timeline.width - 1 < 60
    assert sum(bar.counts.total() for bar in bars) == age + 1
