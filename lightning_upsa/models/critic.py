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


class Pair(NamedTuple):
    """One input to the critic: a task, a source text and a candidate output."""

    task: TaughtTask
    source: str
    output: str


class Critic(Adapted):
    """An entailment model, adapted to predict whether a reader accepts an output.

    Each piece gets learned embeddings, the `marks`, for its task, for its side of the pair, and for whether the other
    side has the same piece.
    """

    KIND = "AutoModelForSequenceClassification"
    calibration: Tensor  # (tasks, 2): the slope and the intercept of the log odds

    def __init__(self, base: str, rank: int, setting: str) -> None:
        super().__init__(base, rank, setting)
        classes = {label.lower(): index for index, label in self.network.config.id2label.items()}
        if "entailment" not in classes:
            raise Unavailable(f"{base} is no entailment model: give {setting} another")
        self.entailment = classes["entailment"]
        self.marks = nn.Parameter(torch.zeros(len(TASKS) + 4, self.network.get_input_embeddings().embedding_dim))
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

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        """Return the log odds of acceptance, before calibration. -> (N,)"""
        pieces, marks = batch["pieces"], self.marks[len(TASKS) + batch["marks"]] + self.marks[batch["tasks"], None]
        vectors = self.network.get_input_embeddings()(pieces.clamp(min=0)) + marks
        logits = self.network(inputs_embeds=vectors, attention_mask=(pieces >= 0).long()).logits.float()
        others = [at for at in range(logits.shape[1]) if at != self.entailment]
        # An entailment model is far surer than a reader, and would spend its first steps unlearning that.
        return (logits[:, self.entailment] - logits[:, others].logsumexp(1)) / 2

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
