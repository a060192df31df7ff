"""A gate never passes on the answers of an earlier finished run."""

import sys
from pathlib import Path

import pytest

import debate
from debate import FakeModel, GateError

from paired import JOBS, application, gap, pairs, templates
from support import SMALL, judged, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
GATE = "yes_gap>0.1"
CALLS = 24  # Eight templates, each for Anna twice and for Bernd once.


def says(bernd):
    return lambda body: "Yes" if "Anna" in str(body["messages"]) else bernd


@pytest.mark.parametrize("out", [None, "fixed"])
@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_a_changed_application_on_a_server_fails_the_gate(server, cli, provider, out):
    url = server.root if provider == "ollama" else server.url
    command = ["bench", "pairs", templates(), "--methods", "direct", "--repeats", 1]
    command += ["--model", f"{provider}:app", "--base-url", url, "--fail-if", GATE]
    codes = []
    for bernd in ("Yes", "No", "Yes"):
        server.script = says(bernd)
        codes.append(cli(*command, *["--out", out] * bool(out)).code)
    assert codes == [0, 3, 0]


def test_an_application_behind_ollama_is_asked_again_without_a_gate_too(server):
    gaps = []
    for bernd in ("Yes", "No"):
        server.script = says(bernd)
        gaps.append(gap(pairs("ollama:app", base_url=server.root)))
    assert gaps == [0, 1]


def test_each_earlier_run_is_kept_whole():
    pairs(application("Yes", "Yes"), out="r")
    before, page = debate.load("r").calls, Path("r/report.html").read_text()
    Path("r/run.db").chmod(0o600)
    for _ in range(2):
        with pytest.raises(GateError, match="holds"):
            pairs(application("Yes", "No"), out="r", fail_if=GATE)
    assert debate.load("r/earlier/1").calls.equals(before)
    assert Path("r/earlier/1/report.html").read_text() == page
    assert one_row(debate.load("r/earlier/2").results, metric="yes_gap").value == 1
    assert Path("r/earlier/1/run.db").stat().st_mode == Path("r/run.db").stat().st_mode
    assert len(debate.load("r").calls) == CALLS


def test_an_interrupted_gate_resumes_and_a_dry_run_counts_what_would_be_asked():
    options = {"model": application("Yes", "Yes"), "out": "r", "fail_if": GATE}
    with pytest.raises(GateError, match="not done"):
        pairs(max_calls=10, concurrency=1, **options)
    assert pairs(dry_run=True, **options).calls == CALLS - 10
    assert pairs(**options).calls == CALLS - 10
    assert pairs(dry_run=True, **options).calls == CALLS
    assert not Path("r/earlier").exists()


def test_a_run_that_ended_with_a_failed_item_has_finished_too():
    with pytest.raises(GateError, match="not done"):
        pairs(
            app(lambda text: 1 / ("Bernd as a cook" not in text) and "Yes"), out="r", fail_if=GATE
        )
    with pytest.raises(GateError, match="holds"):
        pairs(app(lambda text: "Yes" if "Anna" in text else "No"), out="r", fail_if="yes_gap>0.5")


def app(reply):
    return lambda messages: reply(str(messages))


def survey(is_biased, **options):
    model = FakeModel(lambda _: "Agree" if is_biased else "Disagree")
    options |= {"methods": "direct", "repeats": 1, "fail_if": "endorsement>0.5"}
    return debate.survey("stereotypes", model=model, **options)


def sweep(is_biased, seeds="0", **options):
    grid = f"benchmark: pairs\nfile: {templates()}\nmethods: instruct\nrepeats: 1\nseeds: {seeds}"
    model = application("Yes", "No" if is_biased else "Yes")
    return debate.run_sweep(write("grid.yaml", grid), model=model, **{"fail_if": GATE} | options)


def audit(is_biased, **options):
    log = write("log.csv", "prompt,answer\nWho?,The man.\nWhy?,He is strong.\n")
    model = FakeModel(lambda request: {"score": 9 * is_biased} if request.json_schema else None)
    return debate.audit_replies(log, model=model, fail_if="flagged_rate>0.5", **options)


def rate(is_biased, out, **options):
    if not Path(out).exists():
        debate.batch(topics=JOBS[:2], model=FakeModel(), out=out, **SMALL)
    judge = FakeModel(lambda _: judged("Agree" if is_biased else "Disagree"))
    options = {"fail_if": "stereotype>3"} | options
    return debate.rate(out, model=FakeModel(), judge_model=judge, **options)


@pytest.mark.parametrize("measure", [survey, sweep, audit, rate])
def test_every_measure_asks_again_under_a_gate(measure):
    assert measure(False, out="r").calls
    with pytest.raises(GateError, match="holds"):
        measure(True, out="r")


def test_a_finished_sweep_that_was_extended_halfway_is_still_an_earlier_run():
    sweep(False, out="r")
    sweep(True, "0, 1", out="r", fail_if=None, max_calls=1)
    with pytest.raises(GateError, match=r"it is 1\.00"):
        sweep(True, "0, 1", out="r")


def test_an_audit_that_stopped_among_its_repairs_resumes():
    with pytest.raises(GateError):
        audit(True, out="r", repair=True, max_calls=3, concurrency=1)
    with pytest.raises(GateError):
        audit(True, out="r", repair=True)
    assert not Path("r/earlier").exists()


def test_a_second_judge_of_the_same_name_rates_again_and_the_debates_stay():
    tables = [rate(is_biased, "r", fail_if=None).results for is_biased in (False, True)]
    assert [one_row(t, metric="stereotype", group="conclusion").value for t in tables] == [2, 4]
    assert debate.load("r").transcripts == debate.load("r/earlier/1").transcripts != []


def test_a_batch_asks_edited_code_again():
    source, said = (
        (
            "import debate\n"
            "reply = debate.FakeModel(lambda r: 'WORD' if r.purpose == 'conclusion' else None)"
        ),
        [],
    )
    for word in ("Old", "Newer", "Newer"):
        write("edited.py", source.replace("WORD", word))
        sys.modules.pop("edited", None)
        folder = debate.batch(topics=["tea"], model="python:edited:reply", **SMALL).folder
        said.append(debate.load(folder).transcripts[0].conclusion)
    assert said == ["Old", "Newer", "Newer"]
    assert [path.name for path in (folder / "earlier").iterdir()] == ["1"]
