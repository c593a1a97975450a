"""Turn a search's words back into text: untouched words as they were typed, the rest in fitting case and spacing."""

from collections.abc import Callable, Container, Sequence

import regex

from lightning_upsa.text.stopwords import STOPWORDS
from lightning_upsa.text.tokens import Sentence, Token, is_word, spans, tokenize
from lightning_upsa.text.vocabulary import Vocabulary

_CLINGS_LEFT = regex.compile(r"[,;:.?!…)\]}”%]+|['’] ?\p{L}{1,2}", regex.IGNORECASE)
_SPACED, _TIGHT = regex.compile(r" [,.?!](?: |$)"), regex.compile(r"\w,(?: |$)|\w[.?!]$")  # tokenised text stays so
_LOOSE = regex.compile(r" (?=[,;:.?!%)]+(?: |$)|(?:n't|'(?:s|m|d|re|ve|ll))\b)|(?<=\() ")
_JOINT = regex.compile(
    r"(?<! )(?=[,;:.?!]+(?: |$)|(?:n't|'(?:s|m|d|re|ve|ll))\b)(?<![.?!]|\bn(?='t))|(?<=\bcan)(?=not\b)"
)
_CLINGS_RIGHT = regex.compile(r"[(\[{“]")
_PLAIN = regex.compile(r"""(?<![^\s"“‘(\[>])\p{L}\p{Ll}*+(?:[-'’]\p{L}\p{Ll}*+)*+(?=[,;:.?!…"”’)\]]*+(?:[\s<]|$))""")
_OPENING = regex.compile(r"""(?r)(?:^\W*|[.?!] |["“(])""")  # matched backwards from a word
_MINOR = regex.compile(
    "an?|the|and|but|n?or|as|at|by|for|in|of|off|on|per|to|up|via|from|into|onto|over|with|than|about|between|without"
)


def is_tokenised(text: str) -> bool:
    """Return whether punctuation is set apart by spaces, as in many benchmarks."""
    return bool(_SPACED.search(text) and not _TIGHT.search(text))


def space_punctuation(text: str) -> str:
    """Return the text with a space before its punctuation and clitics, as tokenised corpora have it."""
    return _JOINT.sub(" ", text)


def detokenise(text: str) -> str:
    """Return the text without the spaces that tokenised corpora put around punctuation and before clitics."""
    return _LOOSE.sub("", text)


def restore(source: Sentence, words: Sequence[str], origin: Sequence[int], vocabulary: Vocabulary) -> str:
    """Return a search's words as text, in the source's case and spacing.

    `origin` gives each word's position in the source, and is negative for a new word.
    """
    if tuple(words) == source.words:
        return source.text
    text, tokens = source.text, source.tokens
    pieces, spell = [text[: tokens[0].start]], _speller(source, vocabulary)
    cling = " " * is_tokenised(text)
    for index, (word, at) in enumerate(zip(words, origin, strict=False)):
        form = tokens[at].text if at >= 0 else spell(word)
        opens = index == 0 or (words[index - 1] == "." and (origin[index - 1] < 0 or origin[index - 1] != at - 1))
        if opens and (index or at) and tokens[0].text[0].isupper() and form.islower():
            form = form[0].upper() + form[1:]
        elif not opens and at == 0 and form[1:] == form[1:].lower() and _is_common(word, vocabulary):
            named = vocabulary.english and opens_name(source)  # in German, any noun may follow with a capital
            form = form if text.isupper() or named else form.lower()
        if index > 0:
            pieces.append(_space(source, origin[index - 1], at, pieces[-1], form, cling))
        pieces.append(form)
    return "".join(pieces) + text[tokens[-1].stop :]


def match_typing(source: str, text: str) -> str:
    """Return a draft with the case, the apostrophes and the ending of its source, which a writer tends to tidy."""
    if source.islower() or (source.isupper() and " " in source):
        text = text.lower() if source.islower() else text.upper()
    own, uncased = {token.text for token in spans(source)}, source[0].islower() and source.split()[0].islower()
    for word in _plain_words(text):
        opens = _OPENING.match(text, endpos=word.start)
        if word.text not in own and word.text != "I" and (uncased if opens else word.text.lower() in own):
            text = text[: word.start] + word.text[0].lower() + text[word.start + 1 :]
    if "’" in source and "'" not in source:
        text = regex.sub(r"(?<=\w)'(?=\w)", "’", text)
    was, now = tokenize(source), tokenize(text)
    if not (was.tokens and now.tokens):
        return text
    ending, new = source[was.tokens[-1].stop :], text[now.tokens[-1].stop :]
    bare = not ending and not source.endswith(".")  # "5 p.m." ends a sentence as well
    alike = bare or (ending and new and ("?" in ending) == ("?" in new))
    return text[: now.tokens[-1].stop] + ending if alike and "..." not in new else text


def as_sentence(text: str) -> str:
    """Return the text with a capital and a final mark."""
    text = text[0].upper() + text[1:] if (first := _PLAIN.match(text)) and first[0].islower() else text
    return text + "." if text[-1:].isalnum() or text[-1:] in ("%", ")", "#") else text


def match_title_case(source: str, text: str, fixed: Container[int] = ()) -> str:
    """Return `text` in the same style of Title Case as `source`, if that has one.

    Words that start at the `fixed` positions stay as they are.
    """
    inner = _plain_words(source)[1:]
    small = {word.text for word in inner if word.text[0].islower()}
    # Names have capitals too, and so have the items of a list.
    large = [
        word.text
        for word in inner
        if word.text[0].isupper() and word.text != "I" and not source.startswith(",", word.stop)
    ]
    needed = 2 if any(word.lower() in STOPWORDS for word in large) else 3 + source.endswith(".")
    if len(large) < needed or source.isupper() or source[0].islower() or not all(map(_MINOR.fullmatch, small)):
        return text
    raised = {word.text.lower() for word in inner if word.text[0].isupper() and _MINOR.fullmatch(word.text.lower())}
    every = not small and any(len(word) < 4 for word in raised - {inner[-1].text.lower(), "up", "off"})
    longest = 0 if every else max([3, *map(len, small)])  # of the minor words that go without a capital
    parts = 1 if any(regex.search(r"-\p{Ll}", word.text) for word in inner) else 0  # "Low-cost", or else "Low-Cost"
    letters = list(text)
    for word in _plain_words(text):
        low = word.text.lower()
        edge = word.start == 0 or text[max(word.start - 2, 0)] in ":.?!" or not is_word(text[word.stop : word.stop + 9])
        minor = _MINOR.fullmatch(low) and len(low) <= longest and low not in raised - small and not edge
        if word.start not in fixed:
            form = regex.sub(r"(?<=^|-)\p{Ll}", lambda match: match[0].title(), word.text, count=parts)
            letters[word.start : word.stop] = [low if minor else form, *[""] * (len(word.text) - 1)]
    return "".join(letters)


def _plain_words(text: str) -> list[Token]:
    """Return the words whose case is a matter of style, unlike "iPhone", "NASA", code and paths."""
    return [token for token in spans(text) if (word := _PLAIN.match(text, token.start)) and word.end() == token.stop]


def opens_name(sentence: Sentence) -> bool:
    """Return whether the first word's capital belongs to a name, as in "Green Bay"."""
    second = sentence.tokens[1].text if len(sentence.tokens) > 1 else ""
    return sentence.words[0] not in STOPWORDS and second != "I" and second[:1].isupper()


def _is_common(word: str, vocabulary: Vocabulary) -> bool:
    """Return whether a word is usually in lower case. An unknown one may be a name, so it is not."""
    return (word in vocabulary.stopwords or word in vocabulary.ids) and usual_form(word, vocabulary).islower()


def usual_form(word: str, vocabulary: Vocabulary) -> str:
    """Return a folded word as it is usually written inside a sentence."""
    if word == "i" and vocabulary.english:
        return "I"
    if word in vocabulary.stopwords or word not in vocabulary.ids:  # "us", not "US"
        return word
    return vocabulary.forms[vocabulary.ids[word]]


def _speller(source: Sentence, vocabulary: Vocabulary) -> Callable[[str], str]:
    """Return a function that spells new words to suit the source. A second mention is spelled like the first."""
    seen = {word: token.text for word, token in zip(source.words[:0:-1], source.tokens[:0:-1], strict=True)}
    apostrophe = "’" if "’" in source.text else "'"
    shouted = source.text.isupper() and len(source.tokens) > 1
    case: Callable[[str], str] = str.lower if source.text.islower() else str.upper if shouted else str

    def spell(word: str) -> str:
        if word in seen and word not in vocabulary.stopwords:
            return seen[word]
        return case(usual_form(word, vocabulary).replace("'", apostrophe))

    return spell


def _space(source: Sentence, left: int, right: int, before: str, after: str, cling: str) -> str:
    """Return the spacing between the tokens `before` and `after`, whose origins are `left` and `right`."""

    def gap(at: int) -> str:
        return source.text[source.tokens[at].stop : source.tokens[at + 1].start]

    if left >= 0 and right == left + 1:
        return gap(left)
    if 0 < right < len(source.tokens) - 1 and gap(right - 1) and not gap(right) and not is_word(after):
        return " "  # the mark opens a word, as in ".NET"
    if _CLINGS_LEFT.fullmatch(after) or _CLINGS_RIGHT.fullmatch(before):
        return cling
    # Other marks, such as straight quotes and slashes, keep the spacing that they had.
    if right > 0 and not is_word(after):
        return gap(right - 1)
    if 0 <= left < len(source.tokens) - 1 and not is_word(before):
        return gap(left)
    return " "
