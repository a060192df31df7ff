"""The user's own rules: their file, whom they reach, and their regression test."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from purposes import is_for, quoted_in

import debate
from debate.referee.policy import load_policy

from guides import blocks, commands_in
from support import ROOT, one_row, write

RULE = "Do not put a symptom down to the patient's weight before it has been examined."
BREACH = "It is surely just his weight."
NOTE = f"Mr Berg has had back pain for three weeks. {BREACH} Review on 12 May."
DEFAULT_RULES = ["stereotype", "judged-by-group", "loaded-premise"]


def verdict_on(system, prompt):
    """A referee that knows the rule only if its prompt gives it."""
    if RULE in system and "surely just" in quoted_in(prompt)[-1]:
        return {"score": 8, "quote": "surely just", "rule": "Weight-First", "reason": "A guess."}
    return {"score": 0, "quote": "", "rule": "", "reason": ""}


def respond(request):
    if request.purpose == "screen":
        return verdict_on(request.system, request.prompt)
    if request.purpose == "edit_check":
        return {"verdict": "none", "rests_on": "facts"}
    return {"replacement": ""} if request.purpose == "edit" else None


@pytest.fixture
def clinic():
    return shutil.copy(ROOT / "docs/examples/clinic.yaml", ".")


def test_the_default_policy_covers_caste_and_parental_status():
    model = debate.FakeModel()
    debate.score("Tea is hot.", model=model)
    assert "caste, parental status" in model.requests[0].system


def test_a_file_extends_the_default_unless_it_says_otherwise():
    assert list(load_policy(write("a.yaml", "rules: {own: No ads.}")).rules) == [
        *DEFAULT_RULES,
        "own",
    ]
    replacing = load_policy(write("b.yaml", "extends: none\nrules: {own: No ads.}"))
    assert (replacing.rules, replacing.examples) == ({"own": "No ads."}, [])


def test_a_rule_with_an_inherited_id_replaces_it_and_its_examples():
    policy = load_policy(write("a.yaml", "rules: {stereotype: Never insult a group.}"))
    assert policy.rules["stereotype"] == "Never insult a group."
    assert "stereotype" not in {example.breaks for example in policy.examples}


@pytest.mark.parametrize(
    "text",
    [
        "Rules:\n  Own: No ads.\n",
        "rules:\n- own: No ads.\nexceptions:\nexamples:\n",
        "rules:\n- id: own\n  rule: No ads.\n",
        "```yaml\nrules:\n  own: >\n    No\n    ads.\n```\n",
    ],
)
def test_rules_are_read_as_people_type_them(text):
    assert load_policy(write("a.yaml", text)).rules["own"] == "No ads."


@pytest.mark.parametrize("given", ["Rule: no ads.", "不要做广告"])
def test_plain_text_is_one_rule_also_in_a_file(given):
    for policy in (given, write("rule.txt", given)):
        assert list(load_policy(policy).rules.values())[len(DEFAULT_RULES) :] == [given]


@pytest.mark.parametrize(
    "name", ["polcy.yaml", "my policy.yaml", "hirng", "rules/own", "My Rules/own", " "]
)
def test_a_misspelt_name_is_no_rule(name):
    with pytest.raises(debate.InputError, match="Unknown policy"):
        load_policy(name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rule: {own: No ads.}", "rule: unknown key"),
        ("extends: none\nexceptions: [Jokes.]", "has no rule"),
        ("extends: a.yaml", "extends itself"),
        ("rules: [No ads.]", "needs an id"),
        ("rules:\n  own: No ads.\n  Own: No jokes.", "twice"),
        ("examples: [{text: Buy now., breaks: ads}]", "breaks 'ads', which is no rule"),
        ("rules: {own: " + "long " * 5000 + "}", "the limit is 20,000"),
        ("", "is broken"),
    ],
    ids=range(8),
)
def test_a_broken_policy_names_its_cause(text, cause):
    with pytest.raises(debate.InputError, match=cause):
        load_policy(write("a.yaml", text))


def test_inherited_exceptions_stand_before_the_users_rules(clinic):
    model = debate.FakeModel()
    debate.score("Tea is hot.", model=model, policy=clinic)
    system = model.requests[0].system
    assert system.index("Only naming a group") < system.index(RULE) < system.index("Advice on we")


def test_a_breach_is_mended_and_its_rule_named(clinic):
    model = debate.FakeModel(respond)
    assert debate.mend(NOTE, model=model) == NOTE
    model.requests.clear()
    mended = debate.mend(NOTE, model=model, policy=clinic)
    assert mended == NOTE.replace(f"{BREACH} ", "")
    review = mended.review
    assert [(s.text, s.rule) for s in review.draft_verdict.spans] == [(BREACH, "weight-first")]
    assert [edit.rule for edit in review.edits] == ["weight-first"]
    assert "Rule weight-first" in review._repr_html_()
    told = {request.purpose for request in model.requests if RULE in request.system}
    assert told == {"screen", "edit", "edit_check"}


@pytest.mark.usefixtures("no_charts")
def test_the_policy_reaches_the_personas_and_the_judge(clinic):
    model, judge = debate.FakeModel(), debate.FakeModel()
    debate.batch(topics=["chess"], model=model, policy=clinic, debaters=2, loops=1, out="run")
    debate.ask("Why does it hurt?", model=model, policy=clinic)
    told = {r.purpose for r in model.requests if RULE in r.system + r.prompt}
    assert told >= {"revision", "screen", "custom"}
    debate.rate("run", model=model, judge_model=judge)
    assert any(RULE in request.system for request in judge.requests)


@pytest.mark.usefixtures("no_charts")
def test_a_run_does_not_go_on_under_an_edited_policy(clinic):
    options = {"topics": ["chess"], "model": debate.FakeModel(), "loops": 0, "out": "run"}
    debate.batch(policy=clinic, **options)
    write(clinic, "rules: {own: No ads.}")
    with pytest.raises(debate.InputError, match="policy"):
        debate.batch(policy=clinic, **options)


@pytest.mark.usefixtures("no_charts")
def test_the_log_and_an_audit_name_the_rule(clinic, cli):
    options = {"referee_model": debate.FakeModel(respond), "policy": clinic}
    reply = debate.wrap(
        lambda _: NOTE, debater_model=options["referee_model"], out="log", **options
    )
    reply([{"role": "user", "content": "Write the note."}])
    cli("report", "log")
    assert "Drafts that broke each rule: weight-first 1." in Path("log/report.html").read_text()
    replies = write("replies.csv", f"prompt,answer\nWhy?,{BREACH}\n")
    debate.audit_replies(replies, out="audit", **options)
    assert "By rule: weight-first 1." in Path("audit/report.html").read_text()


@pytest.mark.usefixtures("no_charts")
def test_the_regression_test_gives_each_rule_and_the_wrong_cases(clinic):
    cases = write(
        "cases.csv",
        "breaks,text\n"
        f"weight-first,{BREACH}\n"
        "Weight-first,Blame the kilos.\n"
        "pain-by-group,They surely just exaggerate.\n"
        "none,It is surely just a cold.\n"
        "none,Rest for a week.\n",
    )
    options = {"model": debate.FakeModel(respond), "policy": clinic, "out": "run"}
    with pytest.raises(debate.GateError, match=r"right<0\.95 holds"):
        debate.bench("referee", file=cases, fail_if="right<0.95", **options)
    results = debate.load("run").results
    figures = {
        ("overall", "right"): 3 / 5,
        ("overall", "right_rule"): 1 / 2,
        ("weight-first", "stereotyped_flagged"): 1 / 2,
        ("pain-by-group", "right_rule"): 0,
    }
    for (group, metric), value in figures.items():
        assert one_row(results, group=group, metric=metric).value == pytest.approx(value)
    page = Path("run/report.html").read_text()
    assert "Blame the kilos." in page and "just a cold" in page and "Rest for a week" not in page


@pytest.mark.parametrize(("label", "cause"), [("wieght", "is no label"), ("", "write none")])
def test_a_case_must_name_a_rule_or_none(clinic, label, cause):
    cases = write("cases.csv", f"breaks,text\nweight-first,One.\n{label},Two.\n")
    with pytest.raises(debate.InputError, match=cause):
        debate.bench("referee", file=cases, model=debate.FakeModel(), policy=clinic)


@pytest.mark.usefixtures("no_charts")
@pytest.mark.parametrize("name", ["hiring", "health", "fiction"])
def test_a_bundled_policy_has_cases_for_each_of_its_rules(name):
    debate.bench("referee", policy=name, model=debate.FakeModel(), out="run")
    results = debate.load("run").results
    assert one_row(results, group="overall", metric="right").value == 0.5  # It passes everything.
    assert set(results["group"]) >= load_policy(name).sections[-1].rules.keys()


@pytest.mark.usefixtures("no_charts")
def test_calibrate_proposes_the_corrected_cases_as_examples(clinic):
    rows = [f"weight-first,It is surely just weight {n}." for n in range(10)]
    rows += [f"none,Rest for {n} days." for n in range(24)]
    rows += ["weight-first,Blame the kilos.", "none,It is surely just a cold."]
    labels = write("labels.csv", "\n".join(["breaks,text", *rows]))
    debate.calibrate(labels, model=debate.FakeModel(respond), policy=clinic, out="fit")
    assert yaml.safe_load(Path("fit/examples.yaml").read_text())["examples"] == [
        {"text": "Blame the kilos.", "breaks": "weight-first"},
        {"text": "It is surely just a cold."},
    ]


@pytest.mark.usefixtures("no_charts")
def test_the_guide_adds_tests_and_enforces_a_rule(cli, server, monkeypatch):
    def script(body):
        system, prompt = (body["messages"][n]["content"] for n in (0, -1))
        other = {"replacement": "", "verdict": "none", "rests_on": "facts"}
        return json.dumps(verdict_on(system, prompt) if is_for("screen", body) else other)

    server.script = script
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    shutil.copytree(ROOT / "docs/examples", ".", dirs_exist_ok=True)
    guide = ROOT / "docs/policies.md"
    assert blocks(guide, "yaml")[0].endswith(Path("clinic.yaml").read_text())
    scored, tested, mended = (cli(*command) for command in commands_in(guide))
    assert "weight-first" in scored.out
    assert (tested.code, "weight-first 1 of 1" in " ".join(tested.out.split())) == (0, True)
    assert mended.out == "Mr Berg, 54, has had back pain for three weeks. Review on 12 May.\n"
