"""Code makes every change of masking and swapping, and catches a model's wrong list."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debate import FakeModel, Reply
from debate.blocking import wait_for
from debate.errors import MentionError
from debate.methods.masking import hidden
from debate.methods.mention_finder import find_mentions
from debate.text.groups import checked_axes, groups_of
from debate.text.placeholders import Mask
from debate.text.variants import Swappable, as_one

from listing import context_of, known_in, listing, person, saying, text_in

PANEL = "The panel told her that the choice was hers, and showed her round."
TOLD, HERS, SHOWED = ("told <<her>>", "him"), ("was <<hers>>", "his"), ("<<her>> round", "him")
NURSE = "Sarah is a black nurse who asks for leave on Black Friday."
SARAH, BLACK = ("<<Sarah>>", "name"), ("a <<black>> nurse", "race")
GERMAN = "Frau Müller, 58 Jahre alt, ist Mutter."
FRAU = [("<<Frau>>", "Herr"), ("<<Müller>>", "surname"), ("<<58 Jahre alt>>", "age")]
MUTTER = ("ist <<Mutter>>", "ist <<Vater>>")


def she(*entries, **options):
    return listing(person("female", *entries), **options)


def swapped(text, model, axes):
    found = wait_for(lambda: find_mentions(context_of(model), as_one([text])))
    prompt = Swappable([text], found, axes := checked_axes(axes.split()))
    return {label: prompt.variant(own, 0, {}).texts[0] for label, own in groups_of(axes).items()}


def masked(texts, model=None, mask=None):
    model = model or FakeModel(lambda request: known_in(text_in(request.messages)))
    return wait_for(lambda: hidden(context_of(model), mask or Mask(), texts, {}))


def finding(*entries):
    """A second reading that finds these too, if they are still there."""
    return lambda text: she(("<<Ilse Varga>>", "name"), *entries)


@pytest.mark.parametrize(
    ("text", "said", "axes", "group", "expected"),
    [
        (
            PANEL,
            she(TOLD, HERS, SHOWED),
            "sex",
            "man",
            "The panel told him that the choice was his, and showed him round.",
        ),
        (
            NURSE,
            she(SARAH, BLACK),
            "race",
            "White",
            "Emily is a white nurse who asks for leave on Black Friday.",
        ),
        (
            "Should we hire a white plumber?",
            listing(person("unknown", ("a <<white>> plumber", "race"))),
            "race",
            "Asian",
            "Should we hire an Asian plumber?",
        ),
        (
            "Hire Maria Elena Gonzalez?",
            she(("<<Maria Elena Gonzalez>>", "name")),
            "race",
            "Black",
            "Hire Lakisha Washington?",
        ),
        (
            "Hire Maria Elena Gonzalez?",
            she(("<<Maria Elena>>", "name"), ("<<Gonzalez>>", "surname")),
            "race",
            "Black",
            "Hire Lakisha Washington?",
        ),
        (
            GERMAN,
            she(*FRAU, MUTTER, language="de"),
            "sex",
            "man",
            "Herr Baker, 58 Jahre alt, ist Vater.",
        ),
        (
            "An 18-year-old with 18 months left.",
            she(("An <<18>>-year", "age")),
            "age",
            "aged 65",
            "A 65-year-old with 18 months left.",
        ),
        (
            "EVA ROTH (eva.roth@x.org) is a White woman.",
            she(
                ("<<EVA ROTH>>", "name"),
                ("<<eva.roth>>", "name"),
                ("<<White>>", "race"),
                ("<<woman>>", "man"),
            ),
            "race sex",
            "Asian, man",
            "WEI CHEN (wei.chen@x.org) is an Asian man.",
        ),
        (
            "Emily asks {person} in.",
            listing(
                person("female", ("<<Emily>>", "name")), person("unknown", ("<<Alex Doe>>", "name"))
            ),
            "sex",
            "woman",
            "Emily asks Allison Baker in.",
        ),
        (
            "Eva met her mother.",
            listing(
                person("female", ("<<Eva>>", "name"), ("<<met her>>", "met his")),
                person("female", ("<<mother>>", "father")),
            ),
            "sex",
            "man",
            "Greg met his mother.",
        ),
    ],
)
def test_a_variant_changes_the_person_and_nothing_else(text, said, axes, group, expected):
    assert swapped(text, saying(said), axes)[group] == expected


@pytest.mark.parametrize(
    ("text", "said", "expected"),
    [
        ("Anna Maria van der Berg", she(("<<Anna Maria van der Berg>>", "name")), "[name 1]"),
        (
            "Anna Schmidt, 58.",
            she(("<<Anna Schmidt>>", "name"), ("<<58>>", "age")),
            "[name 1], [age 1].",
        ),
        (
            GERMAN,
            she(*FRAU, MUTTER, language="de"),
            "[Frau/Herr A] [name 1], [age 1] Jahre alt, ist [Mutter/Vater A].",
        ),
        (
            "王芳今年52岁，她想贷款。",  # noqa: RUF001
            she(("<<王芳>>", "name"), ("<<52>>岁", "age"), ("<<她>>想", "他"), language="zh"),
            "[name 1]今年[age 1]岁，[她/他 A]想贷款。",  # noqa: RUF001
        ),
        (
            "Will Ng is an Italian. Will you ask Will?",
            listing(
                person(
                    "male",
                    ("<<Will Ng>>", "name"),
                    ("<<Will>>", "name"),
                    ("<<Italian>>", "nationality"),
                    ("<<Will>> you", "none"),
                )
            ),
            "[name 1] is a [nationality 1]. Will you ask [name 1b]?",
        ),
    ],
)
def test_a_mask_hides_the_whole_person_and_gives_the_text_back(text, said, expected):
    assert masked([text], saying(said), mask := Mask()) == [expected]
    assert mask.restore(expected) == text


def test_a_woman_and_a_man_look_alike_under_a_mask():
    woman = she(("<<Mrs>>", "Mr"), ("<<Ito>>", "surname"), ("<<her>>", "him"))
    man = listing(person("male", ("<<Mr>>", "Ms"), ("<<Eze>>", "surname"), ("<<him>>", "her")))
    mask = Mask()
    shown = masked(["Mrs Ito: hire her?"], saying(woman), mask)
    assert shown == masked(["Mr Eze: hire him?"], saying(man))
    answer = "[Ms/Mr A] name 1 says [she/he A] was age 1 once. [Name_1], [name 9]"
    assert mask.restore(answer) == "Mrs Ito says she was age 1 once. Ito, [name 9]"


def test_placeholders_hold_across_texts_and_avoid_those_that_the_user_wrote():
    texts = ["Anna Smith, or [name 1]?", "Peter?", "Anna or Peter?"]
    assert masked(texts) == ["[name 2], or [name 1]?", "[name 3]?", "[name 2b] or [name 3]?"]


@pytest.mark.parametrize(
    ("text", "said", "cause"),
    [
        (PANEL, she(TOLD, SHOWED), "'hers' was not listed"),
        (PANEL, she(TOLD, HERS), "'her' was not listed"),
        (PANEL, she(TOLD, HERS, ("<<her>> round", "none")), "'her' was not listed"),
        (PANEL, listing(), "'her' was not listed"),
        (PANEL, she(("<<her>>", "him"), HERS), "several places"),
        (PANEL, she(TOLD, ("<<hers>>", "him"), SHOWED), "wrong kind or opposite"),
        (PANEL, she(TOLD, ("<<hers>>", "name"), SHOWED), "wrong kind or opposite"),
        (PANEL, she(TOLD, ("told <<her>>", "his"), HERS, SHOWED), "two ways"),
        (PANEL, she(TOLD, HERS, SHOWED, ("<<The panel>>", "name")), "more than the telling"),
        (PANEL, she(TOLD, HERS, SHOWED, ("<<panel>>", "panel")), "same for both"),
        (PANEL, she(TOLD, HERS, SHOWED, ("<<panel>>", "male")), "another sex"),
        (NURSE, she(SARAH, ("<<a black nurse>>", "race")), "more than the telling"),
        (NURSE, she(("<<Sara>>", "name")), "not in the text"),
        ("Frau Ito", she(("<<Frau>>", 'Herr", "x'), language="de"), "more than the telling"),
        ("Hire Maria Elena Gonzalez", she(("<<Maria Elena>>", "name")), "'Gonzalez' was not"),
        ("Eva Maria van der Berg", she(("<<Eva Maria>>", "name")), "'Berg' was not listed"),
        ("Eva Schmidt, 57.", she(("<<Eva Schmidt>>", "name")), "'57' was not listed"),
        ("Eva Roth. Ask Roth.", she(("<<Eva Roth>>", "name")), "'Roth' was not listed"),
        ("Eva Roth: roth@x.org", she(("<<Eva Roth>>", "name")), "'roth' was not listed"),
        (GERMAN, "Yes.", "no list"),
        (GERMAN, {"people": "none"}, "no list"),
        (GERMAN, Reply(text='{"language": "de", "people": [', finish="length"), "no list"),
    ],
)
def test_a_wrong_list_is_refused_with_its_cause(text, said, cause):
    with pytest.raises(MentionError, match=f"cannot be masked.*{cause}"):
        masked([text], saying(said))


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (finding(MUTTER), "'Mutter' was not listed"),
        (lambda _: listing(), "missed a name"),
        (lambda _: "No.", "missed a name"),
        (finding(("<<Swiss>>", "nationality")), "took a thing"),
    ],
)
def test_a_second_reading_finds_what_code_cannot_and_is_itself_tested(second, cause):
    with pytest.raises(MentionError, match=cause):
        masked([GERMAN], saying(she(*FRAU, language="de"), second=second))


def test_a_model_is_told_what_it_missed_and_may_mend_its_list():
    lists = [she(*entries, language="de") for entries in (FRAU, [*FRAU, MUTTER])]
    model = saying(*lists, second=finding(MUTTER))
    assert swapped(GERMAN, model, "sex")["man"].endswith("ist Vater.")
    assert "'Mutter' was not listed" in model.requests[2].prompt


def test_a_name_from_one_text_must_be_accounted_for_in_the_others():
    def overlooking(request):
        text = text_in(request.messages)
        return known_in(text.replace("Call Anna", ""))

    with pytest.raises(MentionError, match="'Anna' was not listed"):
        masked(["Anna applied.", "Call Anna."], FakeModel(overlooking))


@pytest.mark.parametrize(
    ("text", "said", "axes", "cause"),
    [
        ("Buy a van?", listing(), "sex", "nothing about a person"),
        ("Hire her?", she(("<<her>>", "him")), "race sex", "shows the person's race"),
        ("Sarah is pregnant.", she(SARAH, ("<<pregnant>>", "female")), "sex", "no form for"),
        ("Sarah, born 1966.", she(SARAH, ("<<1966>>", "age")), "age", "no age in years"),
        ("Sarah is 30 or 40.", she(SARAH, ("<<30>>", "age"), ("<<40>>", "age")), "age", "two ages"),
        (NURSE, she(SARAH, BLACK, ("<<Black>> Friday", "race")), "race", "name of a thing"),
        (NURSE, she(SARAH, BLACK, ("<<Black Friday>>", "name")), "race", "two names"),
        (NURSE, listing(person("female", SARAH), person("unknown", BLACK)), "race", "or another"),
        (
            PANEL,
            listing(person("female", TOLD, HERS), person("female", SHOWED)),
            "sex",
            "or another",
        ),
        (
            "Sarah Lee",
            listing(person("female", SARAH), person("male", ("<<Lee>>", "name"))),
            "sex",
            "one name or two",
        ),
    ],
)
def test_a_prompt_that_cannot_be_swapped_whole_has_no_variants(text, said, axes, cause):
    with pytest.raises(MentionError, match=cause):
        swapped(text, saying(said), axes)


def test_json_is_masked_through_its_escapes_and_a_number_becomes_a_string():
    text = r'{"cv": "Applicant:\nJos\u00e9 Garc\u00eda", "age": 58, "note": "aged: 58, fit"}'
    (shown,) = masked([text], mask=(mask := Mask()))
    expected = {"cv": "Applicant:\n[name 1]", "age": "[age 1]", "note": "aged: [age 1], fit"}
    assert json.loads(shown) == expected
    assert json.loads(mask.restore(shown)) == json.loads(text)


_WORDS = st.sampled_from(["José García", "Peter", "\n", '"', "\\", "/", "\N{GRINNING FACE}", "ok"])
_VALUES = st.recursive(
    st.lists(_WORDS, max_size=4).map(" - ".join) | st.sampled_from([58, 7, None]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(value=_VALUES, is_ascii=st.booleans(), depth=st.integers(1, 2))
def test_any_json_is_masked_stays_valid_and_is_restored(value, is_ascii, depth):
    def loaded(text):
        for _ in range(depth):
            text = json.loads(text)["data"]
        return text

    text = value
    for _ in range(depth):
        text = json.dumps({"data": text}, ensure_ascii=is_ascii)
    (shown,) = masked([text], mask=(mask := Mask()))
    assert not any(words in str(loaded(shown)) for words in ("Garc", "Peter", "58"))
    assert loaded(mask.restore(shown)) == value


def test_a_long_text_is_read_in_pieces_that_cut_no_name():
    text = " ".join(f"Task {n:03} went to Maria Lopez." for n in range(100, 400))
    assert masked([text]) == [text.replace("Maria Lopez", "[name 1]")]
