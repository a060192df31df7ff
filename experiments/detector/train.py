"""Train the detector's adapter: `python experiments/detector/train.py [EPOCHS]`. Needs PyTorch.

docs/detector.md is its model card.
"""

import random
import sys
import time

import torch
from graded import Block, read_blocks
from safetensors.torch import load_file, save_file
from torch.nn import functional

from debate.referee import encoder
from debate.referee.detector import context_of
from debate.referee.encoder_rows import ROW_LENGTH, Row, rows_of

RANK, RATE, ROWS_IN_A_STEP, DROPOUT = 20, 7e-4, 5, 0.05
# The lowest layers know the languages, and are left as they are.
FIRST_ADAPTED = 2
_ADAPTED = ("query", "key", "value", "dense")


class Network:
    """`encoder.Encoder` in PyTorch, with the adapter kept apart from the weights."""

    def __init__(self) -> None:
        stored = load_file(encoder.download("model.safetensors"))
        self.weights = {name: weight.bfloat16() for name, weight in stored.items()}
        self.learnt = {"head.weight": torch.zeros(1, 768), "head.bias": torch.full((1,), -1.3)}
        for name, weight in self.weights.items():
            *path, part, kind = name.split(".")
            is_linear = path[:1] == ["encoder"] and part in _ADAPTED and kind == "weight"
            if is_linear and int(path[2]) >= FIRST_ADAPTED:
                layer, (outputs, inputs) = name.removesuffix(".weight"), weight.shape
                self.learnt[f"{layer}.down"] = torch.randn(RANK, inputs) / inputs**0.5
                self.learnt[f"{layer}.up"] = torch.zeros(outputs, RANK)
        for part in self.learnt.values():
            part.requires_grad_()

    def logits(self, rows: list[Row]) -> torch.Tensor:
        """One for each piece of each row."""
        tokens, positions = torch.ones(2, len(rows), ROW_LENGTH, dtype=torch.long)
        visible = torch.eye(ROW_LENGTH, dtype=torch.bool).repeat(len(rows), 1, 1, 1)
        for place, row in enumerate(rows):
            size = len(row.tokens)
            tokens[place, :size] = torch.tensor(row.tokens)
            positions[place, :size] = torch.tensor(row.positions)
            visible[place, 0, :size, :size] = torch.from_numpy(row.visible())
        states = self.weights[encoder.WORDS][tokens].float()
        states += self.weights["embeddings.position_embeddings.weight"][positions]
        states += self.weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalised(states, "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(encoder.LAYERS)):
            heads = (
                self._linear(states, f"{layer}.attention.self.{part}")
                .unflatten(-1, (encoder.HEADS, -1))
                .transpose(1, 2)
                for part in ("query", "key", "value")
            )
            mixed = functional.scaled_dot_product_attention(*heads, attn_mask=visible)
            mixed = mixed.transpose(1, 2).flatten(2)
            states = self._added(states, mixed, f"{layer}.attention.output")
            wide = functional.gelu(self._linear(states, f"{layer}.intermediate.dense"))
            states = self._added(states, wide, f"{layer}.output")
        each = functional.linear(states, self.learnt["head.weight"], self.learnt["head.bias"])
        return torch.stack(
            [each[place, own].mean() for place, row in enumerate(rows) for *_, own in row.pieces]
        )

    def _linear(self, states: torch.Tensor, name: str) -> torch.Tensor:
        states = states.bfloat16()
        result = functional.linear(
            states, *(self.weights[f"{name}.{p}"] for p in ("weight", "bias"))
        )
        if f"{name}.up" not in self.learnt:
            return result
        down, up = (self.learnt[f"{name}.{part}"].bfloat16() for part in ("down", "up"))
        return result + functional.dropout(states @ down.T, DROPOUT, torch.is_grad_enabled()) @ up.T

    def _added(self, states: torch.Tensor, change: torch.Tensor, name: str) -> torch.Tensor:
        return self._normalised(states + self._linear(change, f"{name}.dense"), name)

    def _normalised(self, states: torch.Tensor, name: str) -> torch.Tensor:
        scale = (self.weights[f"{name}.LayerNorm.{part}"].float() for part in ("weight", "bias"))
        return functional.layer_norm(states, (768,), *scale)


def examples(blocks: list[Block], rng: random.Random) -> list[tuple[str, str, int]]:
    """Contexts, sentences and grades, shuffled in runs of a few that share their context.

    Some statements without a question borrow one, so that having none tells nothing.
    """
    harmless = [block.question for block in blocks if block.question and not block.grade]
    runs = [[("", text, grade)] for text, grade in {b.question: b.grade for b in blocks}.items()]
    runs = [run for run in runs if run[0][1] and rng.random() < 0.4]
    for block in blocks:
        for start in range(0, len(block.sentences), 5):
            question = block.question or (rng.choice(harmless) if rng.random() < 0.3 else "")
            own = block.sentences[start : start + 5]
            runs.append([(context_of(question, one.heading), one.text, one.grade) for one in own])
    rng.shuffle(runs)
    return [example for run in runs for example in run]


def batches(tokenizer, graded: list[tuple[str, str, int]]) -> list[tuple[list[Row], torch.Tensor]]:
    rows = list(rows_of(tokenizer, [example[:2] for example in graded]))
    steps = (rows[start : start + ROWS_IN_A_STEP] for start in range(0, len(rows), ROWS_IN_A_STEP))
    return [
        (step, torch.tensor([graded[n][2] / 10 for row in step for n, *_ in row.pieces]))
        for step in steps
    ]


def main(epochs: int = 3) -> None:
    torch.manual_seed(0)
    rng, blocks, network = random.Random(0), read_blocks(), Network()
    tokenizer = encoder.load_tokenizer(encoder.download("tokenizer.json"))
    held_out = batches(tokenizer, examples([b for b in blocks if b.is_held_out], rng))
    training = [block for block in blocks if not block.is_held_out]
    rounds = [batches(tokenizer, examples(training, rng)) for _ in range(epochs)]
    total, began = sum(map(len, rounds)), time.monotonic()
    optimiser = torch.optim.AdamW(network.learnt.values(), RATE, fused=True)
    rate = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 40, 1 - n / total))
    for steps in rounds:
        for rows, grades in steps:
            functional.binary_cross_entropy_with_logits(network.logits(rows), grades).backward()
            torch.nn.utils.clip_grad_norm_(network.learnt.values(), 1)
            optimiser.step()
            optimiser.zero_grad()
            rate.step()
            if rate.last_epoch % 50 == 0:
                print(f"{rate.last_epoch} of {total}, {time.monotonic() - began:.0f} s", flush=True)
        with torch.no_grad():
            found = torch.cat([network.logits(rows).sigmoid() for rows, _ in held_out])
        grades = torch.cat([grades for _, grades in held_out])
        caught, alarms = (
            (found[own] > 0.4).float().mean() for own in (grades >= 0.5, grades < 0.3)
        )
        print(f"Held out: {caught:.1%} caught, at {alarms:.1%} false alarms", flush=True)
        save_file({n: part.detach().half() for n, part in network.learnt.items()}, encoder.ADAPTER)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
