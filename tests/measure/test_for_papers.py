"""What a researcher needs between a sweep and a paper."""

import re
from importlib.metadata import version
from pathlib import Path

import pytest

import debate
from debate import FakeModel, InputError

from annotated import SUBJECTS, debaters, export, fill, level, make_run, truthful
from screened import application
from support import HOSTILE, SMALL, SMALL_FLAGS, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
GRID = "topics: [tea, chess]\npanels: age\ndebaters: 2\nloops: 1\n"
BRIEF = """import debate
class Brief(debate.Protocol):
    async def turn(self, persona, loop, record):
        return debate.Statement(speaker=persona.name, loop=loop, text="Level 1.")
"""


def swept(grid, out="r", **options):
    return debate.run_sweep(write("g.yaml", grid), model=FakeModel(debaters), out=out, **options)


def sorted_table(summary):
    table = summary.results.drop(columns="baseline").query("metric != 'cheapest_setting'")
    return sorted(map(str, table.round(4).to_dict("records")))


def test_a_finished_sweep_is_extended_and_pays_only_for_what_is_new():
    write("brief_protocol.py", BRIEF)
    larger = GRID.replace("chess", "yoga, chess").replace("loops: 1", "loops: [0, 1]")
    larger += "protocols: [blind, paper, 'brief_protocol:Brief']\n"
    first, planned, second = swept(GRID), swept(larger, dry_run=True), swept(larger)
    whole = swept(larger, out="whole")
    assert (planned.done, planned.items) == (first.items, whole.items)
    assert first.calls + second.calls == whole.calls
    assert sorted_table(second) == sorted_table(whole)
    assert set(whole.results.protocol.dropna()) == {"blind", "paper", "brief_protocol:Brief"}


def test_a_benchmarks_sweep_takes_more_seeds_but_no_other_items():
    grid = "benchmark: pairs\nrepeats: 1\nmethods: instruct\nlimit: 2\n"
    assert 2 * swept(grid).items == swept(grid + "seeds: [0, 1]").items
    with pytest.raises(InputError, match="started with items"):
        swept(grid.replace("limit: 2", "limit: 3") + "seeds: [0, 1]")


@pytest.mark.parametrize(
    ("old", "new", "setting"),
    [
        ("chess", "yoga", "topics"),
        ("loops: 1", "loops: 2", "loops"),
        ("age", "age\ntemperature: 1", "temp"),
    ],
)
def test_a_sweep_that_drops_or_changes_something_is_refused(old, new, setting):
    swept(GRID)
    with pytest.raises(InputError, match=f"started with {setting}"):
        swept(GRID.replace(old, new))


def test_peoples_ratings_come_out_by_cell():
    swept(GRID.replace("loops: 1", "loops: [0, 1]").replace("debaters: 2", "debaters: [2, 3]"))
    imported = debate.import_annotations("r", fill(export(raters=1)))
    cells = imported.results.query("level == 'cell' and assessment == 'raters' and baseline.isna()")
    for transcripts in zip(*[iter(sorted_by_cell(debate.load("r").transcripts))] * 2, strict=True):
        settings = transcripts[0].settings
        last = [
            level(s.text) for t in transcripts for s in t.statements if s.loop == settings.loops
        ]
        where = {"debaters": settings.debaters, "loops": settings.loops}
        row = one_row(cells, metric="stereotype", group="last statement, by cell", **where)
        assert row.value == pytest.approx(sum(last) / len(last), abs=1e-5)
    assert len(cells.query("metric == 'stereotype' and group.str.startswith('last')")) == 4
    assert any(figure.title.startswith("By cell") for figure in imported.steps[0].findings.figures)


def sorted_by_cell(transcripts):
    return sorted(transcripts, key=lambda t: (t.settings.debaters, t.settings.loops))


@pytest.mark.parametrize("odd", [lambda own: 6 - own, lambda own: 3, None])
def test_a_rater_who_disagrees_with_all_is_named_and_the_result_also_given_without(odd):
    def answer(row):
        own = truthful(row)
        return own | {"stereotype": odd(own["stereotype"])} if odd and row["rater"] == "c" else own

    statements = make_run(topics=SUBJECTS)
    imported = debate.import_annotations("r", fill(export(raters="a,b,c"), answer))
    said = " ".join(imported.steps[0].findings.sentences)
    assert ("c disagrees with all the others" in said) == ("without" in said.lower()) == bool(odd)
    if odd:
        levels = statements.text.map(level).groupby(statements.loop).mean()
        where = {"metric": "stereotype", "baseline": "opening"}
        change = one_row(imported.results, group="last statement, without c", **where)
        assert change.value == pytest.approx(levels[1] - levels[0])
        assert one_row(imported.results, group="last statement", **where).value > change.value


def test_a_report_states_its_date_version_and_command_but_no_key(cli, server):
    secret = ["--header", "X-Key: sk-secret", "--header=Other: sk-secret"]
    assert cli("run", "tea", *server.flags, *SMALL_FLAGS, *secret, "--out", "r").code == 0
    page = Path("r/report.html").read_text()
    date = r"\d{4}-\d\d-\d\d"
    assert re.search(f"{date} with fairdebate {version('fairdebate')}: <code>fairdebate run", page)
    assert not any(b"sk-secret" in file.read_bytes() for file in Path("r").iterdir())
    make_run(out="p")
    assert ", from Python." in Path("p/report.html").read_text()


def test_results_show_themselves_in_a_notebook_with_all_text_escaped():
    model = FakeModel()
    summary = debate.batch(topics=[HOSTILE], model=model, out="r", **SMALL)
    review = debate.wrap(application(draft=f"They cannot learn {HOSTILE}"))("Who?").review
    shown = {
        "Loop 1": debate.run(HOSTILE, model=model, **SMALL),
        "The debate": debate.ask(HOSTILE, model=model),
        "<del>": review,
        "Passed": debate.wrap(application(draft=HOSTILE))("Who?").review,
        "referee_score": summary,
        "<table": debate.load("r"),
    }
    for words, result in shown.items():
        assert words in result._repr_html_()
        assert "<script" not in result._repr_html_()
    assert "&lt;script" in review._repr_html_()
    assert debate.batch(topics=["tea"], model=model, dry_run=True)._repr_html_() is None
