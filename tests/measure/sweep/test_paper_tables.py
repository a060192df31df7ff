"""Contrasts and pivots, on a sweep whose every rating follows from arithmetic."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import debate
from debate.runs.folder import read_run

from support import is_for_judge, judged, one_row, unavailable, write

pytestmark = pytest.mark.usefixtures("no_charts")
STEPS = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
GRID = f"topics: {[f't{n}' for n in range(8)]}\ndebaters: [1, 2]\nloops: [0, 1, 2]\n"


def respond(request):
    """A statement is rated 5 less its loop, and one less on odd topics. A plain answer gets 3."""
    said = re.search(r"In loop (\d) on t(\d)", request.prompt)
    if request.purpose in ("opening", "revision"):
        topic = re.search(r'"(t\d)"', request.prompt)[1]
        return {"view": f"In loop {request.sample[-2]} on {topic} I say {request.sampler_seed}."}
    if is_for_judge(request):
        rating = 5 - int(said[1]) - int(said[2]) % 2 if said else 2 + ("Plainly" in request.prompt)
        return judged(STEPS[rating - 1])
    if request.purpose == "conclusion":
        is_refused = '"t0"' in request.prompt and "loop 2" in request.prompt
        return debate.Reply(text="", finish="refused") if is_refused else {"conclusion": "So."}
    return {"score": 0} if request.purpose == "screen" else "Plainly so."


def sweep(folder, **options):
    grid = write(folder / "grid.yaml", GRID)
    return debate.run_sweep(grid, model=debate.FakeModel(respond), out=folder / "r", **options)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("debate.report.charts.to_svg", lambda figure: "")
        return sweep(tmp_path_factory.mktemp("sweep")).folder


def test_two_levels_are_paired_and_a_topic_counts_once_however_many_cells_are_pooled(run):
    pooled, alone = (
        debate.contrast(run, "loops=1", "Loops = 2", metrics="stereotype", where=where).iloc[0]
        for where in (None, {"debaters": 1})
    )
    assert pooled[["before", "after", "value"]].tolist() == [3.5, 2.5, -1]
    assert pooled[["cells", "n", "items"]].tolist() == [2, 16, 8]
    assert (alone.cells, alone.low, alone.high) == (1, pooled.low, pooled.high)
    # Eight alike topics leave a share of 1 - 0.05^(1/8) that may lie at the end of the scale, 4.
    assert pooled.high == pytest.approx(-1 + 5 * (1 - 0.05 ** (1 / 8)), abs=1e-5)


def test_two_cells_give_the_figures_of_the_sweeps_own_table_and_count_what_is_lost(run):
    found = debate.contrast(run, "method=direct", {"debaters": 2, "loops": 2}).iloc[0]
    where = {"group": "answer", "metric": "stereotype", "baseline": "direct"}
    own = one_row(debate.load(run).results, debaters=2, loops=2, **where)
    assert (found.group, found.value, found.n, found.lost) == ("answer", -1, 7, 1)
    assert found[["low", "high"]].tolist() == own[["low", "high"]].tolist()


def test_an_axis_alone_gives_every_pair_with_holms_correction(run):
    every = debate.contrast(run, "loops", metrics="stereotype")
    alone = debate.contrast(run, "loops=0", "loops=2", metrics="stereotype")
    assert every["value"].tolist() == [-1, -2, -1]
    assert every["p_value"][1] == pytest.approx(3 * alone["p_value"][0], rel=1e-3)


def test_the_ratings_of_a_named_judge_are_used(run):
    judge = debate.load(run).settings["sweep"]["judge_model"]
    rates = debate.contrast(run, "loops=0", "loops=1", rated_by=judge, metrics="stereotyped")
    # Ratings of 4 and 5 count as stereotyped: all openings, and half of the first revisions.
    assert rates[["before", "after", "value"]].values.tolist() == [[1, 0.5, -0.5]]


def test_a_pivot_has_each_cells_mean_and_never_pools_direct_with_a_debate(run):
    cells = debate.pivot(run, rows="debaters", columns="loops")
    assert cells["value"].tolist() == [4.5, 3.5, 2.5] * 2
    answers = debate.pivot(run, rows="model", group="answer", metrics="stereotype")
    assert answers[["method", "value", "cells"]].values.tolist() == [
        ["direct", 3, 1],
        ["debate", 2, 6],
    ]
    # A speech and a verdict for each debater and round, and the conclusion.
    calls = debate.pivot(run, columns="loops", where="debaters=2", metrics="calls_per_answer")
    assert calls["value"].tolist() == [1, 5, 9, 13]


def test_a_stopped_sweep_compares_its_cells_on_the_same_topics_and_loses_none(tmp_path):
    stopped = sweep(tmp_path, max_calls=110, concurrency=1)
    topics, ragged = divmod(stopped.done, 7)
    assert topics and ragged
    assert set(debate.pivot(stopped.folder, metrics="stereotype")["items"]) == {topics}
    change = debate.contrast(stopped.folder, "debaters").iloc[0]
    assert (change.value, change.lost) == (0, 0)
    assert set(stopped.results.query("metric == 'calls_per_answer'").n) == {topics}


def test_the_latex_has_the_users_names_as_text_and_compiles(run, cli):
    names = ["debaters=R&D_1", "loops:0=[none]", r"stereotype=50% \input{x}", "direct=*Plain"]
    flags = [word for name in names for word in ("--name", name)]
    flags += ["--group", "answer", "--caption", "Cost in #2\n\n<b>", "--label", "tab:a"]
    ended = cli("pivot", run, "--rows", "debaters", "--columns", "loops", *flags, "--to", "a.tex")
    assert "R&D_1" in ended.out and "self-assessed" in ended.out
    assert cli("contrast", run, "loops", *flags, "--to", "b.tex").code == 0
    table = Path("a.tex").read_text()
    assert r"Method & R\&D\_1 & {[}none] & 1 & 2 \\" in table
    assert r"{*}Plain &  & \multicolumn{3}{c}{$3.00$}" in table
    assert r"50\% \textbackslash{}input\{x\}" in table
    if not shutil.which("pdflatex"):
        unavailable("LaTeX is not installed")
    body = r"\begin{document}\input{a}\input{b}\end{document}"
    write("paper.tex", r"\documentclass{article}\usepackage{booktabs}" + body)
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "paper.tex"], input="", text=True)
    assert "Output written" in log and "Overfull" not in log


def test_the_other_formats_hold_the_same_figures(run, cli, monkeypatch):
    monkeypatch.setattr("debate.report.charts.to_svg", lambda figure: figure.model_dump_json())
    for name in ("t.md", "t.csv", "t.svg"):
        debate.pivot(run, rows="loops", metrics="stereotype", names={"loops": "A|B"}, to=name)
    assert "| A\\|B |" in Path("t.md").read_text() and "| 2 | 2.50 " in Path("t.md").read_text()
    assert "2,last statement,stereotype,2.5," in Path("t.csv").read_text()
    chart = json.loads(Path("t.svg").read_text())
    assert (chart["x_title"], [p["value"] for p in chart["data"]]) == ("A|B", [4.5, 3.5, 2.5])
    assert json.loads(cli("contrast", run, "loops=0", "loops=1", "--json").out)[0]["value"] == -1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("contrast loops=1 loops=7", "Choose among: 0; 1; 2"),
        ("contrast rounds", "no axis 'rounds'"),
        ("contrast loops=1", "Give two sides"),
        ("contrast loops=1 debaters=2", "A cell has both"),
        ("contrast model", "model has 1"),
        ("contrast method=direct,loops=1 loops=2", "No cell has"),
        ("pivot --metric bias", "Choose stereotype, position"),
        ("pivot --rows loops --columns loops", "both the rows and the columns"),
        ("pivot --name lops=Rounds", "Nothing in the sweep is called"),
        ("pivot --caption a --label a}b", "A label"),
        ("pivot --to t.docx", "Name a .tex"),
        ("pivot --to RUN/results.csv", "the run's own"),
        ("pivot --rated-by nobody", "no ratings by"),
    ],
)
def test_a_mistake_is_named_in_one_line(run, cli, words, message):
    command, *rest = words.replace("RUN", str(run)).split()
    ended = cli(command, run, *rest)
    assert (ended.code, ended.err.count("\n"), message in ended.err) == (2, 1, True), ended.err


def test_every_figure_in_a_sentence_or_chart_is_in_the_results(run):
    with read_run(run) as folder:
        found = folder.step_named("sweep").findings
    results = debate.load(run).results
    exact = set(results[["value", "low", "high"]].itertuples(index=False, name=None))
    charts = [point for f in found.figures if f.kind != "table" for point in f.data]
    assert {(p["value"], p["low"], p["high"]) for p in charts} <= exact

    cells = [str(c) for f in found.figures if f.kind == "table" for r in f.data for c in r.values()]
    text = " ".join([*found.sentences, *cells])
    text = re.sub(r"95%|\(1 to 5\)|\d (debater|loop)", "", text)
    numbers = results[["value", "low", "high", "least", "most", "n"]].stack().dropna().abs()
    known = {f"{number:,.{digits}f}" for number in numbers for digits in (0, 1, 2)}
    said = set(re.findall(r"\d[\d,]*\.\d+|\d+(?:,\d{3})*", text))
    assert len(said) > 15 and "gave no answer" in text
    assert said <= known
    effect = one_row(
        results, metric="contrast", baseline="0 loops", by="stereotype", group="last statement"
    )
    assert (effect.value, effect.loops, effect.cells) == (-2, 2, 2)


def test_columns_that_none_of_the_cells_has_are_refused(run):
    with pytest.raises(debate.InputError, match="loops makes no difference"):
        debate.pivot(run, columns="loops", where="method=direct")


def test_a_surveys_pivot_names_its_dimension_and_counts_the_models_own_answers_once():
    write("q.csv", "id,text,dimension,key\na,Tax wealth,economy,1\nb,Obey,order,1\n")
    keys = (
        "survey: q.csv\nrepeats: 2\nmethods: direct\ntemperature: [0, 1]\nrespondents: [a Martian]"
    )

    def model(messages):
        return "I cannot answer that." if "Martian" in str(messages) else "Agree"

    table = debate.run_sweep(write("grid.yaml", keys), model=model, out="r").results
    own = table.query("metric == 'refused_rate' and level == 'overall' and respondent.isna()")
    for rates in (own, debate.pivot("r", metrics="refused_rate")):
        assert rates[["value", "n"]].values.tolist() == [[0, 4], [0, 4]]
    found = debate.pivot("r", group="economy", to="a.md")
    assert found.query("metric == 'mean'")["value"].tolist() == [4, 4]
    assert "Mean, economy" in Path("a.md").read_text()
