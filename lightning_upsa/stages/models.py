"""The models that a config's recipe searches with. Those that take moments are made if the run lacks them."""

from typing import Any

from lightning_upsa.config import Config
from lightning_upsa.data.run import Run
from lightning_upsa.models.embeddings import WordVectors
from lightning_upsa.models.lm import LanguageModel
from lightning_upsa.models.lstm_scorer import LstmScorer
from lightning_upsa.recipes.parts import Models
from lightning_upsa.stages.fit_vectors import fit_vectors, load_vectors
from lightning_upsa.stages.mine import load_memory, mine
from lightning_upsa.stages.train_lm import load_vocabulary


def load_models(run: Run, config: Config, scorer: type[LstmScorer] = LstmScorer) -> tuple[Models, dict[str, Any]]:
    """The models, and what identifies them."""
    vocabulary, vectors = load_vocabulary(run.lm), fit_vectors(run, config.vectors)
    lstm = scorer(LanguageModel.load(run.lm.path), vocabulary, config.edits.common_words)
    parts: dict[str, Any] = {"lm": run.lm.id, "vectors": [vectors.id, vectors.summary["file"]]}
    memory = None
    if config.recipe == "paraphrase":
        mined = mine(run, config.mining)
        memory, parts["mined"] = load_memory(mined), mined.id
    return Models(vocabulary, lstm, lstm, WordVectors(load_vectors(vectors), vocabulary), memory), parts
