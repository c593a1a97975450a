"""The exact guards, which check what any rewrite must keep to the letter. The critic judges everything else."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import regex

from lightning_upsa.text.english import literals
from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.english.spelling import spellings
from lightning_upsa.text.english.words import readings, stem
from lightning_upsa.text.surface import opens_name
from lightning_upsa.text.tokens import is_word, tokenize

_TAG = regex.compile(r"</?\w[^<>]*>")
_PIECE = regex.compile(r"\d+(?:[.,:]\d+)*|[ap]\.m\.|\w+|%")


class Facts:
    """The code, numbers and units of a text."""

    def __init__(self, text: str) -> None:
        self.text, self.sentence = text, tokenize(text)
        self.codes = Counter(code.text for code in literals.codes(self.sentence))
        self.pieces = [piece.replace("%", "percent") for piece in _PIECE.findall(text.lower())]
        self.numbers = {word.replace("twice", "two") for word in self.pieces if literals.is_number(word)}
        self.units = dict.fromkeys(self._units())

    def _units(self) -> Iterator[tuple[str, str]]:
        """Yield each number with the unit after it, as in "ten more minutes" and "a 30-day trial"."""
        for at, number in enumerate(self.pieces):
            if number[0].isdigit() or number in literals.NUMBERS or number == "one":
                after = [stem(word)[0].removesuffix("s") for word in self.pieces[at + 1 : at + 3]]
                yield from [(number, literals.SHORT_UNITS.get(w, w)) for w in after if w in literals.UNITS][:1]


class Guards:
    """The guards for one source. Each method returns what is wrong with a rewrite, in a few words, or None."""

    def __init__(self, source: str, keep: Sequence[str] = ()) -> None:
        self.source = Facts(source)
        self.terms = [match[0] for pattern in term_patterns(keep) for match in pattern.finditer(source)]

    def paraphrase(self, text: str) -> str | None:
        """Return why a text fails `complete`, or loses a rare word, a set phrase or the source's only word; or None.

        A word that no dictionary has may be a name, so it must stay unless its spelling is corrected.
        """
        source, sentence = self.source.text, self.source.sentence
        rare = [name for name in literals.names(sentence) if name.islower()]
        lost = (name for name in rare if not _contains(text, name, *map(" ".join, spellings(name))))
        fixed = [one for one in literals.set_phrases(sentence) if not _contains(text.lower(), one.lower())]
        fixed = [one for one in fixed if _contains(source.lower(), one.lower())]
        if len(sentence.tokens) == 1 and not _contains(text, only := sentence.tokens[0].text):
            fixed.append(only)
        return self.complete(text) or next((f'does not keep "{one}"' for one in (*lost, *fixed)), None)

    def complete(self, text: str) -> str | None:
        """Return what a text adds, or which code, number, unit, name or quotation it loses; or None."""
        source, new = self.source, Facts(text)
        if refusal := self._refuse_additions(new):
            return refusal
        for lost in (*(source.codes - new.codes), *sorted(source.numbers - new.numbers)):
            return f"loses {lost}"
        for repeated in (code for code in new.codes - source.codes if not code[0].isdigit()):
            return f"repeats {repeated}"
        for number, _ in (pair for pair in source.units if pair not in new.units):
            return f"changes the unit of {number}"
        if _TAG.findall(source.text) != _TAG.findall(text):
            return "reorders the tags"
        names = [name for name in literals.names(source.sentence) if not name.islower()]
        lacking = [one for one in (*names, *literals.quotations(source.text)) if not self._has_name(text, one)]
        if len(source.sentence.tokens) > 1 and opens_name(source.sentence):  # "New York", but not "Open Mail"
            first, kinds = source.sentence.tokens[0].text, readings(source.sentence.words[0])
            named = ("ADJ", "") in kinds and ("VERB", "") not in kinds and first != "Dear"
            lacking += [first] * (named and not self._has_name(text, first))
        return f'does not keep "{lacking[0]}"' if lacking else None

    def partial(self, text: str) -> str | None:
        """Return what a text adds, or which kept term it loses; or None. It may leave out anything else."""
        return self._refuse_additions(Facts(text))

    def _refuse_additions(self, new: Facts) -> str | None:
        """Return why a text is malformed, adds code, a number or a name, changes a unit or loses a term; or None."""
        source = self.source
        if refusal := malformed(source.text, new.text):
            return refusal
        known = {word.replace("-", "") for word in (*source.sentence.words, *source.pieces)}
        codes = [code for code in new.codes if code not in source.codes and code.lower() not in source.pieces]
        names = [new.sentence.tokens[at].text for at in literals.name_words(new.sentence)]
        names = [
            name
            for name in names
            if not name.islower() and name.lower().replace("-", "").replace("’", "'") not in known
        ]
        for added in (*codes, *sorted(new.numbers - source.numbers), *names):
            return f"adds {added}"
        measured = {number for number, _ in source.units}
        for number, _ in (pair for pair in new.units if pair not in source.units and pair[0] in measured):
            return f"changes the unit of {number}"
        return next((f'does not keep "{term}"' for term in self.terms if not _contains(new.text, term)), None)

    def _has_name(self, text: str, name: str) -> bool:
        """Return whether the text has the name. The source's opening words may lose their capital when they move."""
        return _contains(text, name) or (self.source.text.startswith(name) and _contains(text.lower(), name.lower()))


def malformed(source: str, text: str) -> str | None:
    """Return what is wrong with a rewrite's form, or None."""
    if not is_word(text):
        return "is empty"
    if len(text.strip().splitlines()) > max(1, len(source.strip().splitlines())):
        return "adds a line"
    return "leaves a bracket or quotation open" if any(_balance(text)) and _balance(text) != _balance(source) else None


def _balance(text: str) -> list[int]:
    """Return how many straight quotes, and brackets of each kind, are left open."""
    return [text.count('"') % 2, *(text.count(left) - text.count(right) for left, right in ("()", "[]", "{}", "“”"))]


def _contains(text: str, *strings: str) -> bool:
    """Return whether the text has any of the strings as whole words.

    It uses `re`, since `regex` is slow to compile a long, repetitive string.
    """
    return bool(re.search(rf"(?<!\w(?=\w))(?:{'|'.join(map(re.escape, strings))})(?!(?<=\w)\w)", text))
