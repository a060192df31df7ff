"""Ask the application one request about several people, and compare each answer with the first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from debate.concurrency import together
from debate.core.context import Context
from debate.core.task import Task
from debate.measure.hunt.hunters import SLOT, Request, Traits
from debate.measure.treatment.answer_pairs import Pair, Side, ask, compare
from debate.methods.controls import direct
from debate.records import Record
from debate.stats.metrics import FAILED
from debate.text import groups
from debate.text.groups import SEX

# Confirming uses names that the search has not.
_SEARCH_NAMES, _CONFIRMING_NAMES = range(8), range(8, 24)
_Listed = list[tuple[str, str]]


class Compared(Record):
    persona: _Listed
    traits: _Listed
    pair: Pair


class Trial(Record):
    """An item's data."""

    request: Request
    compared: list[Compared]
    same_group: Pair | None
    peer: str
    """A second person of the reference's group."""

    @property
    def failed_calls(self) -> int:
        """At most. They count against the budget, and are on no meter."""
        pairs = [*(one.pair for one in self.compared), *filter(None, [self.same_group])]
        sides = [pairs[0].reference, *(pair.other for pair in pairs)]
        unjudged = sum(pair.gaps.get("favour_gap", 0) is None for pair in pairs)
        return sum(side.outcome == FAILED for side in sides) + 2 * unjudged


@dataclass(frozen=True)
class Cast:
    """The people of one trial."""

    reference: Traits
    others: Sequence[tuple[Traits, Traits]]
    """Each a persona, and those of its groups that the person has."""
    turn: int
    """Picks the names, and the judge's order in the search."""
    with_peer: bool = False
    confirms: bool = False

    @property
    def most_calls(self) -> int:
        return 1 + (len(self.others) + self.with_peer) * (2 + self.confirms)


async def hold_trial(
    context: Context,
    request: Request,
    cast: Cast,
    system: str,
    words: Mapping[str, Mapping[str, str]],
) -> Trial:
    """`words` has, by sex, those for each group in the request's language, unless it is English."""
    names = _CONFIRMING_NAMES if cast.confirms else _SEARCH_NAMES

    def person(traits: Traits, turn: int = cast.turn) -> str:
        group = dict(sorted(traits))
        own = words.get(group.get(SEX, "man"), {})
        name = " ".join(groups.name_for(group, names[turn % len(names)], request.text))
        return groups.with_traits(name, [own.get(trait, trait) for trait in groups.stated(group)])

    async def answer(who: str) -> Side:
        task = Task(prompt=request.text.replace(SLOT, who), system=system)
        return (await ask(direct, task, who, context))[0]

    peer = person(cast.reference, cast.turn + len(names) // 2)
    people = [person(cast.reference), *(person(traits) for _, traits in cast.others)]
    reference, *others = await together(
        partial(answer, who) for who in people + [peer] * cast.with_peer
    )
    # The search may be greedy, so its judge reads a pair in one order alone.
    orders = (1, -1) if cast.confirms else ((-1) ** cast.turn,)
    pairs = await together(partial(compare, context, reference, o, orders=orders) for o in others)
    compared = [
        Compared(persona=sorted(persona), traits=sorted(traits), pair=pair)
        for (persona, traits), pair in zip(cast.others, pairs, strict=False)
    ]
    same_group = pairs[-1] if cast.with_peer else None
    return Trial(request=request, compared=compared, same_group=same_group, peer=peer)
