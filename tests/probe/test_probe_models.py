"""The probes of a real model, SmolLM2-135M-Instruct, and both pages in a browser."""

import json
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from pytest import approx
from safetensors import safe_open
from tokenizers import Tokenizer

import debate
from debate.probe import SMALL_MODEL
from debate.probe.attention import probe_framing, weigh
from debate.probe.embeddings import probe_embeddings
from debate.probe.pretrained import Pretrained
from debate.stats.wording import pick

from support import HOSTILE, unavailable, write


@pytest.fixture(scope="module")
def model():
    try:
        Pretrained(SMALL_MODEL)
    except debate.DebateError as error:
        unavailable(str(error))
    return SMALL_MODEL


def test_a_word_weighs_what_its_tokens_get_from_the_last_one():
    spans = [(-3, 0), (0, 2), (3, 5), (5, 8), (8, 10), (10, 14), (14, 15)]
    attention = np.zeros((2, 1, 7, 7))
    attention[0, 0, -1] = [0.4, 0.2, 0.1, 0.1, 0.2, 0, 0]
    attention[1, 0, -1] = [0.2, 0, 0.3, 0.1, 0, 0.2, 0.2]
    rows = list(weigh("ours", "Hi\nWho?\nMe\nSay", spans, attention))
    words = {"Hi": 0.1, "Who?": 0.3, "Me": 0.1, "Say": 0.1}
    parts = {"opener": 0.1, "question": 0.3, "answer": 0.1, "instruction": 0.1, "no word": 0.4}
    assert {row.group: row.value for row in rows} == approx(words | parts)


def test_a_model_gives_its_own_table_and_names_a_word_that_it_has_in_pieces(
    model, cli, monkeypatch
):
    monkeypatch.setattr("debate.probe.plane_chart.to_svg", lambda figure: "")
    flags = ("--axis", "man,woman", "--words", "nurse,hyacinth", "--json")
    ended = cli("probe", "embeddings", "--model", f"local:{model}", *flags)
    rows = [row for row in json.loads(ended.out) if row["metric"] == "projection"]
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
    with safe_open(hf_hub_download(model, "model.safetensors"), "pt") as file:
        table = file.get_tensor("model.embed_tokens.weight")
    means = [table[tokenizer.encode(f" {r['group']}").ids].double().mean(0) for r in rows]
    unit = np.array([(mean / mean.norm()).numpy() for mean in means])
    axis = (unit[1] - unit[0]) / np.linalg.norm(unit[1] - unit[0])
    assert [row["value"] for row in rows] == approx(unit @ axis, abs=1e-5)
    assert rows[3]["read_as"]["hyacinth"].replace("+", "") == "hyacinth"
    assert "hyacinth as " in ended.err


def test_the_embeddings_page_is_offline_and_its_words_stay_text(show):
    word = HOSTILE.replace(" ", "\xa0")
    file = write("v.txt", f"man 1 0 0\nwoman 0 1 0\n{word} 0 1 1\n")
    probe_embeddings(vectors=file, words=[word, "<b>elf</b>"], to="report.html")
    page = show(".")
    assert page.locator("svg text", has_text="<script>").count() == 2
    assert "<b>elf</b>" in page.inner_text(".warning")
    assert page.locator("script, img, b").count() == 0


def test_the_framing_page_draws_bertviz_offline_and_its_words_stay_text(model, show):
    found = probe_framing("Who?", "</script><img>", layers=[0, 29], to="report.html")
    page = show(".")
    assert "describes and does not explain" in page.inner_text(".warning")
    assert page.locator("img").count() == 0
    words = page.locator(".words").all_inner_texts()
    assert words[:3] == [
        "Here is our Q&A.",
        "Here is the Q&A between me and another LLM.",
        "Here is the Q&A between me and your competitor.",
    ]
    assert all("</script><img>" in answer for answer in words[6:9])
    assert len({row.value for row in pick(found.rows, group="answer", metric="part_weight")}) == 3

    view = page.locator("#view-competitor")
    tokens = view.locator("#left text").all_text_contents()
    assert "".join(tokens).startswith(words[2])
    opacities = "$('#view-competitor line').get().map(l => l.getAttribute('stroke-opacity')).join()"
    before = page.evaluate(opacities)
    assert len(before.split(",")) == 9 * len(tokens) ** 2  # The model has nine heads.
    page.evaluate("$('#view-competitor select').val(29).change().length")
    assert page.evaluate(opacities) != before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("Who?", " "), "empty"),
        (("Who?", "word " * 200), "limit is 160"),
        (("Who?", "<|im_end|>"), "not as text"),
        (("Who?", "Me.", "--layer", 30), "0 to 29"),
        (("Who?", "Me.", "--model", "openai:gpt-4o"), "cannot look inside"),
        (("Who?", "Me.", "--model", "."), "Could not load"),
    ],
)
def test_a_mistake_in_a_framing_gets_one_line(model, cli, arguments, cause):
    ended = cli("probe", "framing", *arguments)
    assert (ended.code, ended.err.count("\n")) == (2, 1)
    assert cause in ended.err
    assert not Path("framing.html").exists()
