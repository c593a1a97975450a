"""Dependency parses of our own tokens, from spaCy."""

from functools import cache, lru_cache
from typing import Any

from lightning_upsa.errors import Unavailable
from lightning_upsa.text.tokens import Sentence, Words

INSTALL = 'pip install "lightning_upsa[simplify]" && python -m spacy download en_core_web_sm'


class Parser:
    """A spaCy pipeline that parses text that is already tokenised, and caches its parses."""

    def __init__(self, name: str) -> None:
        try:
            import spacy

            self.pipeline = spacy.load(name, exclude=["lemmatizer"])
        except (ImportError, OSError):
            raise Unavailable(
                f"simplifying needs spaCy and the parser {name}: run `{INSTALL}`, or correct simplify.parser"
            ) from None
        if "parser" not in self.pipeline.pipe_names:
            raise Unavailable(f"{name} does not parse: set simplify.parser to a model such as en_core_web_sm")
        self._parsed = lru_cache(1 << 11)(self._parse)

    def __call__(self, words: Words, source: Sentence) -> Any:
        """Return a parsed spaCy span whose tokens are `words`, in the case that they have in `source`."""
        forms = {word: token.text for word, token in zip(source.words, source.tokens, strict=True)}
        cased = [forms.get(word, word) for word in words]
        return self._parsed(
            tuple(w[0].upper() + w[1:] if b == "." else w for b, w in zip((".", *words), cased, strict=False))
        )

    def entities(self, source: Sentence) -> list[int]:
        """Return the position of each named entity's last token."""
        return [entity.end - 1 for entity in self(source.words, source).ents]

    def _parse(self, tokens: Words) -> Any:
        from spacy.tokens import Doc

        return self.pipeline(Doc(self.pipeline.vocab, [*tokens, "."]))[: len(tokens)]


@cache
def load_parser(name: str) -> Parser:
    """Return the parser for a spaCy model's name or path, loading it only once."""
    return Parser(name)
