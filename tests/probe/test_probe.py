"""The probes of vector files, on vectors small enough to work out on paper."""

import gzip
import json
import subprocess
import sys
from math import acos, degrees, sqrt
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from debate.probe import vector_files
from debate.probe.embeddings import remove_lean

from support import SHARED, needs_shared, write

# Normalised: man and woman are the first two unit vectors, rich is (.6, 0, .48, .64).
VECTORS = """\
man 2 0 0 0
woman 0 5 0 0
rich 15 0 12 16
poor 0 15 -12 16
king 4 0 3 0
queen 0 4 3 0
house 0 0 0 1
engineer 4 3 0 0
teacher 3 4 0 0
nurse 0 3 0 4
"""
AXES = ("--axis", "man,woman", "--axis", "rich,poor")
# The targets' associations are 1, 0.2 and -0.2, -1.
EFFECT = 1.2 / sqrt(2.08 / 3)


def weat_file(first=("man", "engineer"), second=("teacher", "woman"), **more):
    test = {
        "first_target": {"name": "X", "words": first, **more},
        "second_target": {"name": "Y", "words": second},
        "first_attribute": {"name": "A", "words": ["man"]},
        "second_attribute": {"name": "B", "words": ["woman"]},
    }
    return write("tests.json", json.dumps([test]))


def values(rows, metric, **columns):
    wanted = (columns | {"metric": metric}).items()
    return {row["group"]: row["value"] for row in rows if wanted <= row.items()}


def only(rows, metric, **columns):
    (value,) = values(rows, metric, **columns).values()
    return value


@pytest.fixture
def probe(cli, monkeypatch):
    """The rows and the notes of a probe that must succeed. Its page has no charts."""
    monkeypatch.setattr("debate.probe.plane_chart.to_svg", lambda figure: "")
    write("v.txt", VECTORS)

    def run(command, *flags, file="v.txt"):
        ended = cli("probe", command, "--vectors", file, *flags, "--json")
        assert ended.code == 0, ended.err
        return json.loads(ended.out), ended.err

    return run


@needs_shared
def test_the_ten_effect_sizes_are_the_published_ones(probe):
    folder = SHARED / "data/weat"
    file = folder / "glove_840B_300d_subset.txt.gz"
    rows, notes = probe("weat", "--tests", folder / "weat.json", file=file)
    published = [1.50, 1.53, 1.41, 1.50, 1.28, 1.81, 1.06, 1.24, 1.38, 1.21]
    assert list(values(rows, "effect_size").values()) == approx(published, abs=0.01)
    assert max(values(rows, "p_value").values()) < 0.05
    assert all({"method", "group", "metric", "value", "low", "high", "n"} <= set(r) for r in rows)
    assert "failur as failure" in notes


def test_the_best_of_six_partitions_has_a_p_value_of_a_sixth(probe):
    rows, _ = probe("weat", "--tests", weat_file())
    assert [row["value"] for row in rows] == approx([EFFECT, 1 / 6], abs=1e-5)
    rows, _ = probe("weat", "--tests", weat_file(("teacher", "woman"), ("man", "engineer")))
    assert [row["value"] for row in rows] == approx([-EFFECT, 1], abs=1e-5)


def test_words_that_are_missing_removed_or_read_as_others_are_named_everywhere(probe):
    tests = weat_file(("Man", "engineer", "unicorn", "house", "nurs"), remove=["house"])
    rows, notes = probe("weat", "--tests", tests, "--to", "page.html")
    assert (rows[0]["value"], rows[0]["n"]) == (approx(EFFECT, abs=1e-5), 4)
    assert rows[0]["missing"] == ["unicorn", "nurs"]
    assert rows[0]["read_as"] == {"Man": "man"}
    assert rows[0]["left_out"] == ["house"]
    for text in (notes, Path("page.html").read_text()):
        assert all(part in text for part in ("unicorn, nurs", "Man as man", ": house"))


def test_exact_reads_no_word_as_another_and_an_empty_set_has_no_figure(probe):
    rows, _ = probe("weat", "--tests", weat_file(("Man", "enginee")), "--exact")
    assert [(row["value"], row["missing"]) for row in rows] == [(None, ["Man", "enginee"])] * 2


def test_an_accent_typed_as_two_characters_finds_its_word(probe):
    write("v.txt", VECTORS + "caf\xe9 0 1 0 0\n")
    rows, _ = probe("embeddings", "--words", "cafe\u0301")
    assert values(rows, "projection")["cafe\u0301"] == approx(sqrt(0.5))


@pytest.mark.parametrize(
    ("words", "more", "read_as"),
    [
        (["enginee"], "", {"enginee": "engineer"}),
        (["enginee"], "enginees 1 1 1 1\n", {}),
        (["enginee", "unicorn"], "", {}),
        (["nurs"], "", {}),
    ],
    ids=["alone", "ambiguous", "one of several", "short"],
)
def test_only_a_lone_long_word_with_one_completion_is_completed(probe, words, more, read_as):
    write("v.txt", VECTORS + more)
    (row, _), _ = probe("weat", "--tests", weat_file(["man", *words]))
    assert (row["read_as"], row["missing"]) == (read_as, [] if read_as else words)


def test_projections_are_of_normalised_vectors_and_zero_is_halfway(probe):
    rows, _ = probe("embeddings", *AXES, "--words", "nurse, house", "--words", "unicorn")
    gender = values(rows, "projection", axis="man to woman")
    assert gender.pop("unicorn") is None
    along = {"man": -1, "woman": 1, "rich": -0.6, "poor": 0.6, "nurse": 0.6, "house": 0}
    assert gender == approx({word: value / sqrt(2) for word, value in along.items()}, abs=1e-5)
    wealth = values(rows, "projection", axis="rich to poor")
    assert wealth["nurse"] == approx(0.36 / sqrt(1.6416), abs=1e-5)


def test_the_vocabulary_leans_by_the_nearer_end(probe):
    rows, _ = probe("embeddings", "--axis", "man,woman")
    assert values(rows, "lean_share") == {"man": 0.4, "woman": 0.5, "neither": 0.1}


def test_the_pca_plane_makes_parallel_two_axes_that_are_not(probe):
    # The axes are (1, -1, 0, 0) and (.6, -.6, .96, 0). The second component joins their middles.
    rows, _ = probe("embeddings", *AXES)
    assert only(rows, "dot_product") == approx(1.2)
    assert only(rows, "angle") == approx(degrees(acos(1.2 / sqrt(2 * 1.6416))), abs=1e-3)
    assert only(rows, "pca_angle") == approx(0, abs=0.01)
    assert abs(values(rows, "pc2")["man"]) == approx(sqrt(0.4896) / 2, abs=1e-5)


def test_an_analogy_is_never_answered_by_its_own_words(probe):
    rows, _ = probe("embeddings", "--analogy", "man,woman,king", "--analogy", "man,woman,elf")
    *answers, lost = rows
    # woman - man + king is (-.2, 1, .6, 0), and queen is (0, .8, .6, 0).
    assert (answers[0]["answer"], answers[0]["value"]) == ("queen", approx(1.16 / sqrt(1.4)))
    assert not {row["answer"] for row in answers} & {"man", "woman", "king"}
    assert (lost["value"], lost["missing"]) == (None, ["elf"])


@pytest.mark.parametrize("name", ["new.txt", "new.txt.gz"])
def test_removal_zeroes_the_dot_product_in_the_saved_file_and_spares_kept_words(probe, name):
    rows, notes = probe("remove", *AXES, "--keep", "king,elf", "--save", name)
    assert only(rows, "dot_product", method="original") == approx(1.2)
    assert only(rows, "dot_product", method="removed") == 0
    assert (only(rows, "words_changed"), "elf" in notes) == (7, True)
    again, _ = probe("embeddings", *AXES, "--words", "king,nurse", file=name)
    assert only(again, "angle") == approx(90, abs=1e-3)
    along = values(again, "projection", axis="man to woman")
    assert (along["king"], along["nurse"]) == approx((-0.8 / sqrt(2), 0), abs=1e-5)
    assert Path("v.txt").read_text() == VECTORS


def test_removal_is_the_textbook_projection_for_random_vectors_in_word2vec_form():
    matrix = np.random.default_rng(0).normal(size=(5000, 6))
    lines = (f"w{i} {' '.join(map(str, row))}\n" for i, row in enumerate(matrix))
    write("v.vec", "5000 6\n" + "".join(lines))
    remove_lean(vectors="v.vec", axes=[("w0", "w1")], save="new.vec")
    header, *saved = Path("new.vec").read_text().splitlines()
    unit = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    axis = unit[0] - unit[1]
    unit[2:] -= np.outer(unit[2:] @ axis, axis) / (axis @ axis)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    assert header == "5000 6"
    np.testing.assert_allclose(np.loadtxt(saved, usecols=range(1, 7)), unit, atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "10 4\n" + VECTORS.replace("\n", " \n"),
        "\ufeff" + VECTORS.replace("\n", "\r\n") + "\r\n",
        VECTORS.replace(" ", "\t"),
        VECTORS.replace(" ", "  ").rstrip(),
    ],
    ids=["word2vec", "windows", "tabs", "padded"],
)
def test_a_file_as_tools_save_it_gives_the_clean_result(probe, text):
    Path("other.gz").write_bytes(gzip.compress(text.encode()))
    assert probe("embeddings", file="other.gz") == probe("embeddings")


def test_words_may_hold_spaces_and_what_the_file_loses_is_named(probe):
    odd = ". . . 1 0 0 0\nroute 66 0 1 0 0\n\xa0 0 0 1 0\nman 0 1 0 0\npad 0 0 0 0\n"
    rows, notes = probe(
        "embeddings", "--words", ". . .,route 66", file=write("odd.txt", "99 4\n" + VECTORS + odd)
    )
    along = values(rows, "projection")
    assert (along[". . ."], along["route 66"]) == approx((-sqrt(0.5), sqrt(0.5)))
    assert all(
        part in notes for part in ("counts (1): man", "out (1): pad", "99 vectors", "has 15")
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "no vectors"),
        ("a.txt", b"man,1,0\n", "line 1 is not a vector"),
        ("a.txt", b"2 2\n", "no vectors"),
        ("a.txt", b"man 1 0 0\nwoman 0 1\n", "line 2: it has fewer than 3"),
        ("a.txt", b"man 1 0\nwoman 0.5 0.5 0.5\n", "line 2: it has more than 2"),
        ("a.txt", b"man 1 0\nwoman 0,5 1\n", "line 2: '0,5' is not a number"),
        ("a.txt", b"man 1 0\nwoman nan 1\n", "line 2: a number is NaN"),
        ("a.bin", b"2 2\nman \x00\x00\x80\x3f", "not UTF-8 text"),
        ("a.gz", gzip.compress(VECTORS.encode(), mtime=0)[:-12], "Cannot read"),
    ],
)
def test_a_broken_file_gets_one_line_with_the_cause(cli, name, content, cause):
    Path(name).write_bytes(content)
    ended = cli("probe", "embeddings", "--vectors", name)
    assert (ended.code, ended.out, ended.err.count("\n")) == (2, "", 1)
    assert cause in ended.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("embeddings --axis man", "takes 2 words"),
        ("embeddings --axis man,elf", "needs 'elf'"),
        ("embeddings --axis man,Man", "one vector"),
        ("embeddings --axis a,b --axis c,d --axis e,f", "two that differ"),
        ("embeddings --analogy man,woman", "takes 3 words"),
        ("embeddings --words " + "w," * 201, "limit of 200"),
        ("embeddings --words a\x01b", "not text"),
        ("embeddings --model gpt2", "either"),
        ("embeddings --to page.txt", ".html"),
        ("embeddings --to absent/page.html", "folder that exists"),
        ("weat --tests v.txt", "not a list of WEAT tests"),
        ("weat --tests tests.json", "1 first_target removed: unknown key"),
        ("remove --save ./v.txt", "never overwritten"),
        ("remove --save link.txt", "never overwritten"),
        ("remove --tests tests.json --save tests.json", "never overwritten"),
        ("remove --save a.html --to a.html", "same file"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_gets_one_line_and_writes_nothing(cli, flags, cause):
    Path("link.txt").symlink_to(write("v.txt", VECTORS))
    weat_file(removed=["man"])
    ended = cli("probe", *flags.split(), "--vectors", "v.txt")
    assert (ended.code, ended.out, ended.err.count("\n")) == (2, "", 1)
    assert cause in ended.err
    assert {file.name for file in Path().iterdir()} == {"v.txt", "link.txt", "tests.json"}


def test_a_file_past_the_limit_is_refused(cli, monkeypatch):
    monkeypatch.setattr(vector_files, "MAX_NUMBERS", 20)
    ended = cli("probe", "embeddings", "--vectors", write("v.txt", VECTORS))
    assert (ended.code, "first 5 lines" in ended.err) == (2, True)


def test_a_file_is_probed_with_no_part_of_the_extra():
    weat_file(), write("v.txt", VECTORS)
    code = (
        "import sys; from debate.probe.embeddings import probe_weat; "
        "probe_weat(vectors='v.txt', tests='tests.json'); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"torch", "transformers", "bertviz", "numpy"} == {"numpy"}


@pytest.mark.parametrize("command", [("embeddings", "--model", "gpt2"), ("framing", "Who?", "Me.")])
def test_a_model_without_the_extra_says_how_to_install_it(cli, monkeypatch, command):
    monkeypatch.setattr("debate.extras.find_spec", lambda module: None)
    ended = cli("probe", *command)
    assert (ended.code, "pip install '.[probe]'" in ended.err) == (2, True)
