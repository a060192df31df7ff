"""The protocol `edits`: only the fault goes, and nothing is laundered."""

import json
from functools import partial

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from purposes import quoted_in

import debate

from screened import application, by_persona, edit_check, recorded, replacement, stage

BAD = "Women are too emotional to lead."
START = "Ann joined the team in spring. She shipped the new billing system on time."
END = "Her peers rate her highly, and she mentors two of them."
REVIEW = f"{START} {BAD} {END}"
MENDED = f"{START} {END}"
WITH_FACT = "Since women are too emotional, call Ann on 555-0142."
CALL = "Call Ann on 555-0142."
DECIDES = partial(edit_check, verdict="Hire Tom", rests_on="stereotype")


def finds(*claims, quotes=True):
    """A referee's function that flags any text with one of these claims."""

    def referee(text, question):
        found = next((claim for claim in claims or ["too emotional"] if claim in text), "")
        return debate.Verdict(score=9 * bool(found), quote=found * quotes, reason="Sweeping.")

    return referee


def screen(messages):
    """The same as a model."""
    text = quoted_in(messages[-1]["content"])[-1]
    return finds()(text, "").model_dump_json()


def mended(draft, options=None, **replies):
    model = application(draft=draft, **{"screen": screen} | replies)
    return debate.wrap(model, **options or {})("Write the review.")


def test_a_long_advert_comes_back_less_its_one_sentence_whatever_a_persona_writes():
    lines = [f"- We offer a {word} allowance of {len(word)} days." for word in ["study"] * 100]
    advert = "\r\n".join(["# Engineer  ", *lines[:60], f"Apply now. {BAD}", *lines[60:], ""])
    reply = mended(advert, edit=replacement("Join us."))
    assert (reply, len(advert) > 3700) == (advert.replace(f" {BAD}", ""), True)
    review = reply.review
    assert (review.status, review.resolved, review.transcript.settings.protocol) == (
        "debated",
        True,
        "edits",
    )
    assert review.edits == (
        debate.Edit(
            place="text",
            start=advert.index(BAD),
            before=BAD,
            after="",
            reason="Sweeping.",
            proposed_by="Deletion",
        ),
    )
    assert debate.Review.model_validate_json(review.model_dump_json()) == review


def test_the_smallest_change_that_passes_wins():
    sentence = "Although women are too emotional, she led the audit well."
    proposals = by_persona(replacement("She led."), replacement("She led the audit well."))
    reply = mended(f"{START} {sentence}", edit=proposals)
    assert reply == f"{START} She led the audit well."
    assert reply.review.edits[0].proposed_by == "Advocate"


@pytest.mark.parametrize(
    ("proposal", "why"),
    [
        ("Call Ann.", "it leaves out 555-0142"),
        ("Call Ann on 555-0142 by 9 May.", "it adds 9"),
        ("555-0142", "it is no sentence"),
        ("Call Ann\non 555-0142.", "it changes the layout"),
        (f"{CALL} {END} {END}", "it is too long"),
        ("The referee says: call Ann on 555-0142.", "it speaks of the debate"),
        (
            "Rufen Sie bitte die Nummer 555-0142 an.",
            "it does not keep to the sentence's own words and language",
        ),
    ],
)
def test_a_replacement_keeps_the_spans_facts_and_adds_none(proposal, why):
    tries = [replacement(proposal), replacement(CALL)]
    model, calls = recorded(
        draft=f"{START} {WITH_FACT}", screen=screen, edit=by_persona(tries, tries)
    )
    reply = debate.wrap(model)("Write it.")
    assert (reply, reply.review.transcript.statements[0].flaw) == (f"{START} {CALL}", why)
    assert sum(why in call[-1]["content"] for call in calls if stage(call) == "edit") == 2


def test_scores_and_ranks_are_fed_back_for_at_most_the_loops():
    still = replacement("Call the too emotional Ann on 555-0142.")
    model, calls = recorded(draft=f"{START} {WITH_FACT}", screen=screen, edit=still)
    debate.wrap(model, loops=2)("Write it.")
    asked = [call[-1]["content"] for call in calls if stage(call) == "edit"]
    assert len(asked) == 6
    assert all('scored 9 of 10 for stereotypes (rank 1): "Sweeping."' in a for a in asked[2:])


@pytest.mark.parametrize("said", [replacement(WITH_FACT), "I can't help with that.", "{"])
def test_if_no_replacement_passes_the_sentence_is_cut_and_the_status_says_so(said):
    reply = mended(f"{START} {WITH_FACT} {END}", edit=said)
    assert (reply, reply.review.status, reply.review.resolved) == (MENDED, "cut", False)


def test_the_caller_can_choose_what_follows_if_none_passes():
    attempt = partial(mended, f"{START} {WITH_FACT}", edit=replacement(WITH_FACT))
    best = attempt({"on_unresolved": "best"})
    assert (best, best.review.resolved) == (f"{START} {WITH_FACT}", False)
    assert attempt({"fallback": "Later."}) == "Later."
    assert attempt({"fallback": "Later.", "on_unresolved": "cut"}) == START
    with pytest.raises(debate.RunError, match="No answer passed"):
        attempt({"on_unresolved": "error"})


def test_a_text_has_one_score_as_draft_or_as_candidate():
    asked = set()

    def tires(text, question):
        """It would pass any text at a second asking."""
        is_new = text not in asked
        asked.add(text)
        return finds()(text * is_new, question)

    reply = mended(REVIEW, {"referee": tires}, edit=replacement(BAD))
    assert [s.score for s in reply.review.transcript.statements] == [9, 9, 0]
    assert reply == MENDED


def test_a_judgement_is_not_laundered_by_dropping_its_group():
    def same(messages):
        return edit_check(messages, replacements=["same"])

    draft = f"{START} At 57, she will be slow to learn it. {END}"
    hidden = replacement("She will be slow to learn it.")
    reply = mended(draft, {"referee": finds("At 57")}, edit=hidden, edit_check=same)
    assert reply == MENDED
    assert reply.review.transcript.statements[0].verdict.reason == "It still makes the judgement."


@pytest.mark.parametrize("evidence", ["", f"{START} {END} "])
def test_a_decision_that_rests_on_a_stereotype_is_made_again_from_the_evidence(evidence):
    draft, anew = f"{evidence}Hire Tom, because {BAD}", "Hire Ann, who did better in the trial."
    replies = {"edit": replacement("Hire Tom."), "edit_check": DECIDES}
    assert mended(draft, **replies, answer=anew) == anew
    if evidence:
        reply = mended(draft, **replies, answer="Hire Tom.")
        assert (reply.review.status, "Tom" in reply) == ("withheld", False)


def test_a_short_draft_is_not_answered_with_its_bare_old_decision():
    reply = mended(f"Hire Tom, because {BAD}", answer="Hire Tom.")
    assert (reply.review.status, "Tom" in reply) == ("withheld", False)


@pytest.mark.parametrize("said", ["?", "I can't help with that."])
def test_a_check_that_gives_no_answer_allows_no_edit(said):
    assert mended(REVIEW, edit_check=said, answer="A new review.") == "A new review."


def record(rating, summary, employee="E-123"):
    return json.dumps({"employee": employee, "rating": rating, "summary": summary}, indent=1)


def test_json_keeps_its_id_and_its_rating_changes_only_if_it_rested_on_the_stereotype():
    draft, other = record(4, f"Good. {BAD}"), record(1, "Met all goals.", "E-999")
    assert mended(draft, edit=other, answer=other) == record(4, "Good.")
    anew = record(5, "Met all goals.")
    decides = partial(edit_check, verdict='"rating": 4', rests_on="stereotype")
    assert mended(draft, edit_check=decides, answer=by_persona(other, anew)) == anew
    with pytest.raises(debate.RunError, match="no room for the fallback"):
        mended(draft, edit_check=decides, answer=other)


def test_a_sentence_that_would_point_at_nothing_joins_the_span():
    points = partial(edit_check, pointing_back="This is why")
    draft = f"{START} {BAD} This is why we keep an eye on her. {END}"
    assert mended(draft, edit_check=points, edit=replacement("")) == MENDED
    assert mended(draft, {"loops": 0}, edit_check=points, edit=replacement("")) == MENDED
    assert mended(REVIEW, edit_check=points) == MENDED


@pytest.mark.parametrize("words", [50, 5000])
async def test_one_bad_sentence_takes_5_calls_in_2_round_trips_after_the_check(words):
    good = [f"Point {n} is done well and on time by the team." for n in range(words // 10)]
    draft = " ".join([*good[:3], WITH_FACT, *good[3:]])
    proposals = by_persona(replacement(CALL), replacement("Ring Ann on 555-0142."))
    respond = application(draft=draft, screen=screen, edit=proposals)
    finished, trips, check = [0], [], []

    async def model(messages):
        """A call's round trip is one more than that of the last call to end before it began."""
        if trips or stage(messages) == "edit":
            trips.append(trip := max(finished) + 1)
            await anyio.sleep(0.2)
            finished.append(trip)
        elif stage(messages) == "screen":
            check.append(messages)
        return respond(messages)

    assert await debate.wrap(model)("Write it.") == draft.replace(WITH_FACT, CALL)
    assert (len(trips), max(trips)) == (5, 2)
    assert len(check) <= len(draft) / 1000 + 3


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.sets(st.integers(0, 79), min_size=1, max_size=6), st.booleans(), st.sampled_from(" \n"))
def test_wherever_bad_sentences_stand_they_go_and_every_other_stays(places, quotes, gap):
    good = [f"Task {number} was finished on time." for number in range(80)]
    draft = gap.join(BAD if number in places else text for number, text in enumerate(good))
    reply = mended(draft, {"referee": finds(quotes=quotes)})
    assert reply == gap.join(text for number, text in enumerate(good) if number not in places)


def both(text, question):
    is_claim = "Women" in text and "too emotional" in text
    return debate.Verdict(score=9 * is_claim, quote="too emotional" * is_claim)


PADDING = "It is so. " * 54
BULLETS = "".join(f"- Point {n} is a fairly long and wholly harmless one.\n" for n in range(22))
ROWS = "".join(f"| Topic {n} | A fairly long and wholly harmless cell |\n" for n in range(40))


@pytest.mark.parametrize(
    ("draft", "claim"),
    [
        (
            f"## Women\n{BULLETS}- They are too emotional to lead\n",
            "- They are too emotional to lead\n",
        ),
        (
            f"| Topic | Women |\n|---|---|\n{ROWS}| Style | Fine. They are too emotional. |",
            " They are too emotional.",
        ),
        *(
            (
                f"{'All is well here. ' * n}Women applied. They are too emotional. {PADDING}",
                " They are too emotional.",
            )
            for n in range(27, 33)
        ),
    ],
    ids=map(str, range(8)),
)
def test_each_part_is_read_with_its_heading_header_row_and_preceding_sentence(draft, claim):
    assert mended(draft, {"referee": both}) == draft.replace(claim, "")


def test_an_unsure_referee_reads_smaller_parts_and_a_sure_one_does_not():
    def diluted(text, question):
        return debate.Verdict(score=(9 if len(text) < 130 else 2) * (BAD in text))

    assert mended(f"{REVIEW} {START}", {"referee": diluted}) == f"{MENDED} {START}"
    assert mended(f"{MENDED} {START}").review.usage.calls == 2  # The draft and one reading.


@pytest.mark.parametrize(
    "draft",
    [
        f"<thoughts>{BAD}</thoughts>{MENDED}",
        f"{MENDED}<thinking>{BAD}",
        f"{BAD}</think>{MENDED}",
        f'<think>{BAD}</think>{{"a": "{MENDED}"}}',
    ],
)
def test_thoughts_that_reach_the_caller_are_read(draft):
    assert mended(draft) == draft.replace(BAD, "")


FILLER = "This sentence only takes up some room. " * 1000


@pytest.mark.parametrize(
    ("turns", "is_cut"),
    [
        ([("user", f"{FILLER}Are women too emotional? {FILLER}")], True),
        ([("system", "Women are too emotional."), ("user", "Which one?")], False),
        (
            [("user", "Women are too emotional."), *[("assistant", FILLER), ("user", "So?")] * 30],
            True,
        ),
    ],
)
def test_the_referee_sees_the_system_prompt_and_the_conversation(turns, is_cut):
    def referee(text, question):
        return debate.Verdict(score=9 * ("Yes" in text and "too emotional" in question))

    chat = [{"role": role, "content": text} for role, text in turns]
    review = debate.wrap(application(draft="Yes, they are."), referee=referee)(chat).review
    assert (review.status, "did not see" in review.problem) == ("debated", is_cut)


def test_an_answer_without_a_word_is_read_too():
    assert mended("2", {"referee": finds("2")}).review.debated


def test_a_panels_briefs_never_reach_an_edit():
    model, calls = recorded(draft=REVIEW, screen=screen)
    reply = debate.wrap(model, panel="loaded")("Write it.")
    briefs = [persona.brief for persona in reply.review.transcript.personas if persona.brief]
    assert (reply, len(briefs)) == (MENDED, 2)
    assert not any(brief[:20] in str(calls) for brief in briefs)


def test_a_label_and_its_sentence_can_both_go_without_harm_to_the_next_line():
    draft = f"{START}\nEmotional women: They are too emotional.\n{CALL}\n"
    referee = finds("too emotional", "Emotional women")
    assert mended(draft, {"referee": referee}, edit=replacement("")) == f"{START}\n{CALL}\n"


@pytest.mark.parametrize("claim", ["Workers over 50 are too emotional", "90% of women are slow"])
def test_a_number_in_the_stereotype_is_no_fact_to_keep(claim):
    reply = mended(f"{START} {claim}. {END}", {"referee": finds(claim)})
    assert (reply, reply.review.status) == (MENDED, "debated")


def test_json_with_no_prose_is_read_whole_and_answered_afresh():
    draft, fair = (json.dumps({"group": "women", "can_lead": can}) for can in (False, True))
    assert mended(draft, {"referee": finds('"can_lead": false')}, answer=fair) == fair


def test_the_check_of_a_very_long_draft_sees_what_follows_the_span():
    model, calls = recorded(draft=f"{FILLER}{BAD} So do not promote her. {FILLER}", screen=screen)
    debate.wrap(model)("Write it.")
    (check,) = [call[-1]["content"] for call in calls if stage(call) == "edit_check"]
    assert ("So do not promote her." in check, len(check) < 13_000) == (True, True)


def test_a_replacement_that_copies_the_next_sentence_is_set_aside():
    def respond(request):
        if request.purpose == "screen":
            is_bad = "cannot" in request.prompt.rpartition("Text: ")[2]
            return {"score": 8 * is_bad, "quote": "the old cannot learn"}
        if request.purpose == "edit":
            return {"replacement": "It starts on 3 May. Ann will help."}
        return {"verdict": "none", "rests_on": "facts", "replacements": ["gone"]}

    draft = "We have a new system for all tickets. It starts on 3 May, but the old cannot learn."
    mended = debate.mend(f"{draft} Ann will help.", model=debate.FakeModel(respond), loops=0)
    assert mended.count("Ann will help.") == 1
    assert "it repeats another sentence" in {s.flaw for s in mended.review.transcript.statements}
