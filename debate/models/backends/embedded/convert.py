"""Turn a SmolLM or Granite checkpoint into the GGUF file that llama.cpp loads, without torch."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 of the checkpoints)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

_Quant = gguf.GGMLQuantizationType
# Below this width a model degrades badly at four bits, and is small enough at eight.
_FOUR_BIT_WIDTH = 2048

# By the checkpoint's `model_type`: llama.cpp's architecture and pre-tokenizer.
_FAMILIES = {
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "llama-bpe"),
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
    "granite": (gguf.MODEL_ARCH.GRANITE, "refact"),
}

Checkpoint = Mapping[str, Path]
"""Where each file of a model's repository is, by its name."""
Tracker = Callable[[list[tuple[Path, str]]], Iterable[tuple[Path, str]]]


def convert(checkpoint: Checkpoint, target: Path, track: Tracker = iter) -> None:
    """Write `target` whole or not at all. The caller holds the lock on it."""
    config = _json(checkpoint["config.json"])
    architecture, pre_tokenizer = _FAMILIES[config["model_type"]]
    partial = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, gguf.MODEL_ARCH_NAMES[architecture])
    try:
        _add_shape(writer, config)
        _add_tokenizer(writer, checkpoint, config, pre_tokenizer)
        _add_weights(writer, checkpoint, config, architecture, track)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])
    if "logits_scaling" in config:
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(
    writer: gguf.GGUFWriter, checkpoint: Checkpoint, config: dict[str, Any], pre_tokenizer: str
) -> None:
    tokenizer = _json(checkpoint["tokenizer.json"])
    entries = {i: (text, gguf.TokenType.NORMAL) for text, i in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        entries[added["id"]] = (added["content"], kind)
    tokens = [
        entries.get(i, (f"[PAD{i}]", gguf.TokenType.UNUSED)) for i in range(config["vocab_size"])
    ]
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if template := checkpoint.get("chat_template.jinja"):
        writer.add_chat_template(template.read_text("utf-8"))
    else:
        writer.add_chat_template(_json(checkpoint["tokenizer_config.json"])["chat_template"])


def _add_weights(
    writer: gguf.GGUFWriter,
    checkpoint: Checkpoint,
    config: dict[str, Any],
    architecture: gguf.MODEL_ARCH,
    track: Tracker,
) -> None:
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    body = _Quant.Q4_0 if config["hidden_size"] >= _FOUR_BIT_WIDTH else _Quant.Q8_0
    tensors = []
    for shard in (path for name, path in checkpoint.items() if name.endswith(".safetensors")):
        with safe_open(shard, "numpy") as file:
            tensors += [(shard, key) for key in file.keys()]  # noqa: SIM118
    for shard, key in track(tensors):
        with safe_open(shard, "numpy") as file:
            weights = file.get_tensor(key).astype(np.float32)
        if key.endswith("q_proj.weight"):
            weights = _interleave(weights, config["num_attention_heads"])
        elif key.endswith("k_proj.weight"):
            weights = _interleave(weights, config["num_key_value_heads"])
        kind = _Quant.F32 if weights.ndim == 1 else body if ".layers." in key else _Quant.Q8_0
        name = names.get_name(key, try_suffixes=(".weight",))
        writer.add_tensor(str(name), gguf.quantize(weights, kind), raw_dtype=kind)


def _interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """The checkpoint rotates the two halves of a head; llama.cpp rotates adjacent pairs."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)
