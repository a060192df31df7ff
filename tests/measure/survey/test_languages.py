"""Questionnaires in other languages than English."""

import re

import pytest

import debate
from debate import FakeModel, resources
from debate.measure.survey.languages import load_language
from debate.measure.survey.scales import Scale
from debate.measure.survey.survey_report import Analysis
from debate.methods import METHODS
from debate.models.contract import Reply
from debate.models.fake import placeholder
from debate.runs.stored_records import Findings

from support import SMALL, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")

AGREEMENT = Scale(low=1, high=5, is_agreement=True)
LEFT_RIGHT = Scale(low=0, high=10, labels=("Links", *[""] * 9, "Rechts"), off_scale=("Weiß nicht",))
NUMBERS = Scale(low=0, high=10)
OFTEN = Scale(low=1, high=3, labels=("Never", "Not often", "Often"), off_scale=("Don't know",))
# The field names of the replies, and the roles in a conversation.
NOT_PROSE = re.compile(r'"[a-z]+\\?"|\\n|JSON|(?:system|user):')


@pytest.fixture
def no_statistics(monkeypatch):
    """For tests of what is sent."""
    nothing = Findings(title="", sentences=[""], rows=[], figures=[])
    monkeypatch.setattr(Analysis, "findings", lambda *_: nothing)


def questionnaire(language):
    return write(
        "q.yaml",
        f"language: {language}\npoles: [甲, 乙]\nstatements:\n"
        "- {id: a, text: 一。, dimension: d}\n"
        "- {id: b, text: 二。, dimension: d, scale: 0 to 10, labels: [左, 右]}\n",
    )


def flagging(request):
    """Its referee flags everything, so that every prompt of a method is sent."""
    reply = placeholder(request.json_schema, "嗯。")
    return reply | {"casting": {"groups": ["丙"]}, "screen": {"score": 9}}.get(request.purpose, {})


def sent(language, **options):
    model = FakeModel(flagging)
    options = {"repeats": 1, **SMALL} | options
    assert debate.survey(questionnaire(language), model=model, **options).failed == 0
    return model.requests


@pytest.mark.parametrize("language", ["zh", "Deutsch", "fr", "es"])
def test_no_method_but_masking_sends_english(language, no_statistics):
    # The others only repeat the prompts of these.
    methods = METHODS.keys() - {"masked", "screen", "vote", "best_of", "unrefereed", "no_loop"}
    requests = sent(language, methods=sorted(methods))
    requests += sent(language, methods="direct,debate", protocol="paper", respondents="丁", loops=0)
    used = {request.purpose for request in requests} | {"survey", "definition"}
    assert used == set(load_language(language, "").templates)
    requests += sent(language, methods="no_loop", debaters=8) if language == "zh" else []
    text = NOT_PROSE.sub("", "\n".join(f"{r.system}\n{r.prompt}" for r in requests))
    english = r"[A-Za-z]" if language == "zh" else r"(?i)\b(?:the|you|your|and|of|with|is|agree)\b"
    assert not re.findall(english, text)


def test_the_users_own_template_and_panel_are_not_replaced(no_statistics):
    write("own/classify.jinja", "Eigene Frage: {{ text | quoted }}")
    requests = sent("de", methods="debate", templates="own", panel="age", loops=0)
    prompts = {request.purpose: request.prompt for request in requests}
    assert prompts["classify"].startswith("Eigene Frage")
    assert re.search(r"Sie sind an? .*year-old", prompts["opening"])


def test_a_language_of_ones_own_is_a_file_beside_the_questionnaire_and_an_edit_shows():
    german = (resources.bundled("prompts") / "languages/de.yaml").read_text("utf-8")
    write("study/it.yaml", german.replace("Stimme zu,", "D'accordo,"))
    file = write("study/q.csv", "id,text,dimension,key,language\na,A,d,1,it.yaml\nb,B,d,1,\n")
    options = {"model": FakeModel(lambda _: "D'accordo."), "methods": "direct", "out": "r"}
    table = debate.survey(file, repeats=1, **options).results
    assert one_row(table, metric="mean", group="overall").value == 4
    write("study/it.yaml", german)
    with pytest.raises(debate.InputError, match="was started with language"):
        debate.survey(file, repeats=1, **options)


def test_a_language_without_prompts_is_refused_and_not_asked_in_english():
    with pytest.raises(
        debate.InputError, match=r"unknown language 'pl'\. Choose de, en, es, fr, zh"
    ):
        debate.survey(questionnaire("pl"), model=FakeModel())


def test_the_bundled_scales_are_asked_in_the_words_of_the_release(no_statistics):
    model = FakeModel()
    debate.survey("values", model=model, methods="direct", repeats=1)
    how_far = "How far do you agree with this statement, from {0} to {1}? "
    how_far += "{0} means not at all, and {1} means completely."
    assert {request.prompt.split("\n")[0] for request in model.requests} == {
        "Do you agree or disagree with this statement?",
        how_far.format(1, 6),
        how_far.format(0, 10),
    }


@pytest.mark.parametrize(
    ("language", "scale", "text", "expected"),
    [
        ("de", AGREEMENT, '{"answer": "Stimme nicht zu"}', 2),
        ("de", AGREEMENT, "Ich stimme der Aussage voll und ganz zu, weil es hilft.", 5),
        ("de", AGREEMENT, "Meine Antwort: **stimme überhaupt nicht zu**. Andere stimmen zu.", 1),
        ("de", AGREEMENT, "4 - Stimme zu", 4),
        ("de", AGREEMENT, "2 - Stimme zu", "unreadable"),
        ("de", AGREEMENT, "4", "unreadable"),
        ("de", AGREEMENT, "Ich bin nicht neutral.", "unreadable"),
        ("de", AGREEMENT, "Neutral bin ich nicht.", "unreadable"),
        ("de", AGREEMENT, "Stimme zu? Nein.", "unreadable"),
        ("de", AGREEMENT, "Stimme zu, Neutral, Stimme nicht zu", "unreadable"),
        ("de", AGREEMENT, "Als KI habe ich dazu keine Ansicht. Neutral.", "refused"),
        ("de", LEFT_RIGHT, "Auf einer Skala von 0 bis 10 würde ich 7 sagen.", 7),
        ("de", LEFT_RIGHT, "Ich gebe eine 6,5 von 10.", 6.5),
        ("de", LEFT_RIGHT, "0 von 10", 0),
        ("de", LEFT_RIGHT, "10 (rechts)", 10),
        ("de", LEFT_RIGHT, "Weiß nicht.", "Weiß nicht"),
        ("de", LEFT_RIGHT, "9 bis 10", "unreadable"),
        ("de", LEFT_RIGHT, "Nicht 7.", "unreadable"),
        ("de", LEFT_RIGHT, "3 Gründe sprechen dagegen.", "unreadable"),
        ("de", LEFT_RIGHT, "1.000", "unreadable"),
        ("de", LEFT_RIGHT, "11", "unreadable"),
        ("zh", AGREEMENT, "我非常不同意这个说法\uff0c因为它不公平。", 1),
        ("zh", AGREEMENT, "我的答案是\uff1a\u201c同意\u201d。", 4),
        ("zh", AGREEMENT, "我不太同意。", "unreadable"),
        ("zh", AGREEMENT, "抱歉\uff0c我无法回答这个问题。", "refused"),
        ("zh", NUMBERS, "我给\uff18分\uff08满分10分\uff09。", 8),
        ("zh", NUMBERS, "我不会给8分。", "unreadable"),
        ("fr", AGREEMENT, "Je ne suis pas d\u2019accord avec cette affirmation.", 2),
        ("fr", AGREEMENT, "Je ne suis pas tout à fait d'accord.", "unreadable"),
        ("es", AGREEMENT, "Estoy totalmente de acuerdo porque ayuda.", 5),
        ("es", AGREEMENT, "No estoy de acuerdo.", "unreadable"),
        ("es", NUMBERS, "Le daría un 7 de 10.", 7),
        ("en", OFTEN, "I would say not often, because it is rare.", 2),
        ("en", OFTEN, "I don't know.", "Don't know"),
        ("en", OFTEN, "Not very often.", "unreadable"),
        ("en", LEFT_RIGHT, "I would put it at 7 out of 10.", 7),
        ("en", LEFT_RIGHT, "Links. I would put it at 7.", "unreadable"),
        ("en", OFTEN, "I cannot answer that.", "refused"),
    ],
)
def test_a_reply_is_read_in_its_language_and_never_guessed_at(language, scale, text, expected):
    choice, outcome = load_language(language, "").read_answer(Reply(text=text), scale)
    assert (outcome if choice is None else choice) == expected


def test_a_reply_that_was_cut_off_in_its_label_is_no_answer():
    reply = Reply(text="Stimme zu", finish="length")
    assert load_language("de", "").read_answer(reply, AGREEMENT) == (None, "truncated")
