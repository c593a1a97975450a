"""The hard constraints that hold for any paraphrase, whoever wrote it. Each rule says what is wrong, or nothing."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import regex

from lightning_upsa.english import literals, stance
from lightning_upsa.english.protected import term_patterns
from lightning_upsa.english.spelling import spellings
from lightning_upsa.english.stance import QUESTION, REQUEST, STATEMENT
from lightning_upsa.english.words import DETERMINERS, FUNCTION_WORDS, readings, stem, word_set
from lightning_upsa.text.stopwords import STOPWORDS
from lightning_upsa.text.surface import opens_name
from lightning_upsa.text.tokens import is_word, tokenize

_TAG = regex.compile(r"</?\w[^<>]*>")
_PIECE = regex.compile(r"\d+(?:[.,:]\d+)*|[ap]\.m\.|\w+|[%,;]")
_LABEL = regex.compile(
    r"\b(?:paraphrased?|rephrased?|rewrit\w+|reworded|original|input|output|answer|sentence)\b[\w ]*:"
)
_OPPOSITE = regex.compile(r"^(?:un|dis|non|im(?=p)|in(?=\w{5}))")
_BULLET = regex.compile(r"[-*•>#]+ ")
_GARBLED = regex.compile(r"n['’] t\b|\ufffd")
_PAUSE = regex.compile(r"[.?!] ")
_DANGLING = word_set("a an the my your our their its and or but because if than although whether , ; : - (")
_LISTING = word_set("and or , ; between")


class Text:
    """What the rules need to know of a text."""

    def __init__(self, text: str) -> None:
        self.text, self.sentence, self.plain = text, tokenize(text), stance.plain(text)
        self.codes = literals.codes(self.sentence)
        self.pieces = [piece.replace("%", "percent") for piece in _PIECE.findall(self.plain)]
        self.numbers = {word.replace("twice", "two") for word in self.pieces if literals.is_number(word)}
        self.negations, self.moods = stance.negations(self.plain), stance.moods(self.plain)
        self.people, self.subjects = stance.people(self.plain, True), stance.people(self.plain, False)
        # A word's role is told by the word before it, and `ends` has the words that each "from" and "to" governs.
        roots = (stem(word)[0] if readings(word) else word for word in self.pieces if word not in DETERMINERS)
        core = [stance.PEOPLE.get(word, word) for word in roots]
        counts = Counter(core)
        self.roles = {word: before for before, word in zip(["", *core], core, strict=False) if counts[word] == 1}
        self.ends: dict[str, set[str]] = {"from": set(), "to": set()}
        end = ""
        for word in core:
            if word in FUNCTION_WORDS or word in ",;":
                end = {"into": "to", "onto": "to"}.get(word, word)
            elif end in self.ends:
                self.ends[end].add(word)


def _size(text: Text) -> int:
    return sum(map(is_word, text.sentence.words))


def whole(source: Text, new: Text) -> str | None:
    was, now = _size(source), _size(new)
    if (source.plain and not new.plain) or (was and not now):
        return "is empty"
    if len(new.text.strip().splitlines()) > max(1, len(source.text.strip().splitlines())):
        return "adds a line"
    if _LABEL.search(new.plain) and not _LABEL.search(source.plain):
        return "adds a label"
    if _BULLET.match(new.text) and not _BULLET.match(source.text):
        return "adds a bullet"
    if _GARBLED.search(new.text) and not _GARBLED.search(source.text):
        return "is garbled"
    if _is_open(new) and not _is_open(source):
        return "is broken off"
    unbalanced = any(_balance(new.text)) and _balance(new.text) != _balance(source.text)
    return "leaves a bracket or quotation open" if unbalanced else None


def complete(source: Text, new: Text) -> str | None:
    if broken := whole(source, new):
        return broken
    if _balance(new.text) != _balance(source.text):
        return "leaves a bracket or quotation open"
    was, now = _size(source), _size(new)
    return "is far longer" if now > 1.6 * was + 7 else "is far shorter" if now < 0.5 * was - 1 else None


def _is_open(text: Text) -> bool:
    last = text.sentence.tokens[-1].text if text.sentence.tokens else ""
    unstopped = text.plain.endswith(last) and last in ("to", "of", "is", "are") and text.moods == {STATEMENT}
    return text.plain.endswith(("...", "…")) or last in _DANGLING or unstopped


def _balance(text: str) -> list[int]:
    return [text.count('"') % 2, *(text.count(left) - text.count(right) for left, right in ("()", "[]", "{}", "“”"))]


def codes(source: Text, new: Text) -> str | None:
    was, now = (Counter(code.text for code in text.codes) for text in (source, new))
    for verb, extra in (("loses", was - now), ("adds", now - was)):
        for code in extra:
            return f"{verb} {'the number ' if code[0].isdigit() else ''}{code}"
    return None if _TAG.findall(source.text) == _TAG.findall(new.text) else "reorders the tags"


def numbers(source: Text, new: Text) -> str | None:
    for verb, extra in (("loses", source.numbers - new.numbers), ("adds", new.numbers - source.numbers)):
        if extra:
            return f"{verb} the number {min(extra)}"
    return next((f"changes the unit of {number}" for number, _ in sorted({*_units(source)} - {*_units(new)})), None)


def _units(text: Text) -> Iterator[tuple[str, str]]:
    """Each number with the unit after it, as in "ten more minutes" and "a 30-day trial"."""
    for at, number in enumerate(text.pieces):
        if number[0].isdigit() or number in literals.NUMBERS or number == "one":
            after = [stem(word)[0].removesuffix("s") for word in text.pieces[at + 1 : at + 3]]
            yield from [(number, literals.SHORT_UNITS.get(word, word)) for word in after if word in literals.UNITS][:1]


def names(source: Text, new: Text) -> str | None:
    """None is invented. Those of the source are among its literals."""
    known = {word.replace("-", "") for word in (*source.sentence.words, *source.pieces)}
    for at in literals.name_words(new.sentence):
        name = new.sentence.tokens[at].text
        if not name.islower() and new.sentence.words[at].replace("-", "") not in known:
            return f"adds the name {name}"
    return None


def negation(source: Text, new: Text) -> str | None:
    (was, hinted), (now, hints) = source.negations, new.negations
    if was != now and was + hinted != now + hints:
        return "adds a negation" if now > was else "loses a negation"
    for one, other in ((source, new), (new, source)):
        for word in sorted(set(one.pieces) - set(other.pieces)):
            root = _OPPOSITE.sub("", word)
            if was == now and len(root) > 3 and root in other.pieces and root not in one.pieces:
                return f"confuses {root} with {word}"
    return None


def direction(source: Text, new: Text, counts: Callable[[str], bool] = bool) -> str | None:
    if {"far", "distance"} & {*source.pieces}:  # the same either way
        return None
    for one, other in (("from", "to"), ("to", "from")):
        if turned := {*filter(counts, (source.ends[one] - source.ends[other]) & (new.ends[other] - new.ends[one]))}:
            return f'turns "{one} {min(turned)}" into "{other} {min(turned)}"'
    return None


def roles(source: Text, new: Text) -> str | None:
    """No two things take each other's places, unless they are in a list."""
    was, now = source.roles, new.roles
    moved = [word for word in was if now.get(word, was[word]) != was[word] and _is_thing(word)]
    for one, other in combinations(moved, 2):
        if (was[one], was[other]) == (now[other], now[one]) and not {was[one], was[other]} & _LISTING:
            return f"swaps {one} and {other}"
    return None


def _is_thing(word: str) -> bool:
    nominal = (
        word not in FUNCTION_WORDS and word not in STOPWORDS and (("NOUN", "") in readings(word) or not readings(word))
    )
    return word in ("I", "we", "you") or (nominal and is_word(word))


def person(source: Text, new: Text) -> str | None:
    # An order implies its "you", and a question or request implies whoever makes it.
    if lost := source.subjects - new.people - ({"you"} if REQUEST in new.moods else set()):
        return f'loses "{min(lost)}"'
    gained, gone = new.people - source.people, source.people - new.people
    displacing = gained - {"I"} if QUESTION in source.moods else gained & new.subjects
    if gone and displacing:
        return f'turns "{min(gone)}" into "{min(displacing)}"'
    owners = {stance.PEOPLE[word] for word in ("your", "our") if word in new.pieces}
    strangers = gained & (owners | (new.subjects - {"you"} if source.moods == {STATEMENT} else set()))
    return f'brings in "{min(strangers)}"' if strangers else None


def mood(source: Text, new: Text) -> str | None:
    if not source.moods & new.moods:
        return f"turns a {min(source.moods)} into a {max(new.moods)}"
    if source.moods == {QUESTION} and "you" not in source.people and stance.BIDDING.match(new.plain):
        return "turns a question into a request"
    answered = new.plain.partition("? ")[2] and not new.plain.endswith("?")
    return "answers the question" if answered and QUESTION in source.moods and not _PAUSE.search(source.plain) else None


Rule = Callable[[Text, Text], str | None]
RULES: list[Rule] = [complete, codes, numbers, names, negation, direction, roles, person, mood]


class Constraints:
    """What every paraphrase of `source` must keep. `literals` are the strings that it must hold exactly."""

    def __init__(self, source: str, keep: Sequence[str] = (), rules: Sequence[Rule] = RULES) -> None:
        self.source, self.rules = (text := Text(source)), rules
        sentence = text.sentence
        self.terms = terms = [match.group() for pattern in term_patterns(keep) for match in pattern.finditer(source)]
        exact = [*terms, *literals.titles(source), *literals.set_phrases(sentence)]
        exact += [token.text for token in sentence.tokens if len(sentence.tokens) == 1]
        exact += [token.text for token in sentence.tokens if token.text in literals.NUMBERS - {"twice"}]
        # Each string, and what else may stand for it: a word that no dictionary has may be a slip, free to be mended.
        forms = {name: [*map(" ".join, spellings(name))] if name.islower() else [] for name in literals.names(sentence)}
        if text.moods == {STATEMENT} and len(sentence.tokens) > 1 and opens_name(sentence):  # "New York", "Mayor Li"
            first = sentence.tokens[0].text
            forms |= {first: [first.lower()]} if first.istitle() and literals.is_ordinary(first.lower()) else {}
        forms |= {string: [] for string in exact if string}
        patterns = {string: _any_of([string, *others]) for string, others in forms.items()}
        self.needed = {string: pattern for string, pattern in patterns.items() if pattern.search(source)}
        strings = [code.text for code in text.codes] + [string for string in self.needed if not forms[string]]
        self.literals = sorted(dict.fromkeys(strings), key=source.index)

    def broken(self, candidate: str, only: Sequence[str] | None = None) -> str | None:
        """Why the candidate is no paraphrase, in a few words, or None if no rule can tell."""
        new = Text(candidate)
        return next(filter(None, (rule(self.source, new) for rule in self.rules)), None) or self.lost(candidate, only)

    def lost(self, candidate: str, only: Sequence[str] | None = None) -> str | None:
        """Which name, title or term it lacks, of all or of `only` some."""
        needed = (item for item in self.needed.items() if only is None or item[0] in only)
        return next((f'does not keep "{string}"' for string, form in needed if not form.search(candidate)), None)


def _any_of(strings: Sequence[str]) -> re.Pattern:
    """As whole words. `regex` would take a minute to prepare a long string that repeats itself."""
    return re.compile(rf"(?<!\w(?=\w))(?:{'|'.join(map(re.escape, strings))})(?!(?<=\w)\w)")
