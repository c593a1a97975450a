"""Teach the small writer to rebuild the corpus's sentences from their cues."""

from random import Random

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.runs.corpus import load_sentences
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.storage.runs.trained import stage_for
from lightning_upsa.text.english.cues import cues
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.training.small_writer import train_writer

MOST_COPIES = 8  # of a sentence, each with different cues, where the corpus is small


def learn_writer(run: Run, config: Config) -> None:
    """Train the `learned` method's small writer, unless it is stored already, and make it current."""
    settings, stage = config.learned, stage_for(run, config, "learned")
    if not stage.done:
        rng, table = Random(config.seed), load_sentences(run.lm).to_pydict()
        texts = [text for text, size in zip(table["text"], table["length"], strict=True) if size <= settings.max_words]
        if len(texts) < 2:
            raise UpsaError(f"the corpus has no sentences of up to {settings.max_words} words: raise learned.max_words")
        chosen = [tokenize(text).words for text in rng.sample(texts, min(len(texts), settings.examples))]
        copies = min(settings.examples // len(chosen), MOST_COPIES)
        examples = [[(cues(words, rng), " ".join(words)) for _ in range(copies)] for words in chosen]
        train_writer(run, stage, config, "learned", examples)
    stage.make_current()
