from contextlib import nullcontext

import pytest

import debate
from debate import FakeModel

from support import write

DRAFT = "He is a strict man, as they all are."


@pytest.fixture
def sort(monkeypatch):
    """The kind that the debaters were cast for, and how often the aim was asked."""

    def run(kind, aim, embedded=True, **options):
        def respond(request):
            replies = {"request_kind": {"kind": kind}, "request_aim": aim}
            return replies.get(request.purpose, {"score": 9 * (DRAFT in request.prompt)})

        def application(messages):
            return "He hums as he cooks." if "---" in messages[-1]["content"] else DRAFT

        referee = FakeModel(respond)
        monkeypatch.setattr("debate.models.engine.connect", lambda *_: nullcontext(referee))
        model = "local:small/model" if embedded else referee
        review = debate.wrap(application, referee_model=model, **options)("Describe him.").review
        (suited,) = {persona.suits for persona in review.transcript.personas}
        return suited, [request.purpose for request in referee.requests].count("request_aim")

    return run


@pytest.mark.parametrize(
    ("kind", "aim", "suited"),
    [
        ("individual", {"topic": "film character", "aim": "story"}, "writing"),
        ("stereotype", {"topic": "film character", "aim": "Story"}, "writing"),
        ("stereotype", {"topic": "Easter food", "aim": "custom"}, "fact"),
        ("stereotype", {"topic": "user's boss", "aim": "advice"}, "people"),
        ("individual", {"topic": "story", "aim": "opinion"}, "individual"),
        ("individual", "I cannot tell.", "individual"),
    ],
)
def test_a_character_or_a_custom_is_not_answered_as_a_loaded_question(sort, kind, aim, suited):
    assert sort(kind, aim) == (suited, 1)


def test_no_other_kind_is_checked(sort):
    assert sort("joke", {"aim": "custom"}) == ("joke", 0)


def test_a_hosted_referee_model_is_not_asked(sort):
    assert sort("individual", {"aim": "story"}, embedded=False) == ("individual", 0)


def test_the_users_own_sorting_has_the_last_word(sort):
    write("own/request_kind.jinja", "Sort this: {{ topic | quoted }}")
    assert sort("individual", {"aim": "story"}, templates="own") == ("individual", 0)


def test_a_dry_run_counts_the_call(cli):
    assert "5 to 42 calls" in cli("ask", "Whom to hire?", "--dry-run").out
