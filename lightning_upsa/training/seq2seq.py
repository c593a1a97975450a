"""How a model learns to write an output from an input: the thesis's seq2seq guide, and the writers."""

from typing import Any, Self

import torch
from datasets import Dataset
from torch import Tensor
from torch.nn.functional import relu
from torchmetrics import MeanMetric

from lightning_upsa.config import Config
from lightning_upsa.config.search import DECODER
from lightning_upsa.models.seq2seq import WordTransformer
from lightning_upsa.models.writer import Writer
from lightning_upsa.states.sources import pad
from lightning_upsa.storage.runs.corpus import load_vocabulary
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.text.vocabulary import PAD, Vocabulary
from lightning_upsa.training.modules import Training, drain

MARGIN = 1.0


class Seq2Seq(Training):
    """Mixed into a model, which says how rows become a batch and what its losses are."""

    margin_weight = 0.0

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.valid_loss = MeanMetric()

    def losses(self, batch: Any) -> tuple[Tensor, Tensor | float, Tensor | int]:
        """Return the cross-entropy and the margin loss, each for a token, and the number of tokens."""
        raise NotImplementedError

    def training_step(self, batch: Any) -> Tensor:
        entropy, margin, _ = self.losses(batch)
        self.log(f"{self.name}/train_loss", entropy, prog_bar=True)
        return entropy + self.margin_weight * margin

    def validation_step(self, batch: Any) -> None:
        entropy, _, count = self.losses(batch)
        self.valid_loss(entropy, count)

    def on_validation_epoch_end(self) -> None:
        loss = drain(self.valid_loss)
        self.log_dict({f"{self.name}/valid_loss": loss, f"{self.name}/valid_perplexity": loss.exp()})


class WriterTraining(Writer, Seq2Seq):
    def collate(self, rows: dict[str, list[Any]]) -> dict[str, Tensor]:
        return self.encode(rows["source"], rows["text"])

    def losses(self, batch: dict[str, Tensor]) -> tuple[Tensor, float, int]:
        each = self(**batch)
        return each.mean(), 0.0, len(each)


class WordTransformerTraining(WordTransformer, Seq2Seq):
    name = DECODER
    vocabulary: Vocabulary

    @classmethod
    def start(cls, run: Run, config: Config, kind: str, rows: Dataset, parent: Stage | None) -> Self:
        vocabulary, settings = load_vocabulary(run.lm), config.seq2seq
        words = min(settings.words or len(vocabulary), len(vocabulary))
        sizes = (settings.layers, settings.heads, settings.size, settings.dropout, settings.copy_words)
        model = cls.load(parent.path) if parent else cls(words, *sizes)
        model.vocabulary, model.margin_weight = vocabulary, settings.margin_weight
        return model

    def collate(self, rows: dict[str, list[Any]]) -> dict[str, Tensor]:
        """The first outputs are the sources' own. Any rivals follow, and `owners` says whose they are."""
        vocabulary, sources = self.vocabulary, [tokenize(text).words for text in rows["source"]]
        pairs = list(enumerate(rows["text"]))
        pairs += (
            [(row, text) for row, texts in enumerate(rows["target"]) for text in texts] if self.margin_weight else []
        )
        return {
            "source": pad([vocabulary.encode_against(words, words) for words in sources]),
            "outputs": pad([vocabulary.encode_against(tokenize(text).words, sources[row]) for row, text in pairs]),
            "owners": torch.tensor([row for row, _ in pairs]),
        }

    def losses(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        size, owners = len(batch["source"]), batch["owners"]
        source, memory = self.encode(batch["source"])
        scores = self(source[owners], memory[owners], batch["outputs"])
        count = (batch["outputs"][:size] != PAD).sum() + size
        return -scores[:size].sum() / count, relu(MARGIN - scores[owners[size:]] + scores[size:]).sum() / count, count
