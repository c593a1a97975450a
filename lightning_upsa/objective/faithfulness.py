"""The hard constraints of summaries, simplifications and compositions. Each rule says what is wrong, or nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import chain, groupby

import regex

from lightning_upsa.english import literals, stance
from lightning_upsa.english.amounts import lost_qualifiers, reversed_bounds
from lightning_upsa.english.keywords import Wanted
from lightning_upsa.english.plain import plain_nouns
from lightning_upsa.english.words import FUNCTION_WORDS, PREPOSITIONS, is_negation, stem
from lightning_upsa.objective.constraints import Constraints, Text, direction, names, numbers, whole
from lightning_upsa.text.styles import Headline
from lightning_upsa.text.tokens import is_word

Rule = Callable[[Text, Text], str | None]

SCOPE = 3  # the content words that a negation governs
NEAR = 2  # and those on either side of a number that tell what it counts
_BOUND = regex.compile(  # these deny nothing that "by", "at least" and "up to" would not
    r"\b(?:no|not)(?: be)? (?:(?:later|earlier|less|fewer|more|longer|greater) than|(?:to )?exceed(?:ing)?)\b"
    r"|\bnot limited to\b|\bwithout (?:undue )?delay\b"
)
_FORBIDS = regex.compile(
    r"\b(?:prohibit|forbid|bann?(?:s|ed)\b|exclu[ds]|exempt|ineligible|void|cease|discontinu|abstain|withh[oe]ld|waive"
    r"|preclud|forfeit|irrespective|regardless|contraindicat|suspend|delay|rules? out|block|halt|cancel|oppos|absence)"
)
_CONDITION = regex.compile(
    r"\b(?:if|unless|provided(?! (?:for|by|with|to|an?)\b)|providing that|on condition|in the event|as long as"
    r"|so long as|except|subject to|failing which|otherwise)\b|(?:^|, )should (?:you|the|an?|any)\b"
)
_SUPPOSES = regex.compile(r"\b(?:when|only|until|in case|or|but|must|needs?|once|depends?)\b")  # in a condition's place
_CLAUSE = regex.compile(  # where a last one begins that can go without changing what came before
    r"(?<=\p{Ll}{3}|\d)\. (?=\p{Lu})|; |,? because |, (?:so|with|while|after|\p{Ll}+ing) (?![^.]*, )"
    r"|(?<!,[^.]*), and |, and (?:it|they|he|she|we|I|will|has|have|is|are|was|were) "
    r"|(?<=(?:\S+ ){4}\S+)(?<!look\w*|named) after (?=(?:an?|the) )"
)
_EXCEPTION = regex.compile(r"(?i)\b(?:except|excluding|other than|with the exception of|apart from|save for) ([^,;.]+)")
_RANGE = regex.compile(r"(\d[\d.,:]*\d|\d) (?:and|to) (\d[\d.,:]*\d|\d)")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\p{Ll}*"
_AMOUNT = regex.compile(rf"\b(?:\d[\d.,]*|{'|'.join(sorted(literals.NUMBERS))})[ -](\p{{Ll}}+)\b")
_DATE = regex.compile(rf"\b\d\d?(?:st|nd|rd|th)? {_MONTH}|\b{_MONTH} \d\d?\b")


def first_broken(rules: Iterable[Rule], source: Text, text: str) -> str | None:
    new = Text(text)
    return next(filter(None, (rule(source, new) for rule in rules)), None)


def invented(source: Text, new: Text) -> str | None:
    """No code, number or name that the source lacks."""
    source = _spelled_out(source, new)
    known = {code.text.lower() for code in source.codes} | {*source.pieces}
    added = [code.text for code in new.codes if code.text.lower() not in known] + sorted(new.numbers - source.numbers)
    return f"adds {added[0]}" if added else names(source, new)


def _spelled_out(source: Text, new: Text) -> Text:
    """With the new words that it has in a longer form: "Europe" in "European", "three" in "threefold", and "ID"."""

    def is_implied(word: str) -> bool:
        ending = r"\p{L}{5}" if word.isupper() else r"(?:i?a?n|ese|fold)\b"
        return bool(regex.search(rf"\b{word.lower()}{ending}", source.plain))

    implied = [*filter(is_implied, regex.findall(r"\p{L}{2,}", new.text))]
    return Text(" ".join([source.text, *implied])) if implied else source


def _content(text: Text, breaks: Container[str] = ()) -> Iterator[str]:
    """Stems, numbers and negations, with an empty string wherever a clause ends, and for each of `breaks`."""
    for word in text.sentence.words:
        if not is_word(word) or word in ("but", "because", "while", "although", "and") or word in breaks:
            yield ""
        elif word not in FUNCTION_WORDS or is_negation(word):
            yield from (stem(part)[0] for part in word.split("-" if word[0].isdigit() else None))


def _is_amount(word: str) -> bool:
    return literals.is_number(word) or any(map(str.isdigit, word))


def _counted(text: Text, reach: int) -> dict[tuple[str, int], set[str]]:
    """For a word and a side, the nearest numbers on that side."""
    found, words = defaultdict(set), [*_content(text)]
    for at, number in enumerate(words):
        for side in (-1, 1) if _is_amount(number) else ():
            for word in words[at + 1 :][:reach] if side > 0 else words[:at][::-1][:reach]:
                if not word or _is_amount(word):
                    break
                found[word, side].add(number)
    return found


def moved(source: Text, new: Text) -> str | None:
    """A word that stood by a number has no other in its place, and no least has become a most."""
    if turned := reversed_bounds(source.text, new.text):
        return f"turns the limit of {turned[0]} round"
    was = _counted(source, NEAR)
    for (word, side), now in _counted(new, 1).items():
        if was[word, side] and (strangers := now - was[word, side] - was[word, -side]):
            return f"moves the number {min(strangers)}"
    return direction(source, new, lambda word: _is_amount(word) or not literals.is_ordinary(word))


def denials(text: Text) -> tuple[int, int]:
    """As `stance.negations`, for the language of notices."""
    outright, hints = stance.negations(plain := _BOUND.sub("", text.plain))
    return outright, hints + len(_FORBIDS.findall(plain))


def unreversed(source: Text, new: Text) -> str | None:
    """What is only ever denied stays denied, if it is mentioned, and nothing else comes to be."""
    denied, affirmed, left = set[str](), set[str](), 0
    for word in _content(Text(_BOUND.sub("", source.plain)), PREPOSITIONS - {"without", "to"}):
        (denied if left else affirmed).add(word)
        left = SCOPE if is_negation(word) else max(left - 1, 0) if word else 0
    clauses = [[*words] for is_clause, words in groupby(_content(new), bool) if is_clause]
    bare = {*chain(*clauses)} - {word for words in clauses if any(map(is_negation, words)) for word in words}
    if (denied - affirmed) & bare and not denials(new)[1]:
        return "loses a negation"
    return "adds a negation" if denials(new)[0] and not any(source.negations) and not any(denials(source)) else None


def facts(constraints: Constraints) -> list[str]:
    """What a simplification must hold as it is: code, names, dates, amounts, and what an exception is made for."""
    text = constraints.source.text
    amounts = [match[0] for match in _AMOUNT.finditer(text) if stem(match[1])[0] in literals.UNITS]
    named = [one for one in (*constraints.literals, *constraints.needed) if not _is_rare_word(one)]
    found = [*amounts, *_DATE.findall(text), *named, *_excepted(text), *constraints.terms]
    return [*filter(is_word, dict.fromkeys(found))]


def _excepted(text: str) -> list[str]:
    return [noun for clause in _EXCEPTION.findall(text) for noun in plain_nouns(clause) if text.count(noun) == 1]


def _is_rare_word(string: str) -> bool:
    """A paraphrase keeps one in case it is a name. Here it is what needs putting simply."""
    return string.isalpha() and string.islower() and not literals.is_number(string)


def dated_like(source: str, text: str) -> str:
    """A writer turns "5 May" into "May 5", "1 May" into "May" and "9.30" into "9:30". This turns them back."""
    for time in regex.findall(r"\b\d\d?\.\d\d\b", source):
        text = text if time.replace(".", ":") in source else text.replace(time.replace(".", ":"), time)
    for date in _DATE.findall(source):
        day, month = sorted(date.split())
        day = rf"{day.rstrip('stndrh')}(?:st|nd|rd|th)?"
        text = regex.sub(rf"\b(?:{day} (?:of )?{month}|{month} {day})\b", date, text)
        if date not in text and source.count(month) == text.count(month) == 1:
            text = regex.sub(rf"(?<=\p{{Ll}} )(?<!\b(?:in|of|\d\w+) ){month}\b(?! \d\d?\b)", date, text)
    return text


def complete_facts(source: Text, new: Text) -> str | None:
    """Every code, number, date, negation and condition is still there."""
    held = {code.text for code in new.codes}
    lost = [code.text for code in source.codes if code.text not in held]
    if lost := lost + [date for date in _DATE.findall(source.text) if date not in new.text]:
        return f"loses {lost[0]}"
    if denials(source)[0] > sum(denials(new)):
        return "loses a negation"
    if broken := _conditions(source, new):
        return broken
    if lost := [noun for noun in _excepted(source.text) if stem(noun)[0] not in {*_content(new)}]:
        return f"loses the exception for {lost[0]}"
    if unqualified := next(lost_qualifiers(source.text, new.text), None):
        return f'loses "{unqualified.phrase}"'
    if any(match[::-1] in _RANGE.findall(new.plain) for match in _RANGE.findall(source.plain) if len({*match}) > 1):
        return "turns a range round"
    return numbers(_spelled_out(source, new), new)


def _conditions(source: Text, new: Text) -> str | None:
    if not _CONDITION.search(source.plain):
        return None
    recast = Counter(_SUPPOSES.findall(new.plain)) - Counter(_SUPPOSES.findall(source.plain))
    if not recast and not _CONDITION.search(new.plain):
        return "loses a condition"
    flipped = "unless" in source.pieces and "if" in new.pieces and not {"unless", "except", "only"} & {*new.pieces}
    return "turns a condition round" if flipped and denials(new)[0] <= denials(source)[0] else None


def length(text: str) -> int:
    """In words, by whichever way of counting finds more."""
    return max(len(Headline().read(text).tokens), sum(map(is_word, text.split())))


def broken_summary(constraints: Constraints, text: str, size: int) -> str | None:
    if length(text) > size:
        return f"has over {size} words"
    rules = (whole, invented, moved, unreversed)
    return first_broken(rules, constraints.source, text) or constraints.lost(text, constraints.terms)


def broken_simplification(constraints: Constraints, text: str, omissions: bool) -> str | None:
    rules = chain((whole, invented, moved, unreversed), () if omissions else (complete_facts,))
    return first_broken(rules, constraints.source, text) or constraints.lost(
        text, constraints.terms if omissions else facts(constraints)
    )


def broken_composition(wanted: Wanted, text: str) -> str | None:
    if missing := wanted.missing(text):
        return f'lacks "{missing[0]}"' + " in its place" * wanted.ordered
    return first_broken([whole], Text(" ".join(wanted.keywords)), text)


def trimmed(text: str, size: int) -> str:
    """A text that runs past `size` words loses its last sentences or clauses, if that is enough."""
    starts = (text[: match.start()] for match in _CLAUSE.finditer(text))
    return max((one for one in (text, *starts) if length(one) <= size), key=len, default=text)
