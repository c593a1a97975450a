"""The critic: a cross-encoder that reads a task, an input and an output, and says whether a reader accepts it."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import torch
from torch import Tensor, nn

from lightning_upsa.config.tasks import TaughtTask
from lightning_upsa.errors import Unavailable
from lightning_upsa.models.adapted import Adapted
from lightning_upsa.models.attention import use_near_attention
from lightning_upsa.models.pieces import by_length
from lightning_upsa.states.sources import pad

TASKS: tuple[TaughtTask, ...] = get_args(TaughtTask)
LONGEST = 1536  # pieces in a pair: enough for any that our writers can read and write

Spans = Sequence[tuple[int, int]]  # of characters


class Pair(NamedTuple):
    """One input to the critic: a task, a source text and a candidate output."""

    task: TaughtTask
    source: str
    output: str


class Critic(Adapted):
    """An entailment model, adapted to predict whether a reader accepts an output.

    Each piece gets learned embeddings, the `marks`, for its task, for its side of the pair, and for whether the other
    side has the same piece. A `pointer` scores each piece as the place of a fault, and its scores lower the verdict.
    """

    KIND = "AutoModelForSequenceClassification"
    OPTIONAL = ("pointer",)
    calibration: Tensor  # (tasks, 2): the slope and the intercept of the log odds

    def __init__(self, base: str, rank: int, setting: str) -> None:
        super().__init__(base, rank, setting)
        classes = {label.lower(): index for index, label in self.network.config.id2label.items()}
        if "entailment" not in classes:
            raise Unavailable(f"{base} is no entailment model: give {setting} another")
        self.entailment = classes["entailment"]
        self.marks = nn.Parameter(torch.zeros(len(TASKS) + 4, self.network.get_input_embeddings().embedding_dim))
        self.pointer = nn.Parameter(torch.zeros(self.network.config.hidden_size))
        self.register_buffer("calibration", torch.tensor([[1.0, 0.0]] * len(TASKS)))
        use_near_attention(self.network)

    def encode(self, pairs: Sequence[Pair]) -> dict[str, Tensor]:
        """Return a batch for `forward`."""
        found = self.tokenizer([one.source for one in pairs], [one.output for one in pairs], verbose=False)
        marks = []
        for row in range(len(pairs)):
            pieces = list(zip(map(str.lower, found.tokens(row)), found.sequence_ids(row), strict=True))
            held = set(pieces)
            marks.append([2 * (side or 0) + (side is None or (piece, 1 - side) in held) for piece, side in pieces])
        tasks = torch.tensor([TASKS.index(one.task) for one in pairs])
        return {"pieces": pad(found["input_ids"], -1), "marks": pad(marks), "tasks": tasks}

    def covers(self, pairs: Sequence[Pair], spans: Sequence[tuple[Spans, Spans]]) -> Tensor:
        """Return which pieces overlap some spans of each pair's source and of its output. -> (N, L)"""
        found = self.tokenizer([one[1:] for one in pairs], return_offsets_mapping=True, verbose=False)
        rows = [
            [
                side is not None and any(a < stop and start < b for a, b in own[side])
                for (start, stop), side in zip(found["offset_mapping"][row], found.sequence_ids(row), strict=True)
            ]
            for row, own in enumerate(spans)
        ]
        return pad(rows).bool()

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        """Return the log odds of acceptance, before calibration. -> (N,)"""
        return self.judge(batch)[0]

    def judge(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return those log odds, and the log probability that any fault lies in each piece. -> (N,), (N, L)"""
        pieces, marks = batch["pieces"], self.marks[len(TASKS) + batch["marks"]] + self.marks[batch["tasks"], None]
        vectors, present = self.network.get_input_embeddings()(pieces.clamp(min=0)) + marks, pieces >= 0
        read = self.network(inputs_embeds=vectors, attention_mask=present.long(), output_hidden_states=True)
        blame = (read.hidden_states[-1] @ self.pointer).float().masked_fill(~present, -torch.inf)
        logits = read.logits.float()
        others = [at for at in range(logits.shape[1]) if at != self.entailment]
        # An entailment model is far surer than a reader, and would spend its first steps unlearning that.
        odds = (logits[:, self.entailment] - logits[:, others].logsumexp(1)) / 2
        return odds - blame.logsumexp(1) + present.sum(1).log(), blame.log_softmax(1)

    def calibrate(self, log_odds: Tensor, tasks: Tensor) -> Tensor:
        """Return the log odds after each task's linear calibration. (N,), (N,) -> (N,)"""
        return log_odds * self.calibration[tasks, 0] + self.calibration[tasks, 1]

    def lengths(self, pairs: Sequence[Pair]) -> list[int]:
        """Return the number of pieces in each pair."""
        return [*map(len, self.tokenizer([one[1:] for one in pairs], verbose=False)["input_ids"])] if pairs else []

    def chances(self, pairs: Sequence[Pair]) -> list[float]:
        """Return the probability that a reader accepts each pair, or 0 for a pair that is too long to read."""
        lengths, found = self.lengths(pairs), torch.zeros(len(pairs))
        readable = [row for row, length in enumerate(lengths) if length <= LONGEST]
        for places in by_length([lengths[row] for row in readable], self.network):
            rows = [readable[at] for at in places]
            batch = {name: one.to(self.marks.device) for name, one in self.encode([pairs[r] for r in rows]).items()}
            found[rows] = self.calibrate(self(batch), batch["tasks"]).sigmoid().cpu()
        return found.tolist()
