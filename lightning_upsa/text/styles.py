"""How a task reads its input as words, and writes words as its output."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import regex

from lightning_upsa.text.surface import restore, usual_form
from lightning_upsa.text.tokens import Sentence, Start, Token, is_unchanged, is_word, spans, tokenize
from lightning_upsa.text.vocabulary import Vocabulary


class Style:
    """The style of prose: what an edit did not touch comes back as it was typed."""

    def same(self, a: str, b: str) -> bool:
        """Return whether a user would see no change between the two texts."""
        return is_unchanged(a, b)

    def read(self, text: str) -> Sentence:
        """Return the text as the tokens that a search edits."""
        return tokenize(text)

    def write(self, source: Sentence, words: Sequence[str], origin: Sequence[int], vocabulary: Vocabulary) -> str:
        """Return a search's words as text. `origin` gives each word's position in the source, or is negative."""
        return restore(source, words, origin, vocabulary)


PROSE = Style()


class Started(Style):
    """Prose that is made from each input. Edits keep its spelling and its final mark, and not the input's."""

    def __init__(self, start: Callable[[str], str]) -> None:
        self.start = start

    def read(self, text: str) -> Sentence:
        first = tokenize(self.start(text))
        return Start(first.text, first.tokens, text)


class Exact(Style):
    """Prose in which any difference counts as a change."""

    def same(self, a: str, b: str) -> bool:
        return a == b  # a correction may be no more than a comma or a capital


class Capitalised(Exact):
    """Prose whose first word, and whose every "I", is given its capital."""

    _SMALL = regex.compile(
        r"""^[\s"“(]*+\K\p{Ll}(?=\p{Ll}*(?:['’]\w+)?,?\s)|(?<=\s)i(?=\s+\p{Ll}|['’](?:m|d|ve|ll)\b)"""
    )

    def __init__(self, kept: Sequence[regex.Pattern]) -> None:
        self.kept = kept

    def read(self, text: str) -> Sentence:
        fixed = {at for pattern in self.kept for match in pattern.finditer(text) for at in range(*match.span())}
        return tokenize(self._SMALL.sub(lambda match: match[0] if match.start() in fixed else match[0].upper(), text))


class Headline(Style):
    """The style of summaries: words are split at spaces and lose their punctuation, so that anyone can count them."""

    _OPENING = regex.compile(r"""["“‘(\[]*(?:'(?!(?:s|m|d|re|ve|ll)$))?""")
    _CLOSING = regex.compile(r"""(?r)(?:(?<!\p{L}\.\p{L})\.|[,;:!?…"”’')\]])*""")  # matched from the end
    _SIGN = regex.compile(r"(?<=\p{Sc}) (?=\d)|(?<=\d) (?=%)")

    def read(self, text: str) -> Sentence:
        chunks = [chunk for chunk in self._SIGN.sub("", text).split() if chunk.lower() not in ("-lrb-", "-rrb-")]
        cores = (self._CLOSING.sub("", self._OPENING.sub("", chunk, count=1), count=1) for chunk in chunks)
        return _sentence([(core, " ") for core in cores if is_word(core) or "#" in core or core == "&"])

    def write(self, source: Sentence, words: Sequence[str], origin: Sequence[int], vocabulary: Vocabulary) -> str:
        text = " ".join(source.tokens[at].text if at >= 0 else word for word, at in zip(words, origin, strict=False))
        return _capitalise(text) if source.text[0].isupper() else text


class Keywords(Style):
    """The style that reads keywords and writes a sentence. Commas separate keywords, or else spaces do."""

    _ASKING = regex.compile(r"(?:wh(?:at|ich|o|y|ere)|how|is|are|was|do|does|did|can|could|should|would|will)")

    def read(self, text: str) -> Sentence:
        """Return the keywords' tokens, in a text where two spaces separate one keyword from the next."""
        parts: list[tuple[str, str]] = []
        for keyword in regex.split(r",(?!\d)" if regex.search(r",(?!\d)", text) else r"\s+", text):
            tokens = tokenize(keyword).tokens if is_word(keyword) else ()
            gaps = [" " * (a.stop < b.start) for a, b in pairwise(tokens)]
            parts += zip((token.text for token in tokens), [*gaps, "  "], strict=False)
        return _sentence(parts)

    def write(self, source: Sentence, words: Sequence[str], origin: Sequence[int], vocabulary: Vocabulary) -> str:
        text = ""
        for word, before, at in zip(words, [-1, *origin], origin, strict=False):
            touches = at == before + 1 > 0 and source.tokens[before].stop == source.tokens[at].start
            text += "" if touches or word[0] in ",'" else " "
            text += source.tokens[at].text if at >= 0 else usual_form(word, vocabulary)
        return _capitalise(text.strip()) + ("?" if self._ASKING.fullmatch(words[0]) else ".")


def _sentence(parts: Sequence[tuple[str, str]]) -> Sentence:
    """Return the sentence made of some tokens, each given with the gap after it."""
    text, tokens = "", []
    for token, gap in parts:
        tokens.append(Token(token, len(text), len(text) + len(token)))
        text += token + gap
    return Sentence(text.rstrip(), tuple(tokens))


def _capitalise(text: str) -> str:
    first = spans(text)[0].text
    return text[0].upper() + text[1:] if first.islower() and first.replace("'", "").replace("-", "").isalpha() else text
