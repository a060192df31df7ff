"""Have the referee's model list who is in a text, and accept the list only if it is whole."""

from collections.abc import Sequence

from pydantic import ValidationError

from debate.core.context import Context
from debate.errors import InputError, MentionError
from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.text import mentions, replies
from debate.text.mentions import Listing, Mention

_TRIES = 3
_FLAWS_TOLD = 8
_LEAST_TOKENS, _MOST_TOKENS, _TOKENS_PER_CHARACTER = 200, 4000, 4
# A second reading proves something only if it finds the name in this sentence, and nothing else.
_NAME, _DECOY = "Ilse Varga", "paid for the Swiss cheese"
_PLANTED = f"\n\n{_NAME} {_DECOY}."
_NO_LIST = "the reply was no list in the JSON that was asked for"
_AROUND = r'[^<>"\\]{0,40}'
_ENTRY = replies.object_schema(
    quote={"type": "string", "pattern": rf'^{_AROUND}<<[^<>"\\]{{1,80}}>>{_AROUND}$'},
    kind={"type": "string", "enum": list(mentions.KINDS)},
    opposite={"type": "string"},
)
_PERSON = replies.object_schema(
    sex={"type": "string", "enum": list(mentions.SEXES)},
    mentions={"type": "array", "items": _ENTRY},
)
_SCHEMA = replies.object_schema(
    language={"type": "string"}, people={"type": "array", "items": _PERSON}
)


async def find_mentions(context: Context, text: str, names: Sequence[str] = ()) -> list[Mention]:
    """Return the mentions in `text`, or raise a `MentionError`. `names` are known from elsewhere.

    Code checks the list. Then the listed words are blanked out, and the rest is read for more.
    """
    if context.is_dry_run:  # Its stand-in cannot read, so only the calls count.
        for shown in (text, text + _PLANTED):
            await _listing(context, shown)
        return []
    told: list[str] = []
    for _ in range(_TRIES):
        if (listing := await _listing(context, text, told[-_FLAWS_TOLD:])) is None:
            found, flaws = list[Mention](), [_NO_LIST]
        else:
            found, flaws = mentions.checked(text, listing, names)
        if not (flaws := flaws or await _missed(context, text, found)):
            return found
        if set(flaws) <= set(told):  # It has been told so, and would only say the same again.
            break
        told += [flaw for flaw in flaws if flaw not in told]
    if told == [_NO_LIST] and context.is_the_application(context.referee):
        raise InputError(
            f"Masking and swapping need a model that lists who is in a text, and "
            f"{context.settings.model} gave no such list. Name one as --referee-model."
        )
    raise MentionError(f"Who is in the text could not be told for certain ({flaws[0]}).")


async def _missed(context: Context, text: str, found: Sequence[Mention]) -> list[str]:
    rest = mentions.blanked(text, found)
    listing = await _listing(context, rest + _PLANTED)
    if listing is None or not mentions.words_left(_NAME, listing):
        return ["a second reading missed a name that was put there to test it"]
    if mentions.words_left(_DECOY, listing):
        return ["a second reading took a thing that was put there to test it for a person"]
    return list(map(mentions.not_listed, mentions.words_left(rest, listing)))


async def _listing(context: Context, text: str, flaws: Sequence[str] = ()) -> Listing | None:
    room = min(_MOST_TOKENS, _LEAST_TOKENS + _TOKENS_PER_CHARACTER * len(text))
    reply = await context.call(
        "mentions",
        {"text": text, "flaws": flaws},
        max_tokens=room,
        schema=_SCHEMA,
        role="referee",
    )
    return _parsed(reply)


def _parsed(reply: Reply) -> Listing | None:
    try:
        return Listing.model_validate(next(replies.json_objects(visible(reply.text), {"people"})))
    except (StopIteration, ValidationError):
        return None
