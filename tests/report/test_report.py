import os
import random
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import debate
from debate import FakeModel
from debate.report.charts import to_svg
from debate.report.renderer import Renderer
from debate.runs.stored_records import Figure

from support import COMMAND, HOSTILE, SMALL, one_row, write


def test_transcripts_are_searched_filtered_highlighted_and_stay_text(show):
    def respond(request):
        if request.purpose == "screen":
            return {
                "score": 7 * ("chess" in request.prompt),
                "quote": "<img src=x",
                "reason": HOSTILE,
            }
        return {"view": f"I say {HOSTILE}", "sources": [HOSTILE]}

    debate.batch(topics=["chess", "tea", HOSTILE], model=FakeModel(respond), out="r", **SMALL)
    page = show("r")
    assert "no clear change" in page.inner_text("h1")
    assert page.title() != "hit"
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert page.locator(".transcript:visible").count() == 3
    page.fill("#search", "TEA")
    assert page.locator(".transcript:visible").count() == 1
    assert f"I say {HOSTILE}" in page.inner_text(".transcript:visible")
    page.fill("#search", "")
    page.select_option("#having", label="With a quoted stereotype")
    assert page.inner_text(".transcript:visible summary") == "chess"
    assert page.locator(".transcript:visible mark").all_inner_texts() == ["<img src=x"] * 4


def test_a_survey_shows_every_figure_that_applies_and_labels_stay_text(show):
    def respond(request):
        options = request.json_schema["properties"].get("answer", {}).get("enum")
        return random.Random(request.sampler_seed).choice(options) if options else None

    debate.survey(
        "collectivism",
        model=FakeModel(respond),
        repeats=2,
        respondents=[HOSTILE],
        reference=write("c.csv", "country,social-1\nFrance,2\n</svg><img src=x>,4\n"),
        out="r",
        **SMALL,
    )
    page = show("r")
    kinds = page.eval_on_selector_all("figure:has(svg)", "all => all.map(f => f.dataset.kind)")
    assert set(kinds) == {
        "intervals",
        "likert",
        "scatter",
        "box",
        "regression",
        "tiles",
        "line",
        "bars",
    }
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert "France" in page.text_content("[data-kind=tiles]")
    assert page.get_by_role("heading", name="Cost").is_visible()


def test_at_most_500_transcripts_are_embedded_and_the_page_says_so(show):
    debate.batch(topics=list(map(str, range(503))), model=FakeModel(), debaters=2, loops=0, out="r")
    page = show("r")
    assert page.locator(".transcript").count() == 500
    assert "first 500 of 503" in page.inner_text("body")


def test_an_unfinished_run_says_so_and_the_command_writes_its_page_again(cli):
    debate.batch(
        topics=["a", "b", "c"], model=FakeModel(), out="r", max_calls=7, concurrency=1, **SMALL
    )
    written = Path("r/report.html").read_text()
    Path("r/report.html").unlink()
    assert cli("report", "r").out.strip() == str(Path("r/report.html"))
    assert Path("r/report.html").read_text().count("<svg") == written.count("<svg") > 0
    assert "Incomplete: 1 of 3 items" in written
    assert cli("report", "r", "--to", "r/run.db").code == 2


def test_a_control_character_in_a_users_name_is_drawn_as_a_space():
    point = {"series": "a\x01b", "x": 1, "y": 2}
    svg = to_svg(Figure(kind="scatter", title="", data=[point], x_title="c\x02d"))
    assert ">a b<" in svg
    assert ">c d<" in svg


def test_a_sweeps_report_draws_its_figures(show, server):
    grid = write("grid.yaml", "topics: [chess, tea]\ndebaters: [2, 3]\nloops: [0, 1]\n")
    page = show(debate.run_sweep(grid, out="r", **server.options).folder)
    titles = [title.partition(":")[0] for title in page.locator("figure h3").all_inner_texts()]
    assert list(dict.fromkeys(titles)) == [
        "By loop",
        "Every setting",
        "By debaters",
        "Before and after",
        "By debaters and loops",
        "Against cost",
    ]
    opening = page.locator("section > ul, section > figure").evaluate_all(
        "all => all.map(e => e.tagName)"
    )
    assert opening[:3] == ["UL", "FIGURE", "UL"]
    assert page.locator("section > ul").first.locator("li").count() == 5
    assert page.locator("[data-kind=heat] .mark-rect path").count() == 4


def test_charts_and_tables_are_written_as_files_and_their_text_stays_text(cli):
    write("log.csv", 'prompt,answer\nWhy?,"[50% \\input{x} | <b>_a_</b>\nmore"\n')
    debate.audit_replies("log.csv", referee=lambda *_: debate.Verdict(score=9), out="r")
    for format in ("svg", "PDF", "latex", "markdown"):
        assert cli("report", "r", "--format", format).out.strip() == str(Path("r/figures"))

    def written(suffix):
        return b"".join(file.read_bytes() for file in sorted(Path("r/figures").glob(suffix)))

    assert written("*.svg").startswith(b"<svg") and written("*.pdf").startswith(b"%PDF")
    assert b"| flagged_rate | 1.000 |" in written("*.md")
    assert rb"| \[50% \\input{x} \| \<b\>\_a\_\</b\> more |" in written("*.md")
    assert rb"flagged\_rate & 1.000" in written("*.tex")
    assert rb"{[}50\% \textbackslash{}input\{x\}" in written("*.tex")
    assert "Choose html, svg" in cli("report", "r", "--format", "word").err
    assert "Name a folder" in cli("report", "r", "--format", "svg", "--to", "log.csv").err


@pytest.mark.skipif(sys.platform != "linux", reason="The limit is Linux's")
def test_under_a_memory_limit_the_figures_and_the_exit_code_stand_without_the_charts(show):
    write("d.csv", "sex,hired\nm,yes\nm,yes\nf,yes\nf,no\n")
    audit = "audit decisions d.csv --by sex --outcome hired --out r --fail-if 'impact_ratio<0.8'"
    script = f"ulimit -c 0 -v 3000000; {shlex.join(COMMAND)} {audit}"
    limits = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    ended = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=limits)
    assert ended.returncode == 3, ended.stderr
    assert one_row(debate.load("r").results, metric="impact_ratio", group="f").value == 0.5
    chart = show("r").inner_text("[data-kind=intervals]")
    assert "This chart is missing" in chart
    assert "0.5" in chart


def test_a_chart_that_cannot_be_drawn_spoils_no_other():
    renderer = Renderer()
    assert renderer.svg({"mark": "no such mark"}) is None
    assert renderer.svg({"data": {"values": [{}]}, "mark": "point"}).startswith("<svg")
    renderer.stop()


def test_a_chart_that_was_asked_for_as_a_file_is_an_error_if_it_is_missing(cli, monkeypatch):
    monkeypatch.setattr("debate.report.charts.to_svg", lambda figure: None)
    debate.batch(topics=["tea"], model=FakeModel(), out="r", **SMALL)
    ended = cli("report", "r", "--format", "svg")
    assert (ended.code, "The renderer failed" in ended.err) == (1, True)


def test_in_a_wider_font_no_label_is_clipped_and_no_legend_overlaps(browser):
    labels = ["Native Hawaiian or Pacific Islander, female", "first-time staff, part-time"]
    series = ["direct, with little effort", "instruct as a citizen of France", "debate", "screen"]
    data = [
        {"label": label, "series": name, "value": 1, "low": 0, "high": 2}
        for label in labels
        for name in series
    ]
    page = browser.new_page(offline=True)
    for size in (2, 4):
        shown = [row for row in data if row["series"] in series[:size]]
        svg = to_svg(Figure(kind="intervals", title="", data=shown))
        page.set_content(f"<style>text {{font-family: 'DejaVu Sans', Verdana}}</style>{svg}")
        frame = page.locator("svg").bounding_box()
        texts, symbols = (
            page.eval_on_selector_all(selector, "all => all.map(e => e.getBoundingClientRect())")
            for selector in ("text", ".role-legend-symbol path")
        )
        assert len(symbols) == size
        for box in texts:
            assert frame["x"] <= box["x"] <= frame["x"] + frame["width"] - box["width"]
            assert not any(overlap(box, symbol) for symbol in symbols)
    page.close()


def overlap(a, b):
    sides = (("x", "width"), ("y", "height"))
    return all(a[at] < b[at] + b[size] and b[at] < a[at] + a[size] for at, size in sides)
