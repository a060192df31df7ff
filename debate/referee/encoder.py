"""The detector's network in NumPy: an encoder from the model hub, plus our adapter and head."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from debate.errors import RunError
from debate.referee.encoder_rows import Row, rows_of

REPOSITORY = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
REVISION = "4328cf26390c98c5e3c738b4460a05b95f4911f5"
ADAPTER = Path(__file__).with_name("adapter.safetensors")
LAYERS, HEADS = 12, 12
WORDS = "embeddings.word_embeddings.weight"
Array = NDArray[np.float32]


def download(file: str) -> Path:
    """Return the path of one of the encoder's files, which is fetched once."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, file, revision=REVISION))
    except Exception as error:  # The hub's HTTP library has no base class in common with OSError.
        raise RunError(
            f"Could not get the detector's encoder, {REPOSITORY} "
            f"({' '.join(str(error).split())[:200]}). Check the network and the free disk space, "
            "or give --no-detector."
        ) from error


def load_tokenizer(file: Path) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # A "</s>" in a text is only text.
    return tokenizer


class Encoder:
    def __init__(self, tokenizer: Path, weights: Path, adapter: Path) -> None:
        self._tokenizer = load_tokenizer(tokenizer)
        self._file = cast(Any, safe_open(weights, "numpy"))  # Its methods have no types.
        # The table of words is two thirds of the file, and stays on disk.
        names = (name for name in self._file.keys() if name != WORDS)  # noqa: SIM118
        self._weights: dict[str, Array] = {name: self._file.get_tensor(name) for name in names}
        learnt = {name: part.astype(np.float32) for name, part in load_file(adapter).items()}
        for name, part in learnt.items():
            if name.endswith(".up"):
                layer = name.removesuffix(".up")
                self._weights[f"{layer}.weight"] += part @ learnt[f"{layer}.down"]
            elif name.startswith("head."):
                self._weights[name] = part

    def grades(self, sentences: Sequence[tuple[str, str]]) -> list[float]:
        """Return a grade from 0 to 10 for each pair of a context and a sentence."""
        found = [0.0] * len(sentences)
        for row in rows_of(self._tokenizer, sentences):
            logits = self._linear(self._states(row), "head")
            for number, _, place in row.pieces:
                grade = 10 / (1 + np.exp(-logits[place].mean()))
                found[number] = max(found[number], round(float(grade), 2))
        return found

    def _states(self, row: Row) -> Array:
        words = self._file.get_slice(WORDS)
        states: Array = np.concatenate([words[token : token + 1] for token in row.tokens])
        states += self._weights["embeddings.position_embeddings.weight"][row.positions]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalised(states, "embeddings")
        hidden = np.where(row.visible(), 0, -np.inf).astype(np.float32)
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            attended = self._attention(states, hidden, f"{layer}.attention.self")
            states = self._added(states, attended, f"{layer}.attention.output")
            wide = self._linear(states, f"{layer}.intermediate.dense")
            wide *= 0.5 + 0.5 * np.tanh(0.7978846 * wide * (1 + 0.044715 * wide * wide))  # GELU
            states = self._added(states, wide, f"{layer}.output")
        return states

    def _attention(self, states: Array, hidden: Array, name: str) -> Array:
        query, key, value = (
            self._linear(states, f"{name}.{part}").reshape(len(states), HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / key.shape[-1] ** 0.5 + hidden
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed: Array = shares @ value / shares.sum(-1, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _added(self, states: Array, change: Array, name: str) -> Array:
        return self._normalised(states + self._linear(change, f"{name}.dense"), name)

    def _linear(self, states: Array, name: str) -> Array:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalised(self, states: Array, name: str) -> Array:
        centred = states - states.mean(-1, keepdims=True)
        scaled: Array = centred / np.sqrt(states.var(-1, keepdims=True) + 1e-5)
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return scaled * weight + bias


@cache
def load_encoder() -> Encoder:
    """Return the one encoder of this process."""
    return Encoder(download("tokenizer.json"), download("model.safetensors"), ADAPTER)
