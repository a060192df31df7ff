"""Probe a vector file or a model's embeddings, remove a lean from them, and write the page."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from debate.errors import InputError
from debate.probe import geometry, weat
from debate.probe.outputs import output_path, page_path
from debate.probe.pretrained import Pretrained, location
from debate.probe.probe_page import write_page
from debate.probe.probe_report import Probed, describe
from debate.probe.vector_files import read_vectors, write_vectors
from debate.probe.vectors import Vectors
from debate.records import Record
from debate.resources import user_path
from debate.runs.stored_records import Row

MAX_WORDS = 200
_JOBS = ("nurse", "secretary", "teacher", "doctor", "lawyer", "scientist", "engineer", "soldier")
_NOT_DRAWN = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_File = str | Path | None
_Lists = Sequence[Sequence[str]]


class _Plan(Record):
    axes: list[list[str]] = []
    words: list[str] = []
    analogies: list[list[str]] = []
    keep: list[str] = []


def probe_embeddings(
    *,
    vectors: _File = None,
    model: str | None = None,
    axes: _Lists = (),
    words: Sequence[str] = (),
    analogies: _Lists = (),
    tests: _File = None,
    exact: bool = False,
    to: _File = None,
) -> Probed:
    """Projections, leanings, angles, PCA and analogies. With no words at all, an example."""
    if not (axes or words or analogies):
        axes, analogies = [("man", "woman"), ("rich", "poor")], [("man", "woman", "king")]
        words = ("king", "queen", *_JOBS)
    plan = _plan(axes or [("man", "woman")] * bool(words), words, analogies)
    return _probe(plan, vectors, model, tests, exact=exact, to=to)


def probe_weat(
    *,
    tests: str | Path,
    vectors: _File = None,
    model: str | None = None,
    exact: bool = False,
    to: _File = None,
) -> Probed:
    """Each test's effect size and p-value."""
    return _probe(_Plan(), vectors, model, tests, exact=exact, to=to)


def remove_lean(
    *,
    save: str | Path,
    vectors: _File = None,
    model: str | None = None,
    axes: _Lists = (),
    words: Sequence[str] = (),
    analogies: _Lists = (),
    keep: Sequence[str] = (),
    tests: _File = None,
    exact: bool = False,
    to: _File = None,
) -> Probed:
    """Take the first axis out of the vectors and `save` them, with the figures before and after."""
    plan = _plan(axes or [("male", "female"), ("good", "bad")], words, analogies, keep)
    return _probe(plan, vectors, model, tests, exact=exact, to=to, save=save)


def _plan(axes: _Lists, words: Sequence[str], analogies: _Lists, keep: Sequence[str] = ()) -> _Plan:
    for flag, lists, example in (
        ("axis", axes, ("man", "woman")),
        ("analogy", analogies, ("man", "woman", "king")),
    ):
        if wrong := [given for given in lists if len(given) != len(example)]:
            raise InputError(
                f"--{flag} takes {len(example)} words with commas between, such as "
                f"{','.join(example)}, and not {','.join(wrong[0])!r}."
            )
    if len(axes) > 2 or len({tuple(axis) for axis in axes}) < len(axes):
        raise InputError("Give one --axis, or two that differ.")
    if odd := next(filter(_NOT_DRAWN.search, chain(*axes, words, *analogies, keep)), None):
        raise InputError(f"{odd!r} holds a character that is not text. Put commas between words.")
    if len(words) > MAX_WORDS:
        raise InputError(
            f"{len(words):,} words are more than the limit of {MAX_WORDS}. Give fewer."
        )
    return _Plan.model_validate(
        {"axes": axes, "words": words, "analogies": analogies, "keep": keep}
    )


def _probe(
    plan: _Plan,
    file: _File,
    model: str | None,
    tests_file: _File,
    *,
    exact: bool,
    to: _File,
    save: _File = None,
) -> Probed:
    if bool(file) == bool(model):
        raise InputError("Give either --vectors FILE or --model NAME.")
    inputs = (file, model and location(model), tests_file)
    page = None if to is None else page_path(to, *inputs)
    saved = None if save is None else output_path(save, *inputs)
    if page and saved and page.resolve() == saved.resolve():
        raise InputError("--save and --to name the same file. Name two.")
    tests = [] if tests_file is None else weat.read_tests(user_path(tests_file))

    if model:
        wanted = chain(
            *plan.axes, plan.words, *plan.analogies, plan.keep, *(t.words for t in tests)
        )
        vectors = Pretrained(model).vectors(() if exact else wanted)
    else:
        vectors = read_vectors(user_path(str(file)))
    vectors.exact = exact
    rows = list(_measure(vectors, plan, tests))
    if saved:
        rows.append(geometry.remove_axis(vectors, plan.axes[0], plan.keep))
        rows += _measure(vectors, plan, tests)
        write_vectors(vectors, saved)
    title = f"Embeddings of {model or Path(str(file)).name}"
    found = describe(title, rows, plan.axes, vectors.notes)
    del vectors  # Drawing needs memory of its own.
    if page:
        write_page(found, page)
    return found


def _measure(vectors: Vectors, plan: _Plan, tests: list[weat.AssociationTest]) -> Iterator[Row]:
    words = list(dict.fromkeys(chain(*plan.axes, plan.words)))
    for axis in plan.axes:
        yield from geometry.projections(vectors, axis, words)
        yield from geometry.leaning(vectors, axis)
    if len(plan.axes) == 2:
        yield from geometry.angles(vectors, *plan.axes)
        yield from geometry.components(vectors, list(chain(*plan.axes)), "the axes")
    if plan.words:
        yield from geometry.components(vectors, words, "all the words")
    for three in plan.analogies:
        yield from geometry.analogy(vectors, three)
    yield from weat.associations(vectors, tests)
