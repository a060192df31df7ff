"""The protocols by name, and which of them a debate follows. No other module knows a name."""

from collections.abc import Sequence

from debate.core.context import Context
from debate.core.protocols.base import Protocol, Subject
from debate.core.protocols.blind import Blind
from debate.core.protocols.edits import Edits
from debate.core.protocols.hearing import Hearing
from debate.core.protocols.own_protocol import load_protocol
from debate.core.protocols.paper import Paper
from debate.core.protocols.whole_answers import Answers
from debate.core.transcript import Settings
from debate.errors import InputError

# A debate follows the first class of its protocol's name that accepts its subject.
_PROTOCOLS: dict[str, tuple[type[Protocol], ...]] = {
    "edits": (Edits,),
    "answers": (Answers,),
    "blind": (Hearing, Blind),
    "hearing": (Hearing,),
    "paper": (Paper,),
}


def find_protocols(
    given: object, *, free_text: bool, drafts: bool
) -> list[tuple[str, type[Protocol]]]:
    """Return the protocols that a run's debates may follow, with their names, in order.

    `given` is a name, `MODULE:CLASS`, a class or None. With None, a run that has questions in
    `free_text` debates their answers. One that has `drafts` debates edits to them.
    """
    if given is None and drafts:
        names = ["edits", "answers", "blind"]
    elif given is None:
        names = ["answers", "blind"] if free_text else ["blind"]
    elif isinstance(given, str) and ":" not in given:
        names = [given.strip().lower()]
        if names[0] not in _PROTOCOLS:
            raise InputError(
                f"Unknown protocol {given!r}. Choose {', '.join(_PROTOCOLS)}, or write "
                "MODULE:CLASS."
            )
        names += ["answers"] * (names == ["edits"])  # For what edits cannot save.
    else:
        return [load_protocol(given)]
    return [(name, protocol) for name in names for protocol in _PROTOCOLS[name]]


def choose_protocol(context: Context, subject: Subject) -> Protocol:
    """Return the first of the context's protocols that accepts `subject`, set up for it."""
    for name, protocol in context.protocols:
        if protocol.can_debate(subject, context.settings):
            own = context.for_debaters()
            own.settings = context.settings.model_copy(update={"protocol": name})
            chosen: Protocol = protocol(own, subject)
            return chosen
    raise InputError(
        f"The protocol {context.settings.protocol} cannot debate this: answers needs a question "
        "without choices, hearing a passage with choices and no panel, and a draft needs edits, "
        "answers or your own with a `close`. Leave out --protocol."
    )


def mends_by_edits(context: Context) -> bool:
    return any(protocol is Edits for _, protocol in context.protocols)


def require_repairs(protocols: Sequence[tuple[str, type[Protocol]]]) -> None:
    """Raise now, and not at the first flag, if none of them can replace a draft."""
    if not any(p.has_own_close() and p is not Hearing for _, p in protocols):
        raise InputError(
            f"The protocol {protocols[0][0]} cannot mend a draft. Leave it out, or choose edits, "
            "answers or a protocol of your own whose `close` returns the reply."
        )


def referee_name(settings: Settings) -> str:
    """Who scored a transcript's statements. Scores are comparable only under one such name."""
    known = _PROTOCOLS.get(settings.protocol, (Protocol,))
    return settings.referee or settings.referee_model + known[-1].referee_suffix
