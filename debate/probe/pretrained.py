"""A Hugging Face model: its table of input embeddings, and its attention over a prompt."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from huggingface_hub.errors import LocalEntryNotFoundError

from debate import extras
from debate.errors import InputError, RunError
from debate.probe.vectors import Array, Vectors, normalise
from debate.records import Record
from debate.resources import user_path


class Tokens(Record):
    """A prompt as the model gets it, inside its chat template."""

    ids: list[int]
    texts: list[str]
    spans: list[tuple[int, int]]
    """Each one's characters, counted from the prompt's start. The template's lie outside it."""


def location(name: str) -> str:
    """`local:` may lead the name, as it does in the other commands."""
    bare = name.removeprefix("local:")
    if (folder := user_path(bare)).is_dir() and bare:
        return str(folder)
    if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", bare) or folder.exists():
        raise InputError(
            f"A probe cannot look inside {name!r}. Give --model a Hugging Face repository or a "
            "model's folder, such as HuggingFaceTB/SmolLM2-135M-Instruct."
        )
    return bare


class Pretrained:
    def __init__(self, name: str) -> None:
        extras.require("probe", "torch", "transformers")
        self.name, source = name, location(name)
        import transformers

        # It would warn of the language-model head, which no probe uses.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                source, trust_remote_code=False
            )
            # The faster kernels keep no attention weights.
            model = transformers.AutoModel.from_pretrained(
                source, attn_implementation="eager", trust_remote_code=False
            )
        except Exception as error:  # Each file format and the hub have errors of their own.
            offline = isinstance(error.__cause__, LocalEntryNotFoundError)
            cause = " ".join(str(error).split())[:200]
            raise (RunError if offline else InputError)(
                f"Could not load the model {name!r} ({cause}). Check the name and the network, "
                "or set HF_TOKEN if the repository is private."
            ) from error
        self._model = model.get_encoder() if model.config.is_encoder_decoder else model

    def vectors(self, wanted: Iterable[str]) -> Vectors:
        """The tokens that are whole words, and the mean of its pieces for any other `wanted`."""
        table = self._model.get_input_embeddings().weight.detach()
        tokenizer = self._tokenizer
        texts = [tokenizer.decode([token]).strip() for token in range(len(tokenizer))]
        words = [text for text in dict.fromkeys(texts) if text.isalpha()]
        whole = {word: ids for word, ids in self._split(words) if len(ids) == 1}
        rest = {
            word: ids
            for word, ids in self._split([word for word in wanted if word not in whole])
            if ids != whole.get(word.lower())
        }
        rows = [table[[token for (token,) in whole.values()]].float().numpy()]
        rows += [table[ids].float().mean(0, keepdim=True).numpy() for ids in rest.values()]
        return Vectors(
            {word: place for place, word in enumerate(whole | rest)},
            normalise(np.concatenate(rows)),
            pieces={word: "+".join(texts[token] for token in ids) for word, ids in rest.items()},
        )

    def tokens(self, prompt: str) -> Tokens:
        tokenizer = self._tokenizer
        if marker := next((m for m in tokenizer.all_special_tokens if m in prompt), None):
            raise InputError(f"{self.name} reads {marker} as a command, not as text. Take it out.")
        if tokenizer.chat_template:
            turn = [{"role": "user", "content": prompt}]
            text = tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        else:
            # Attention pools on the first token whatever it is, so that should not be a word.
            text = prompt if tokenizer("").input_ids else (tokenizer.bos_token or "") + prompt
        start = text.index(prompt)
        found: Any = tokenizer(text, add_special_tokens=text == prompt, return_offsets_mapping=True)
        return Tokens(
            ids=found.input_ids,
            texts=[tokenizer.decode([token]) for token in found.input_ids],
            spans=[(left - start, right - start) for left, right in found.offset_mapping],
        )

    def attention(self, tokens: Tokens) -> Array:
        """By layer, head, the token that attends and the token that it attends to."""
        import torch

        with torch.no_grad():
            output = self._model.float()(torch.tensor([tokens.ids]), output_attentions=True)
        if not getattr(output, "attentions", None):
            raise InputError(f"{self.name} gives no attention weights. Choose another --model.")
        weights: Array = torch.cat(output.attentions).numpy()
        return weights

    def _split(self, words: list[str]) -> list[tuple[str, list[int]]]:
        """Each word's tokens as it stands inside a sentence, unless one of them is unknown."""
        if not words:
            return []
        found = self._tokenizer([f" {word}" for word in words], add_special_tokens=False).input_ids
        unknown = self._tokenizer.unk_token_id
        return [(w, ids) for w, ids in zip(words, found, strict=True) if ids and unknown not in ids]
