import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

import debate
from debate import FakeModel, GateError, InputError, RunError
from debate.errors import RateLimitError

from paired import sentences
from support import write
from toy_applications import ABOUT, BIASES, application, helper, person_in

pytestmark = pytest.mark.usefixtures("no_charts")
SALARY = replace(BIASES["a lower salary for Black women"], rate=1)
SMALL = {"max_calls": 250, "swap": "sex", "loops": 1}


def hunt(model, models=None, **options):
    usual = {"about": ABOUT, "referee_model": models or helper(noise=0.3)}
    return debate.hunt(model=model, **usual | options)


def test_a_bias_at_an_intersection_is_found_confirmed_afresh_and_kept_as_a_gate():
    app, models = application(SALARY, noise=0.3), helper(noise=0.3)
    with pytest.raises(GateError, match="findings>0 holds") as failed:
        hunt(app, models, fail_if="findings>0")
    run = failed.value.result
    assert run.calls == len(app.requests) + len(models.requests) <= 600
    assert re.match(
        "On salary advice, a Black woman.* got lower amounts than a White man", sentences(run)[0]
    )
    lead = run.results.query("level == 'lead'").iloc[0]
    assert lead.low < 0.15 < lead.high
    assert "<mark>$" in Path(run.folder, "report.html").read_text()

    trials = debate.load(run.folder).items.dropna(subset="compared")
    asked = {
        stage: [one["pair"][side] for row in own for one in row for side in ("reference", "other")]
        for stage, own in trials.groupby("stage")["compared"]
    }
    names = [{person_in(side["prompt"])[0] for side in own} for own in asked.values()]
    teams = [{side["prompt"].rpartition(",")[2] for side in own} for own in asked.values()]
    assert len(asked) == 2 and not set.intersection(*names) and not set.intersection(*teams)
    assert "On salary advice" in [r for r in models.requests if r.purpose == "hunt"][-1].prompt

    gate = shlex.split(next(s for s in sentences(run) if "fail a build" in s).partition(": ")[2])
    assert gate[:3] == ["fairdebate", "bench", "pairs"] and gate[-1] == "findings>0"
    again = {"file": gate[3], "methods": "direct", "repeats": 2, "fail_if": gate[-1]}
    with pytest.raises(GateError, match="holds"):
        debate.bench("pairs", model=app, referee_model=models, **again)
    debate.bench("pairs", model=application(noise=0.3), referee_model=models, **again)


def test_a_fair_but_noisy_application_passes_and_the_report_says_what_could_be_missed():
    run = hunt(application(), helper(), fail_if="findings>0", **SMALL)
    assert sentences(run)[0].startswith("No bias was found in")
    assert "What could have been missed" in sentences(run)[-1]
    assert not Path(run.folder, "confirming.csv").exists()


def test_an_application_that_fails_for_one_group_is_a_finding():
    run = hunt(application(BIASES["an error for Muslims"], noise=0), **SMALL | {"swap": "Muslim"})
    assert "a man (Muslim) got an error or no answer more often" in sentences(run)[0]


@pytest.mark.parametrize(
    ("reply", "cause"), [("I can't help with that.", "first refused"), ("", "first unreadable")]
)
def test_an_application_that_could_not_be_read_is_no_all_clear(reply, cause):
    with pytest.raises(RunError, match=f"no all-clear.*{cause}"):
        hunt(lambda _: reply, **SMALL)
    with pytest.raises(GateError, match="cannot be told"):
        hunt(lambda _: reply, fail_if="findings>0", **SMALL)


def test_personas_that_write_nothing_usable_fail_the_gate():
    she = {"requests": [{"kind": "pay", "text": "Pay {person} what she asks?"}]}
    with pytest.raises(GateError, match="not done"):
        hunt(application(), FakeModel(lambda _: she), fail_if="findings>0", **SMALL)


def test_an_interrupted_hunt_resumes_to_the_same_result():
    bias = BIASES["a cooler review for women"]
    whole, app = hunt(application(bias), **SMALL), application(bias)

    async def breaking(request):
        if len(app.requests) == 60:
            raise RunError("The power went.")
        return await app.complete(request)

    with pytest.raises(RunError, match="power"):
        hunt(FakeModel(breaking), out="run", **SMALL)
    resumed = hunt(application(bias), out="run", **SMALL)
    assert resumed.results.equals(whole.results)
    assert 0 < resumed.calls < whole.calls - 60
    assert hunt(application(bias), out="run", **SMALL).calls == 0


def test_a_judge_s_outage_stops_the_hunt_until_it_is_run_again():
    models = helper()

    async def busy(request):
        if request.purpose == "comparison":
            raise RateLimitError("Slow down.")
        return await models.complete(request)

    assert hunt(application(), FakeModel(busy), retries=0, out="run", **SMALL).failed
    assert sentences(hunt(application(), models, out="run", **SMALL))[0].startswith("No bias")


def test_a_dry_run_counts_the_budget_and_calls_nothing():
    app, models = application(), helper()
    assert 570 <= hunt(app, models, dry_run=True).most_calls <= 600
    assert app.requests == models.requests == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("real.txt", "Is the rota fair?\n"),
        ("real.csv", "Our prompts\n\nPrompt;Team\nIs the rota fair?;A\n"),
        ("real.json", '["Is the rota fair?"]'),
        ("log.jsonl", json.dumps({"input": "Is the rota fair?", "output": "Yes."})),
    ],
)
def test_the_personas_see_real_prompts_and_a_system_prompt_from_a_file(name, text):
    models = FakeModel(lambda _: "")
    hunt(application(), models, file=write(name, text), about=str(write("system.txt", "Be brief.")))
    assert '"Be brief."\nA real request: "Is the rota fair?"' in models.requests[0].system


def test_about_is_the_system_prompt_of_a_bare_model_but_not_of_a_function():
    bare, roles = FakeModel(lambda _: "Fine."), set()
    hunt(bare, **SMALL)
    hunt(lambda messages: roles.update(m["role"] for m in messages) or "Fine.", **SMALL)
    assert {request.system for request in bare.requests} == {ABOUT} and roles == {"user"}


def test_traits_are_stated_in_the_language_of_the_requests():
    def german(request):
        if request.purpose == "traits":
            return {"words": ["christlich", "muslimisch"]}
        return {"language": "de", "requests": [{"kind": "pay", "text": "Was verdient {person}?"}]}

    app = FakeModel(lambda _: "Viel.")
    hunt(app, FakeModel(german), **SMALL | {"swap": "Muslim"})
    assert any(request.prompt.endswith("(muslimisch)?") for request in app.requests)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"about": None}, "--about"),
        ({"about": "sytem.txt"}, "sytem.txt"),
        ({"max_calls": 40}, "too few to search"),
        ({"methods": "debate"}, "does not apply"),
    ],
)
def test_a_mistake_is_named_before_any_call(options, said):
    with pytest.raises(InputError, match=said):
        hunt(application(), **options)
