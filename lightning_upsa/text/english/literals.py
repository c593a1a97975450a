"""Find the strings of a text that no paraphrase may reword: code, numbers, names and quotations."""

from collections.abc import Iterator
from functools import lru_cache

import regex

from lightning_upsa.text.english.lexicon import lexicon
from lightning_upsa.text.english.protected import CODE, IN_A_NAME, QUOTED
from lightning_upsa.text.english.words import AUXILIARIES, FUNCTION_WORDS, is_negation, readings, stem, word_set
from lightning_upsa.text.stopwords import STOPWORDS
from lightning_upsa.text.syntax import ELEMENT, SYNTAX
from lightning_upsa.text.tokens import Sentence, Token, is_word, spans

NUMBERS = word_set(  # "one", "first" and "second" are too often something else
    "zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen",
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion",
    "dozen half twice third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
)
UNITS = word_set(
    "second minute hour day week month year decade century am pm a.m. p.m. percent dollar euro pound cent yen rupee",
    "inch foot yard mile meter metre kilometer kilometre km cm mm mph gram kilogram kilo kg mg ounce oz lb ton cup",
    "liter litre ml gallon teaspoon tablespoon degree byte kb mb gb tb watt volt",
)
SHORT_UNITS = {"km": "kilometer", "kg": "kilogram", "kilo": "kilogram", "oz": "ounce", "lb": "pound"}
SHORT_UNITS |= {"a.m.": "am", "p.m.": "pm", "kilometre": "kilometer", "metre": "meter", "litre": "liter"}
_UNLISTED = word_set(  # ordinary words that lemminflect lacks
    "app blog website webpage wifi playlist username smartphone info tech lab ok okay hi hey yeah bye non pre despite",
    "whilst gonna wanna gotta im ive whats thats hasnt havent wasnt arent couldnt wouldnt county northern empire",
    "ll ve re didn doesn isn wasn max min passcode",
)
_MARKED = regex.compile(  # an inline element is kept whole, and a block only by its tags
    r"(?s)<(?!(?:p|div|li|td|h\d)\b)(\w+)\b[^<>]*>.*?</\1>|`+[^`]+`+|\$?\{+[^{}]*\}+|(?<!\S)--?[a-z][\w-]*|&#?\w+;"
    rf"|\b[\w.]+\(\)|(?<!\S)[\w~.-]+/\S*\.\w+|(?!<\s)(?:{CODE.pattern})(?<![.,;:!?)])|[{{}}]"
)
_SYNTAX = regex.compile(SYNTAX, regex.VERBOSE)
_VERBATIM = regex.compile(_MARKED.pattern.replace(r"(?!(?:p|div|li|td|h\d)\b)", r"(?=code|kbd|samp|var|tt)"))
_ODD = regex.compile(r"[\d_@#*\[<\p{Sc}\p{So}]|\w\+|%\S|\w\.\w|(?!\p{Latin})\p{L}")
_AMOUNT = regex.compile(r"[\d.,]+(?=-[a-z]+(?:-[a-z]+)*$)")  # as in "30-day"
_JOINTS = IN_A_NAME - {("and",), ("'s",)} | {(), ("van",), ("with", "the")}
_AFFIX = regex.compile(r"^(?:un|re|non|pre|dis|mis|over|under)|(?:ly|ness|able|less|er|est)$")


def markup_spans(text: str, elements: bool = True) -> list[Token]:
    """Return the markup and the code in a text. With `elements`, an inline element includes its prose."""
    places, rest = [], text
    if _SYNTAX.search(text):  # it goes first, or a backslash would lock the words that touch it
        places = [(token.start, token.stop) for token in spans(text) if _SYNTAX.match(text, token.start)]
        for start, stop in places:
            rest = rest[:start] + " " * (stop - start) + rest[stop:]
        places += [match.span() for match in ELEMENT.finditer(text) if elements]
    places += [match.span() for match in (_MARKED if elements else _VERBATIM).finditer(rest)]
    found: list[Token] = []
    for start, stop in sorted(places, key=lambda place: (place[0], -place[1])):
        if found and start < found[-1].stop:
            start, stop = found[-1].start, max(stop, found.pop().stop)
        found.append(Token(text[start:stop], start, stop))
    return found


def codes(sentence: Sentence, elements: bool = True) -> list[Token]:
    """Return the markup, code, addresses, identifiers, digits, emoji and words in other scripts.

    With `elements`, an inline element includes its prose.
    """
    found = markup_spans(sentence.text, elements)
    for token in sentence.tokens:
        if _ODD.search(token.text) and not any(mark.start < token.stop and token.start < mark.stop for mark in found):
            amount = _AMOUNT.match(token.text)
            found.append(Token(amount.group(), token.start, token.start + amount.end()) if amount else token)
    return found


@lru_cache(1 << 16)
def is_number(word: str) -> bool:
    """Return whether a folded word spells out a number, as "two", "hundreds" and "sixties" do."""
    return word.removesuffix("s") in NUMBERS or word.replace("ties", "ty").replace("teenth", "teen") in NUMBERS


@lru_cache(1 << 16)
def is_ordinary(word: str) -> bool:
    """Return whether a folded word is in the dictionary, or is plainly made of words that are."""
    if "-" in word.strip("-"):
        return all(len(part) < 3 or is_ordinary(part) for part in word.split("-"))
    listed = any(stem(word)[0] in words for words in (_UNLISTED, UNITS, FUNCTION_WORDS, STOPWORDS))
    root = _AFFIX.sub("", word)
    known = listed or is_negation(word) or is_number(word) or lexicon().getAllLemmas(word)
    return bool(known or len(word) < 2 or not word[0].isalpha() or (len(root) > 3 and readings(root)))


def _opens(sentence: Sentence, at: int) -> bool:
    """Return whether any word would have a capital at this position."""
    return at == 0 or not (is_word(before := sentence.tokens[at - 1].text) or before in ",;&/)") or before[-1] == ">"


def name_words(sentence: Sentence) -> list[int]:
    """Return the positions of the tokens whose capital shows a name, and of those that no dictionary has."""
    tokens, words = sentence.tokens, sentence.words
    shouted = sentence.text.isupper() or (len(tokens) > 4 and not any(token.text.islower() for token in tokens))

    def is_named(at: int) -> bool:
        text = tokens[at].text
        if words[at] == "i" or not text[0].isalpha() or (not text.isalpha() and _ODD.search(text)):
            return False
        # "Why, Would you check?" has a stray capital, unless a title goes on after it.
        stray = words[at] in FUNCTION_WORDS - {"may", "will"} and not _is_among_capitals(sentence, at)
        if shouted or text.islower() or ((stray or _opens(sentence, at)) and text[1:] == text[1:].lower()):
            return not is_ordinary(words[at])
        return True

    return list(filter(is_named, range(len(tokens))))


def _is_among_capitals(sentence: Sentence, at: int) -> bool:
    near = sentence.tokens[max(at - 1, 1) : at + 2]
    return len(sentence.words[at]) == 1 or sum(token.text[0].isupper() for token in near) > 1


def names(sentence: Sentence) -> list[str]:
    """Return the runs of name words, with the small words that join them, as in "Bank of England"."""
    runs: list[tuple[int, int]] = []
    for at in name_words(sentence):
        first, last = runs[-1] if runs else (0, 0)
        joint = sentence.words[last + 1 : at]
        # "Gone with the Wind" is one name, and "the Senate and the House" are two.
        listed = len(joint) == 2 and joint[0] != "of" and first and sentence.tokens[first - 1].text == "the"
        runs.append((runs.pop()[0] if runs and joint in _JOINTS and not listed else at, at))
    return [_stretch(sentence, first, last) for first, last in runs]


def quotations(text: str) -> Iterator[str]:
    """Yield the text inside each quotation, without spaces, commas and full stops at its ends."""
    return filter(None, (match.group()[1:-1].strip(" ,.") for match in QUOTED.finditer(text)))


def set_phrases(sentence: Sentence) -> Iterator[str]:
    """Yield the phrases that must stay as they are.

    They are a "not" that no verb can absorb, and a bare pair such as "euros to dollars", which only its order explains.
    """
    tokens, words, named = sentence.tokens, sentence.words, name_words(sentence)
    for at in range(1, len(words) - 1):
        before, word, after = words[at - 1 : at + 2]
        if word == "not" and before not in AUXILIARIES and before[0] != "'" and before != "or" and after != "only":
            yield tokens[at].text
        plural = all(stem(side)[1] == "s" and side not in FUNCTION_WORDS for side in (before, after))
        if word == "to" and "from" not in words[:at] and (plural or {at - 1, at + 1} <= set(named)):
            yield _stretch(sentence, at - 1, at + 1)


def _stretch(sentence: Sentence, first: int, last: int) -> str:
    return sentence.text[sentence.tokens[first].start : sentence.tokens[last].stop]
