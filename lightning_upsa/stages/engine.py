"""A run's models and a config's recipe, ready to search text."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import pyarrow as pa
from datasets import Dataset
from pytorch_lightning.loggers import WandbLogger
from torch import nn

from lightning_upsa.config import Config
from lightning_upsa.data.datamodule import DataModule
from lightning_upsa.data.run import Run, Stage
from lightning_upsa.models.embeddings import WordVectors
from lightning_upsa.models.lm import LanguageModel
from lightning_upsa.models.lstm_scorer import LstmScorer
from lightning_upsa.models.seq2seq import Seq2Seq
from lightning_upsa.objective.guides import Guided, load_guide
from lightning_upsa.recipes.parts import Models
from lightning_upsa.recipes.upsa import upsa
from lightning_upsa.search.searcher import Searcher, SearchModule
from lightning_upsa.search.selection import ranked
from lightning_upsa.search.starts import Beams
from lightning_upsa.search.statistics import Statistics
from lightning_upsa.search.trajectory import Trajectory
from lightning_upsa.stages.fit_vectors import fit_vectors, load_vectors
from lightning_upsa.stages.train_guide import current_guide
from lightning_upsa.stages.train_lm import load_vocabulary
from lightning_upsa.stages.trainers import make_trainer
from lightning_upsa.text.tokens import is_word, tokenize

log = logging.getLogger(__name__)

TYPICAL_WORDS = 16  # a batch of longer sentences holds fewer, so that its memory stays bounded


class Engine:
    def __init__(
        self, run: Run, config: Config, guide: Stage | None = None, scorer: type[LstmScorer] = LstmScorer
    ) -> None:
        """`guide` takes the place of the run's current guide of the config's kind."""
        self.run, self.config = run, config
        vocabulary, vectors = load_vocabulary(run.lm), fit_vectors(run, config.vectors)
        lstm = scorer(LanguageModel.load(run.lm.path), vocabulary, config.edits.common_words)
        recipe = upsa(Models(vocabulary, lstm, lstm, WordVectors(load_vectors(vectors), vocabulary)), config)
        models: list[nn.Module] = [lstm]
        guidance, settings = {}, config.guide
        if settings.k:
            guide = guide or current_guide(run, config, settings.kind)
            recipe = replace(recipe, objective=Guided(recipe.objective, load_guide(guide.path, settings), settings))
            guidance["guide"] = settings.model_dump(exclude={"beams"}) | {"model": guide.id}
        if settings.beams:
            writer = guide if guide and settings.kind == "seq2seq" else current_guide(run, config, "seq2seq")
            models.append(seq2seq := Seq2Seq.load(writer.path))
            recipe = replace(recipe, start=Beams(seq2seq, settings.beams, config.search.chains))
            guidance["start"] = {"beams": settings.beams, "model": writer.id}
        self.module = SearchModule(recipe, vocabulary, models, config.search.chains)
        self.inputs = {
            "lm": run.lm.id,
            "vectors": [vectors.id, vectors.summary["file"]],
            "max_words": config.data.max_words,
            **config.model_dump(include={"recipe", "seed", "objective", "edits"}),
            "search": config.search.model_dump(exclude={"batch_size"}),
            **guidance,
        }
        """All that decides what a search gives."""

    def search(
        self,
        texts: Sequence[str],
        receive: Callable[[int, list[Trajectory]], None],
        references: Sequence[Sequence[str]] = (),
        logger: WandbLogger | None = None,
        seed: int | None = None,
    ) -> Statistics:
        """Give `receive` each text's index and its chains' trajectories, in any order.

        A text with no words, or too many, is not searched and not received.
        """
        config = self.config if seed is None else self.config.model_copy(update={"seed": seed})
        limit = config.data.max_words
        lengths = [len(tokenize(text).tokens) if is_word(text) else 0 for text in texts]
        if long := [text for text, length in zip(texts, lengths, strict=True) if length > limit]:
            log.warning(
                "Left %d sentences of over %d words unchanged, such as %r.", len(long), limit, long[0][:40] + "..."
            )
        rows = [row for row, length in enumerate(lengths) if 0 < length <= limit]
        searcher = Searcher(config, receive, len(rows), references)
        if rows:

            def collate(batch: dict[str, list[int]]) -> dict[str, list]:
                return {"row": batch["row"], "text": [texts[row] for row in batch["row"]]}

            table = Dataset(pa.table({"row": rows, "length": [lengths[row] for row in rows]}), fingerprint="inputs")
            size = max(config.search.batch_size // config.search.chains, 1)
            trainer = make_trainer(
                config, logger, callbacks=[searcher], enable_progress_bar=False, enable_checkpointing=False
            )
            data = DataModule(collate, size, size * TYPICAL_WORDS, predict=table)
            trainer.predict(self.module, datamodule=data, return_predictions=False)
        return searcher.statistics

    def outputs(self, texts: Sequence[str]) -> list[str]:
        """The best result for each text."""
        outputs = list(texts)

        def receive(row: int, trajectories: list[Trajectory]) -> None:
            outputs[row] = ranked(trajectories, self.config.search)[0].text

        self.search(texts, receive)
        return outputs
