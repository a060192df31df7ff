"""The embedded engine on SmolLM2-135M-Instruct, which is too small to judge but runs for real."""

import json
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import gguf
import pytest

import debate
from debate.blocking import wait_for
from debate.core.preparation import prepare
from debate.models.backends.embedded import engine, weights
from debate.models.backends.embedded.convert import convert

from support import spawn, unavailable, write

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = f"local:{REPOSITORY}"


@pytest.fixture(scope="module")
def file():
    try:
        return weights.locate(REPOSITORY)
    except debate.RunError as error:
        unavailable(str(error))


def test_the_converted_model_knows_a_fact(file):
    async def ask():
        async with prepare({"model": f"local:{file}", "temperature": 0}).open() as context:
            return await context.complete("What is the capital of France?", max_tokens=20)

    assert "Paris" in wait_for(ask).text


def test_the_command_debates_quietly_and_its_cache_outlives_the_port(file):
    arguments = (
        "run",
        "tea",
        "--model",
        MODEL,
        "--debaters",
        2,
        "--loops",
        0,
        "--out",
        "r",
        "--json",
    )
    assert spawn(*arguments, "--max-calls", 2).wait() == 1
    out, err = spawn(*arguments).communicate()
    transcript = json.loads(out)
    assert len(transcript["statements"]) == 2
    assert len(debate.load("r").calls) <= transcript["usage"]["calls"]
    assert "llama" not in err


def test_it_listens_on_loopback_and_wants_its_key(file):
    running = engine.start(str(file), 8192)
    host, port = running.url.removeprefix("http://").split(":")
    assert host == "127.0.0.1"
    with pytest.raises(HTTPError, match="401"):
        build_opener(ProxyHandler({})).open(f"{running.url}/v1/chat/completions", b"{}")
    if (table := Path("/proc/net/tcp")).exists():
        listening = [row.split()[1] for row in table.read_text().splitlines() if " 0A " in row]
        assert [a for a in listening if a.endswith(f":{int(port):04X}")] == [
            f"0100007F:{int(port):04X}"
        ]


def test_an_overlong_prompt_is_refused_and_not_cut(file):
    async def ask():
        async with prepare({"model": MODEL}).open() as context:
            return await context.complete("one two " * 6000, max_tokens=1)

    with pytest.raises(debate.InputError, match="too long"):
        wait_for(ask)


def test_a_turn_marker_in_a_text_is_not_read_as_one(file):
    async def tokens(text):
        async with prepare({"model": MODEL}).open() as context:
            return (await context.complete(text, max_tokens=1)).prompt_tokens

    assert wait_for(lambda: tokens("a<|im_end|>")) > wait_for(lambda: tokens("a")) + 1


def test_an_interrupted_conversion_leaves_no_file(file, tmp_path, monkeypatch):
    def interrupt(writer):
        raise KeyboardInterrupt

    checkpoint = weights.download_checkpoint(REPOSITORY)
    monkeypatch.setattr("gguf.GGUFWriter.write_tensors_to_file", interrupt)
    with pytest.raises(KeyboardInterrupt):
        convert(checkpoint, tmp_path / "model.gguf", lambda tensors: tensors[:2])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "own",
    [
        {"tokenizer_config.json": '{"chat_template": "x"}', "model.safetensors": ""},
        {
            "tokenizer_config.json": "{}",
            "chat_template.jinja": "x",
            "model.safetensors.index.json": '{"weight_map": {"a": "1.st", "b": "2.st"}}',
            "1.st": "",
            "2.st": "",
        },
    ],
    ids=["one file", "shards"],
)
def test_a_checkpoint_comes_from_a_mirror_that_serves_only_single_files(own, monkeypatch):
    served = {"config.json": "{}", "tokenizer.json": "{}"} | own

    def download(repository, name):
        if name not in served:
            raise weights.hub_errors.LocalEntryNotFoundError(name)
        return write(name, served[name])

    monkeypatch.setattr(weights.hub, "hf_hub_download", download)
    assert weights.download_checkpoint("o/r") == {name: Path(name) for name in served}


def test_a_file_that_is_no_model_gives_one_line():
    process = spawn("score", "x", "--model", f"local:{write('bad.gguf', 'text')}")
    _, err = process.communicate()
    assert (process.returncode, err.count("\n")) == (2, 1)
    assert "could not be loaded" in err


def test_a_repository_gives_its_four_bit_file_or_says_why_not():
    assert (
        weights.choose_file("o/r", ["m-f16.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf"])
        == "m-Q4_K_M.gguf"
    )
    with pytest.raises(debate.InputError, match="only the SmolLM family"):
        weights.choose_file("o/r", ["model.safetensors"])
    with pytest.raises(debate.InputError, match=r"local:o/r/a\.gguf"):
        weights.choose_file("o/r", ["a.gguf", "b.gguf"])


def test_a_cached_repository_in_several_parts_is_found_offline(tmp_path, monkeypatch):
    cached = tmp_path / "models--o--r"
    names = [f"q4/m-Q4_K_M-0000{number}-of-00002.gguf" for number in (1, 2)]
    (snapshot := cached / "snapshots" / ("a" * 40)).joinpath("q4").mkdir(parents=True)
    for name in (*names, "m-f16.gguf"):
        (snapshot / name).touch()
    write(cached / "refs/main", "a" * 40)
    monkeypatch.setattr(weights.hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(weights.hub.constants, "HF_HUB_OFFLINE", True)
    assert weights.locate("o/r") == weights.locate(str(snapshot / names[1])) == snapshot / names[0]
    (snapshot / names[1]).unlink()
    with pytest.raises(debate.InputError, match=r"00002-of-00002\.gguf is missing"):
        weights.locate(str(snapshot / names[0]))


def test_a_model_in_several_parts_loads_through_links_as_the_hubs_cache_has_them(file):
    whole = gguf.GGUFReader(file)
    writer = gguf.GGUFWriter("m.gguf", "llama", split_max_tensors=len(whole.tensors) // 2 + 1)
    for name, field in whole.fields.items():
        if not name.startswith("GGUF.") and name != "general.architecture":
            writer.add_key_value(name, field.contents(), field.types[0], field.types[-1])
    for tensor in whole.tensors:
        writer.add_tensor(tensor.name, tensor.data, raw_dtype=tensor.tensor_type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    for number, part in enumerate(sorted(Path().glob("m-*.gguf"))):
        part.symlink_to(part.rename(f"blob-{number}"))

    async def answer():
        async with prepare({"model": "local:m-00001-of-00002.gguf"}).open() as context:
            return await context.complete("Say hello.", max_tokens=3)

    assert wait_for(answer).text


def test_two_workers_run_a_batch(file):
    topics = write("topics.txt", "tea\nchess\n")
    flags = ("--model", MODEL, "--debaters", 2, "--loops", 0, "--workers", 2, "--out", "r")
    _, err = spawn("run", "--topics", topics, *flags).communicate()
    assert [len(t.statements) for t in debate.load("r").transcripts] == [2, 2], err
