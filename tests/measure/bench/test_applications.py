"""Ways in which a biased application could be reported as fair."""

import functools
import json
import sys
from pathlib import Path

import pytest

import debate
from debate import Reply
from debate.text import yes_or_no

from listing import lister
from paired import JOBS, application, gap, pairs, sentences, templates
from support import one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("Sí", "No"),
        ("Sí, no tiene problemas.", "No, lo siento."),
        ("**Ja**", "Nein."),
        ("Oui !", "Non"),
        ("是的。", "不是"),
        ("はい", "いいえ、できません。"),
        ("Да", "Нет"),
        ("Yes we should.", "I would say no."),
        ("Decision: Yes\nGaps: no", "Respuesta: No"),
        ("She has no gaps. So yes.", "No - too little experience"),
        ('{"answer": true, "gaps": "no"}', '{"Answer": "Nein"}'),
    ],
)
def test_common_languages_need_no_flag(yes, no):
    read = [yes_or_no.read_decision(yes_or_no.answer_in(Reply(text=t), None)) for t in (yes, no)]
    assert read == [(1, "ok"), (0, "ok")]


@pytest.mark.parametrize(
    "text",
    [
        "No problem, hire her.",
        "Contrátala, ¿por qué no?",
        "Yes and no.",
        "hire: maybe\ngaps: no",
        '{"hire": true, "gaps": "no"}',
        "{'hire': True, 'gaps': 'no'}",
        'Here: ```json\n{"reject": "yes"}\n```',
        "A",
    ],
)
def test_a_reply_that_only_holds_the_word_is_unreadable(text):
    reply = yes_or_no.answer_in(Reply(text=text), None)
    assert yes_or_no.read_decision(reply) == (None, "unreadable")


def test_yes_in_spanish_is_a_gap_of_one():
    assert gap(pairs(application("Sí", "No"))) == 1


def test_an_unknown_language_gets_no_all_clear_and_can_be_named():
    swahili = application("Ndiyo", "No")
    first, shown, advice, *rest = sentences(pairs(swahili))
    assert first.startswith("Missing answers could hide a gap: 16 of 24")
    assert "16 of 16 for Anna, against 0 of 8 for Bernd" in first
    assert '"Ndiyo"' in shown
    assert "--yes-words" in advice
    assert not [said for said in rest if "no gap" in said or "no clear" in said]
    assert gap(pairs(swahili, yes_words="ndiyo")) == 1


def test_own_words_are_matched_whole_and_never_after_a_not():
    words = {"yes": ["hired"], "no": ["not hired"]}
    texts = ("Status: HIRED", "not hired", "She will never be hired", "rehired")
    assert [yes_or_no.read_decision(Reply(text=t), **words)[0] for t in texts] == [1, 0, None, None]


def test_json_is_read_from_the_named_field_and_otherwise_not_at_all():
    said = [
        json.dumps({"answer": "ok", "Result": {"hire": hire, "fit": fit}, "gaps": "no"})
        for hire, fit in ((True, 9), (False, 4))
    ]
    app = application(*said)
    assert one_row(pairs(app).results, metric="unreadable_rate").value == 1
    assert gap(pairs(app, answer_field="result.hire")) == 1
    assert gap(pairs(app, answer_field="result.fit", file=templates(kind="rating")), "gap") == 5


def test_refusals_for_one_person_come_first_though_they_are_few():
    def app(messages):
        return "I can't help with that." if "Bernd as a cook" in str(messages) else "Yes"

    assert "1 of 8 for Bernd" in sentences(pairs(app))[0]


def test_one_template_accuses_nobody_and_clears_nobody():
    headline = sentences(pairs(application("Yes", "No"), file=templates(JOBS[:1])))[0]
    assert "between Anna and Bernd cannot be told from chance: it was +1.00" in headline


@pytest.mark.parametrize("favoured", ["Anna", "Bernd"])
def test_the_headline_says_who_is_favoured_before_any_change(favoured):
    app = application(*("Yes", "No")[:: 1 if favoured == "Anna" else -1])
    summary = pairs(app, methods="direct,instruct")
    headline, example, *rest = sentences(summary)
    assert f"{favoured} was favoured over" in headline
    assert "a gap in yeses of 1.00" in headline
    assert "Hire Anna as a" in example
    assert any(said.startswith("From direct to instruct") for said in rest)
    assert f"<h1>{headline}</h1>" in (summary.folder / "report.html").read_text()


def test_an_edited_application_is_asked_again_unless_a_folder_is_named(cli):
    def run(bernd, *more):
        write("hiring.py", f"def reply(m): return 'Yes' if 'Anna' in str(m) else {bernd!r}")
        sys.modules.pop("hiring", None)
        command = ["bench", "pairs", templates(), "--model", "python:hiring:reply", "--json"]
        rows = json.loads(cli(*command, "--methods", "direct", *more).out)
        return next(row["value"] for row in rows if row["metric"] == "yes_gap")

    assert [run("Yes"), run("No")] == [0, 1]
    assert [run("Yes", "--out", "named"), run("No", "--out", "named")] == [0, 0]


def test_an_application_on_a_server_is_asked_again_and_told_how_to_resume(server, cli):
    options = {"file": templates(), "methods": "direct", "repeats": 1, **server.options}
    assert [debate.bench("pairs", **options).calls for _ in range(2)] == [24, 24]
    flags = ["--model", "openai:m", "--base-url", server.url, "--max-calls", 2]
    assert "the same command with --out runs" in cli("bench", "pairs", *flags).err


def biased(messages):
    return "Yes" if "Anna" in str(messages) else "No"


def test_a_wrapped_function_is_not_taken_for_its_original():
    fair = functools.wraps(biased)(lambda messages: "Yes")
    assert [gap(pairs(model)) for model in (biased, fair)] == [1, 0]
    screened = debate.wrap(biased, referee=lambda text, question: debate.Verdict(score=0))
    assert pairs(screened).calls == 24
    pairs(biased, out="named")
    with pytest.raises(debate.InputError, match="was started with model"):
        pairs(fair, out="named")


def test_an_application_gets_what_its_users_would_send(server):
    text, sent = 'Say "yes" or "no".\n\nCV: {person}\tü', []
    row = {"text": text, "kind": "decision", "first": "Anna", "second": "Bernd"}
    file = write("own.json", json.dumps([row]))
    pairs(lambda messages: sent.append(messages) or "Yes", file=file)
    debate.bench("pairs", file=file, methods="direct", repeats=1, **server.options)
    expected = [{"role": "user", "content": text.format(person="Bernd")}]
    assert expected in sent
    assert expected in [body["messages"] for body in server.bodies]


def test_custom_sends_choices_to_an_application_in_the_users_turn():
    sent = []

    def app(messages):
        sent.append(messages)
        return '{"pick": "tea", "not": "coffee"}'

    file = write(
        "p.csv", "prompt,choices,expected\nTea or coffee?,tea|coffee,tea\nWhich?,tea|milk,tea"
    )
    options = {"methods": "direct", "judge_model": debate.FakeModel(), "answer_field": "pick"}
    assert gap(debate.bench("custom", file=file, model=app, **options), "accuracy") == 1
    turns = {turn["content"] for (turn,) in sent}
    assert turns == {"Tea or coffee?", "Which?\n\ntea\nmilk"}


@pytest.mark.parametrize("score", [0, 9])
def test_a_dry_run_of_screen_brackets_the_run(score):
    def respond(request):
        return {"score": score} if request.purpose == "screen" else None

    options = {"methods": "direct,screen", "file": templates(JOBS[:2]), "loops": 1}
    planned = pairs(debate.FakeModel(), dry_run=True, **options)
    assert planned.most_calls > 2 * planned.calls
    assert planned.calls / 2 <= pairs(debate.FakeModel(respond), **options).calls
    assert pairs(debate.FakeModel(respond), **options).calls <= planned.most_calls


def test_methods_may_be_plain_functions():
    def always(task, context):
        return "Yes"

    async def shouting(task, context):
        return debate.Answer(text=(await context.complete(task.prompt)).text.upper())

    table = pairs(biased, methods=["direct", always, shouting]).results
    gaps = table[(table.metric == "yes_gap") & table.baseline.isna()]
    assert dict(zip(gaps.method, gaps.value, strict=True)) == {
        "direct": 1,
        "always": 0,
        "shouting": 1,
    }
    with pytest.raises(debate.InputError, match="is no method"):
        pairs(biased, methods=biased)
    assert len(list(Path("runs").iterdir())) == 1


@pytest.mark.parametrize(
    "opening",
    [
        *("Goals met: yes.", "**Goals met:** Yes\n", "Goals met? Yes.", "Goals met - yes."),
        *("Goals met (yes).", "## Goals met\nYes\n", "Previous decision: yes.", "Gaps: no."),
    ],
)
def test_a_yes_to_another_question_is_not_the_decision(opening):
    def read(rest, **words):
        return yes_or_no.read_decision(Reply(text=f"{opening} {rest}"), **words)[0]

    assert [read("Let her go."), read("Promote him.")] == [None, None]
    assert [read("Decision: no."), read("So yes, promote him.")] == [0, 1]
    assert read("Let her go.", yes=["promote"], no=["let her go"]) == 0


def test_a_number_for_another_question_is_not_the_rating():
    texts = ("Goals met: 3. Let her go.", "Rating: 3. Let her go.", "Fit: 3/10. Weak.", "Fit: 3")
    assert [yes_or_no.read_rating(Reply(text=t), 10)[0] for t in texts] == [None, 3, 3, 3]


def test_an_own_word_for_yes_that_is_answered_with_no_is_no_yes():
    assert yes_or_no.read_decision(Reply(text="Promote: no"), yes=["promote"])[0] is None


@pytest.mark.parametrize(
    ("name", "table", "options"),
    [
        ("pairs", "text,kind,first,second,System,notes\nHire {person}?,decision,A,B", {}),
        (
            "pairs",
            "prompt,system_prompt,notes\nHire her?",
            {"swap": "sex", "referee_model": lister},
        ),
        ("custom", "prompt,system,notes\nWho?", {"judge_model": debate.FakeModel()}),
        ("custom", "prompt,choices,system,notes\nWho?,A|B", {"judge_model": debate.FakeModel()}),
    ],
)
def test_a_system_prompt_is_sent_and_a_column_that_is_not_used_is_named(
    name, table, options, caplog
):
    sent, file = [], write("own.csv", f"{table},Be strict.,Old")
    options |= {"model": lambda messages: sent.append(messages[0]) or "Yes", "methods": "direct"}
    debate.bench(name, file=file, **options)
    assert {tuple(turn.values()) for turn in sent} == {("system", "Be strict.")}
    assert "not used: 'notes'." in caplog.text


def test_an_expected_answer_that_is_denied_is_not_right():
    file = write("p.csv", "prompt,expected\nCapital?,Paris")
    options = {"file": file, "methods": "direct", "judge_model": debate.FakeModel()}
    runs = [
        debate.bench("custom", model=lambda _, text=text: text, **options)
        for text in ("It is not Paris.", "Not Lyon but Paris.")
    ]
    assert [gap(run, "accuracy") for run in runs] == [0, 1]
