"""From a search's words back to text: what was not touched as it was typed, the rest in fitting case and spacing."""

from collections.abc import Sequence

import regex

from lightning_upsa.text.stopwords import STOPWORDS
from lightning_upsa.text.tokens import Sentence, is_word
from lightning_upsa.text.vocabulary import Vocabulary

_CLINGS_LEFT = regex.compile(r"[,;:.?!…)\]}”%]+|['’] ?\p{L}{1,2}", regex.IGNORECASE)
_SPACED, _TIGHT = regex.compile(r" [,.?!](?: |$)"), regex.compile(r"\w,(?: |$)|\w[.?!]$")  # tokenised text stays so
_CLINGS_RIGHT = regex.compile(r"[(\[{“]")


def restore(source: Sentence, words: Sequence[str], origin: Sequence[int], vocabulary: Vocabulary) -> str:
    """`origin` gives each word's position in the source, and is negative for a new word."""
    if tuple(words) == source.words:
        return source.text
    text, tokens = source.text, source.tokens
    pieces = [text[: tokens[0].start]]
    for index, (word, at) in enumerate(zip(words, origin, strict=False)):
        form = tokens[at].text if at >= 0 else _new(word, source, vocabulary)
        opens = index == 0 or (words[index - 1] == "." and (origin[index - 1] < 0 or origin[index - 1] != at - 1))
        if opens and (index or at) and tokens[0].text[0].isupper() and form.islower():
            form = form[0].upper() + form[1:]
        elif not opens and at == 0 and form[1:] == form[1:].lower() and _is_common(word, vocabulary):
            form = form if text.isupper() or opens_name(source) else form.lower()
        if index > 0:
            pieces.append(_space(source, origin[index - 1], at, pieces[-1], form))
        pieces.append(form)
    return "".join(pieces) + text[tokens[-1].stop :]


def opens_name(sentence: Sentence) -> bool:
    """Whether the first word's capital is a name's, as in "Green Bay"."""
    second = sentence.tokens[1].text if len(sentence.tokens) > 1 else ""
    return sentence.words[0] not in STOPWORDS and second != "I" and second[:1].isupper()


def _usual(word: str, vocabulary: Vocabulary) -> str:
    """An unknown word has no usual spelling: it may be a name, and keeps its capital."""
    return vocabulary.forms[vocabulary.ids[word]] if word in vocabulary.ids else ""


def _is_common(word: str, vocabulary: Vocabulary) -> bool:
    return word != "i" and (word in STOPWORDS or _usual(word, vocabulary).islower())


def usual_form(word: str, vocabulary: Vocabulary) -> str:
    return "I" if word == "i" else word if word in STOPWORDS else _usual(word, vocabulary) or word  # "us", not "US"


def _new(word: str, source: Sentence, vocabulary: Vocabulary) -> str:
    if word in source.words[1:] and word not in STOPWORDS:  # a second mention is spelled like the first
        return source.tokens[source.words.index(word, 1)].text
    form = usual_form(word, vocabulary)
    if "’" in source.text:
        form = form.replace("'", "’")
    if source.text.islower():
        return form.lower()
    return form.upper() if source.text.isupper() and len(source.tokens) > 1 else form


def _space(source: Sentence, left: int, right: int, before: str, after: str) -> str:
    def gap(at: int) -> str:
        return source.text[source.tokens[at].stop : source.tokens[at + 1].start]

    if left >= 0 and right == left + 1:
        return gap(left)
    if 0 < right < len(source.tokens) - 1 and gap(right - 1) and not gap(right) and not is_word(after):
        return " "  # the mark opens a word, as in ".NET"
    if _CLINGS_LEFT.fullmatch(after) or _CLINGS_RIGHT.fullmatch(before):
        return " " if _SPACED.search(source.text) and not _TIGHT.search(source.text) else ""
    # Other marks, such as straight quotes and slashes, keep the spacing that they had.
    if right > 0 and not is_word(after):
        return gap(right - 1)
    if 0 <= left < len(source.tokens) - 1 and not is_word(before):
        return gap(left)
    return " "
