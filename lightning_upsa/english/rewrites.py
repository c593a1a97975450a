"""The phrase rewrites and reorderings of the tables, matched through one trie."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import permutations, product

from lightning_upsa.english.slots import PARTS, STRETCHES, lemma_as
from lightning_upsa.english.words import CLOSE, OPEN, article, framed, inflect, readings, table_lines, word_set
from lightning_upsa.text.tokens import Words

Bound = dict[str, Words]  # what each slot matched. An inflected slot holds the lemma.
_ENDS = {"^": OPEN, "$": CLOSE}
_FIRST, _SECOND = word_set("i my myself"), word_set("you your yourself")
_ORDERING = word_set("respectively former latter order then")
_THIRD = word_set("it its itself they them their themselves he his him she her")


@dataclass
class Node:
    words: dict[str, "Node"] = field(default_factory=dict)
    others: dict[str, "Node"] = field(default_factory=dict)  # slots, lookaheads and the two brackets
    targets: list[Words] = field(default_factory=list)


def rewrites(words: Words, table: str = "rewrites.txt") -> Iterator[Words]:
    text = framed(words)
    for at in range(len(words) + 1):
        for start, stop, new in _walk(_trie(table), text, at, {}, None):
            result = (*text[1:start], *new, *text[stop:-1])
            if result and result != words and _refers_alike(words, result):
                yield result


def rules_of(line: str) -> Iterator[tuple[Words, Words]]:
    """Each pattern of a line, with its brackets, and a phrase for what stands between them."""
    left, inside, right = line.replace("]", "[").split("[")
    for old, new in permutations(inside.split("|"), 2):
        if ">" not in old and "<" not in new:
            for pattern, target, before, after in product(*map(_expand, (old, new, left, right))):
                if _slots(pattern) == _slots(target):
                    yield (*before, "[", *pattern, "]", *after), target


@cache
def _classes() -> dict[str, list[str]]:
    lines = table_lines("rewrites.txt") + table_lines("loose-rewrites.txt")
    pairs = (line.split(" = ") for line in lines if " = " in line)
    return {name: [_ENDS.get(word, word) for word in words.split()] for name, words in pairs}


@cache
def _trie(table: str) -> Node:
    root = Node()
    for pattern, target in (rule for line in table_lines(table) if " = " not in line for rule in rules_of(line)):
        node = root
        for item in pattern:
            children = node.others if item[0] in "![]" or item[0].isupper() else node.words
            node = children.setdefault(item, Node())
        node.targets.append(target)
    return root


@cache
def _expand(phrase: str) -> list[Words]:
    """Spell out a/b and (optional)."""
    choices = [
        [item] if item[0] == "!" else [*item[1:-1].split("/"), ""] if item[0] == "(" else item.split("/")
        for item in phrase.split()
        if item not in ("<", ">")
    ]
    return [tuple(_ENDS.get(item, item) for item in chosen if item) for chosen in product(*choices)]


@cache
def _parse(slot: str) -> tuple[str, str, str]:
    """N2-s has the name N2, the kind N and the form s."""
    name, _, form = slot.partition("-")
    return name, name.rstrip("0123456789"), form


def _slots(phrase: Words) -> list[str]:
    return sorted(_parse(item)[0] for item in phrase if item[0].isupper() and _parse(item)[1] != "A")


def _matches(item: str, text: Words, at: int) -> Iterator[tuple[int, Words]]:
    """Where each match of a slot or a word stops, and its value."""
    if at == len(text):
        return
    if not item[0].isupper():
        if text[at] == _ENDS.get(item, item):
            yield at + 1, (item,)
        return
    _, kind, form = _parse(item)
    if kind in STRETCHES:
        yield from ((stop, text[at:stop]) for stop in STRETCHES[kind].stops(text, at))
    elif kind in PARTS:
        if lemma := lemma_as(text[at], kind, form):
            yield at + 1, (lemma,)
    elif text[at] in (members := _classes()[kind]) or any(m[0].isupper() and _follows(m, text, at) for m in members):
        yield at + 1, text[at : at + 1]


def _follows(items: str, text: Words, at: int) -> bool:
    return any(True for item in items.split("/") for _ in _matches(item, text, at))


def _walk(
    node: Node, text: Words, at: int, bound: Bound, span: tuple[int, int, Bound] | None
) -> Iterator[tuple[int, int, Words]]:
    if span:
        for target in node.targets:
            if (new := _fill(target, span[2])) is not None:
                yield span[0], span[1], new
    if at < len(text) and text[at] in node.words:
        yield from _walk(node.words[text[at]], text, at + 1, bound, span)
    for item, child in node.others.items():
        if item in "[]":
            yield from _walk(child, text, at, bound, (span[0] if span else at, at, bound))
        elif item[0] == "!":
            if not _follows(item[1:], text, at):
                yield from _walk(child, text, at, bound, span)
        else:
            for stop, value in _matches(item, text, at):
                yield from _walk(child, text, stop, bound | {_parse(item)[0]: value}, span)


def _fill(target: Words, bound: Bound) -> Words | None:
    """None if a word lacks the form that it is wanted in."""
    words: list[str] = []
    for item in target:
        name, kind, form = _parse(item)
        if not item[0].isupper() or kind == "A":
            words.append(kind if kind == "A" else item)
        elif kind not in PARTS:
            words += bound[name]
        elif word := inflect(bound[name][0], PARTS[kind], form):
            words.append(word)
        else:
            return None
    return tuple(article(after) if word == "A" else word for word, after in zip(words, [*words[1:], ""], strict=False))


def _refers_alike(old: Words, new: Words) -> bool:
    """Whether each pronoun still has what it stood for: "how do I clean your oven" is about someone else's."""
    was, now = set(old), set(new)
    if was & _ORDERING and sorted(old) == sorted(new):
        return False
    if any(a & now and not a & was and b & was & now for a, b in permutations((_FIRST, _SECOND))):
        return False
    return not _THIRD & was & now or _plurals(old) == _plurals(new)


def _plurals(words: Words) -> int:
    return sum(("NOUN", "s") in readings(word) and word not in ("ways", "does") for word in words)
