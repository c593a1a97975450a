"""The models that a config names, each loaded when a recipe first asks for it. What the run lacks is made."""

from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import nn

from lightning_upsa.config import Config
from lightning_upsa.config.search import LSTM, VECTORS
from lightning_upsa.english.frequencies import general_vocabulary
from lightning_upsa.errors import UpsaError
from lightning_upsa.mining.memory import Memory
from lightning_upsa.models.embeddings import MeanVectors, WordVectors
from lightning_upsa.models.hub import load_pretrained
from lightning_upsa.rewriting.mined import load_memory, mine
from lightning_upsa.rewriting.vectors import fit_vectors, load_vectors, make_vectors
from lightning_upsa.runs.run import Run, fingerprint
from lightning_upsa.scorers.causal import CausalScorer
from lightning_upsa.scorers.lstm import LstmScorer
from lightning_upsa.scorers.masked import MaskedProposer
from lightning_upsa.scorers.protocols import Comparer, Proposer, Scorer
from lightning_upsa.scorers.similarity import SentenceEncoder
from lightning_upsa.training.lm import load_lstm, load_vocabulary


class Shelf:
    """The `Models` of a run, or of none. `parts` identifies those that have been loaded."""

    def __init__(self, run: Run | None, config: Config, lstm: type[LstmScorer] = LstmScorer) -> None:
        self.run, self.config, self.lstm_class = run, config, lstm
        self.vocabulary = load_vocabulary(run.lm) if run else general_vocabulary(config.data.vocabulary_size)
        self.parts: dict[str, Any] = {"lm": run.lm.id if run else len(self.vocabulary)}

    @property
    def loaded(self) -> list[nn.Module]:
        return [model for model in vars(self).values() if isinstance(model, nn.Module)]

    @cached_property
    def scorer(self) -> Scorer:
        if self.config.models.fluency == LSTM:
            return self._lstm
        return CausalScorer(*self._pretrained("fluency", "AutoModelForCausalLM"))

    @cached_property
    def proposer(self) -> Proposer:
        if self.config.models.proposals == LSTM:
            return self._lstm
        return MaskedProposer(*self._pretrained("proposals", "AutoModelForMaskedLM"), self.vocabulary)

    @cached_property
    def comparer(self) -> Comparer:
        if self.config.models.similarity == VECTORS:
            return MeanVectors(self.vectors, self.config.objective.idf)
        return SentenceEncoder(*self._pretrained("similarity", "AutoModel"))

    @cached_property
    def vectors(self) -> WordVectors:
        settings = self.config.vectors
        if self.run is None and settings.source != "corpus":
            self.parts["vectors"] = settings.model_dump()
            return WordVectors(torch.from_numpy(make_vectors(settings, self.vocabulary)), self.vocabulary)
        stage = fit_vectors(self._fitted("vectors.source=corpus"), settings)
        self.parts["vectors"] = [stage.id, stage.summary["file"]]
        return WordVectors(load_vectors(stage), self.vocabulary)

    @cached_property
    def memory(self) -> Memory | None:
        if self.run is None:
            return None
        stage = mine(self.run, self.config.mining)
        self.parts["mined"] = stage.id
        return load_memory(stage)

    @cached_property
    def _lstm(self) -> LstmScorer:
        model = load_lstm(self._fitted(f"the {LSTM} model"), self.config)
        return self.lstm_class(model, self.vocabulary, self.config.edits.common_words)

    def _fitted(self, wanted: str) -> Run:
        if self.run is None:
            raise UpsaError(f"{wanted} is learned from a corpus: pass --run, or name a pretrained model in its place")
        return self.run

    def _pretrained(self, role: str, kind: str) -> tuple[Any, Any]:
        name = getattr(self.config.models, role)
        loaded = load_pretrained(name, kind, f"models.{role}")
        files = [(path.name, path.stat().st_mtime_ns) for path in sorted(Path(name).glob("*"))]
        self.parts[role] = [name, fingerprint(files)] if files else name
        return loaded
