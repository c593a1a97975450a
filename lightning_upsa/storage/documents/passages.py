"""Turn a block into the plain text that a task reads, and map edits of that text back into the document."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby

import regex

from lightning_upsa.storage.documents import Block
from lightning_upsa.storage.documents.spans import Role, Span
from lightning_upsa.text.corrections import Correction
from lightning_upsa.text.tokens import shared_prefix

PLACEHOLDER = regex.compile(r"\{\d+\}")
_SUFFIX = regex.compile(r"(?:s|es|e?d|ing|th|st|nd|rd)\b")  # of a locked word
_LISTING = regex.compile(r"[\s,;/|]*+")
_LONG_LIST = 5  # locked words in a row, which are then read as one
_TAGS = (Role.SILENT, Role.OPEN, Role.CLOSE)


class Passage:
    """A block as one line of plain text, with {1}, {2} and so on for the locked words.

    A correction is local, so it reads through the tags of an element. With `elements`, words may move, so each element
    is one locked word.
    """

    def __init__(self, source: str, block: Block, elements: bool) -> None:
        self.source, self.heading = source, block.heading
        spans = [part for span in block.spans for part in _lock_literal_placeholders(source, span)]
        self.numbers: dict[str, str] = {}
        self.spans = _join_lists(source, _join_suffixes(source, self._trim(spans, elements)))
        self.spans = _drop_stray_spaces([span._replace(reads=self._plain_text(span, elements)) for span in self.spans])
        self.text = "".join(span.reads for span in self.spans)
        self.offsets = [0, *accumulate(len(span.reads) for span in self.spans)]

    def start(self, at: int) -> int:
        """Return where a character of the text starts in the document."""
        if at >= len(self.text):
            return self.stop(len(self.text))
        span = self.spans[index := bisect_right(self.offsets, at) - 1]
        return span.start + (at - self.offsets[index]) * (span.role is Role.PROSE)

    def stop(self, at: int) -> int:
        """Return where the characters before `at` end in the document."""
        span = self.spans[bisect_right(self.offsets, at - 1) - 1]
        return self.start(at - 1) + 1 if span.role is Role.PROSE else span.stop

    def display_text(self) -> str:
        """Return the text with its locked words as typed, but for tags, backticks and images."""
        typed = {number: regex.sub(r"<[^<>]*>|`|^!\[.*", "", string) for string, number in self.numbers.items()}
        return " ".join(PLACEHOLDER.sub(lambda match: typed.get(match[0], match[0]), self.text).split())

    def touches_word(self, correction: Correction) -> bool:
        """Return whether an edit changes or adds a locked word."""
        inside = (match for match in PLACEHOLDER.finditer(self.text) if match.start() < correction.stop)
        return any(correction.start < match.end() for match in inside) or bool(PLACEHOLDER.search(correction.new))

    def keeps_locks(self, new: str, shortens: bool) -> bool:
        """Return whether a rewrite has each locked span as often. One that `shortens` may lose words, but no tag."""
        was, now = (Counter(PLACEHOLDER.findall(text)) for text in (self.text, new))
        tags = {span.reads for span in self.spans if span.role in _TAGS}
        return was == now or (shortens and not now - was and tags.isdisjoint(was - now))

    def to_document_edit(self, correction: Correction) -> Correction | None:
        """Return an edit of the text as an edit of the document, or None if markup stands in its way."""
        free = [
            one for one in _equivalents(self.text, correction) if not any(map(_is_unread, self._overlapped_spans(one)))
        ]
        if not free:
            return None
        correction = min(free, key=lambda one: any(span.role is Role.WRAP for span in self._overlapped_spans(one)))
        if correction.start < correction.stop:
            start, stop = self.start(correction.start), self.stop(correction.stop)
        else:  # an ending joins its word, and all else goes outside the word's element
            start = stop = (
                self.stop(correction.start)
                if correction.start and correction.new[:1].isalpha()
                else self.start(correction.start)
            )
        return correction._replace(start=start, stop=stop, new=self._to_source_text(correction))

    def _overlapped_spans(self, correction: Correction) -> list[Span]:
        """Return the spans that an edit overlaps. An insertion overlaps none."""
        first, last = (bisect_right(self.offsets, at) - 1 for at in (correction.start, correction.stop - 1))
        return self.spans[first : last + 1] if correction.start < correction.stop else []

    def _to_source_text(self, correction: Correction) -> str:
        """Return an edit's new text in the document's spelling, with its share of the line breaks."""
        typed = {number: string for string, number in self.numbers.items()}
        typed |= {s.reads: self.source[s.start : s.stop] for s in self.spans if s.role is Role.SPELLED}
        typed.pop(" ", None)
        parts = [typed.get(part, part) for part in regex.findall(rf"{PLACEHOLDER.pattern}|(?s:.)", correction.new)]
        wraps = [span for span in self._overlapped_spans(correction) if span.role is Role.WRAP]
        growth = len(correction.new) / max(correction.stop - correction.start, 1)
        gaps = [at for at, part in enumerate(parts) if part == " "]
        for wrap in wraps[: min(math.ceil(len(wraps) * growth), len(gaps))]:
            goal = (
                (self.offsets[self.spans.index(wrap)] - correction.start)
                * len(parts)
                / (correction.stop - correction.start)
            )
            goal /= min(growth, 1) if len(wraps) * growth <= len(wraps) - 1 else 1  # fewer lines, but full ones
            # A digit or a mark at the start of a line may be markup.
            best = min(gaps, key=lambda at: abs(at - goal) + 20 * (not "".join(parts[at + 1 : at + 2]).isalpha()))
            parts[gaps.pop(gaps.index(best))] = self.source[wrap.start : wrap.stop]
        return "".join(parts)

    def _plain_text(self, span: Span, elements: bool) -> str:
        """Return the text that stands for a span, and number its placeholder if it needs a new one."""
        typed = self.source[span.start : span.stop]
        if span.role is Role.WORD or (elements and span.role in _TAGS):
            return self.numbers.setdefault(typed, f"{{{len(self.numbers) + 1}}}")
        return typed if span.role is Role.PROSE else span.reads

    def _trim(self, spans: list[Span], elements: bool) -> list[Span]:
        """Return the spans without spaces and tags at the edges. With `elements`, each element becomes one word."""
        closes, opened = {}, []
        for at, span in enumerate(spans):
            if span.role is Role.OPEN:
                opened.append(at)
            elif span.role is Role.CLOSE and opened and elements:
                closes[opened.pop()] = at
        paired = {*closes, *closes.values()}

        def is_edge(at: int) -> bool:
            span = spans[at]
            typed = self.source[span.start : span.stop] if span.role is Role.PROSE else span.reads
            return (span.role in _TAGS and at not in paired) or typed.isspace()

        first, last = 0, len(spans) - 1
        while is_edge(first) or is_edge(last) or closes.get(first) == last:
            both = closes.get(first) == last
            first, last = first + (both or is_edge(first)), last - (both or is_edge(last))
        found = []
        while first <= last:
            span, end = spans[first], closes.get(first, first)
            if elements and span.role is Role.SPELLED and span.reads.isspace():
                span = Span(span.start, span.stop, Role.SILENT)
            found.append(Span(span.start, spans[end].stop, Role.WORD) if end > first else span)
            first = end + 1
        if (span := found[0]).role is Role.PROSE:
            found[0] = span._replace(start=span.stop - len(self.source[span.start : span.stop].lstrip()))
        if (span := found[-1]).role is Role.PROSE:
            found[-1] = span._replace(stop=span.start + len(self.source[span.start : span.stop].rstrip()))
        return found


def _is_unread(span: Span) -> bool:
    """Return whether a span is markup that the plain text shows as nothing, or as a mere space."""
    return not span.reads or (span.role is Role.SPELLED and span.reads == " ")


def _lock_literal_placeholders(source: str, span: Span) -> Iterator[Span]:
    """Yield a span in parts, in which what only looks like one of our placeholders is locked."""
    for match in PLACEHOLDER.finditer(source, span.start, span.stop) if span.role is Role.PROSE else ():
        yield from [span._replace(stop=match.start())] * (span.start < match.start())
        yield Span(match.start(), match.end(), Role.WORD)
        span = span._replace(start=match.end())
    yield from [span] * (span.start < span.stop)


def _join_suffixes(source: str, spans: list[Span]) -> list[Span]:
    """Return the spans with each locked word joined to any that it touches, and to a suffix, as in `list`s."""
    found: list[Span] = []
    for span in spans:
        if found and found[-1].role is Role.WORD:
            suffix = span.role is Role.PROSE and _SUFFIX.match(source, span.start, span.stop)
            stop = span.stop if span.role is Role.WORD else suffix.end() if suffix else span.start
            found[-1], span = found[-1]._replace(stop=stop), span._replace(start=stop)
        found += [span] * (span.start < span.stop)
    return found


def _join_lists(source: str, spans: list[Span]) -> list[Span]:
    """Return the spans with each long list of locked words as one word, so that its sentence stays short."""

    def is_listed(span: Span) -> bool:
        parts = span.role is Role.PROSE and _LISTING.fullmatch(source, span.start, span.stop)
        return bool(parts) or span.role in (Role.WORD, Role.WRAP)

    found: list[Span] = []
    for _, group in groupby(spans, is_listed):
        run = list(group)
        if len(words := [at for at, span in enumerate(run) if span.role is Role.WORD]) >= _LONG_LIST:
            run[words[0] : words[-1] + 1] = [Span(run[words[0]].start, run[words[-1]].stop, Role.WORD)]
        found += run
    return found


def _drop_stray_spaces(spans: list[Span]) -> list[Span]:
    """Return the spans without the stray space that an unread one leaves, as a footnote mark does before a stop."""
    found: list[Span] = []
    for span, after in zip(spans, [*spans[1:], None], strict=True):
        stray = span.role is Role.SILENT and not span.reads and after and after.reads[:1] in tuple(" ,.;:?!)")
        if stray and found and (last := found.pop()):
            cut = last.reads.endswith(" ")
            kept = last._replace(stop=last.stop - cut, reads=last.reads[: len(last.reads) - cut])
            found.append(kept if last.role is Role.PROSE or not cut else Span(last.start, last.stop, Role.SILENT))
        found.append(span)
    return found


def _equivalents(text: str, correction: Correction) -> Iterator[Correction]:
    """Yield an edit, and others with its effect: its smallest form, and the deletion of a repeated word's twin."""
    yield correction
    start, stop, new = correction[:3]
    head = shared_prefix(old := text[start:stop], new)
    tail = shared_prefix(old[head:][::-1], new[head:][::-1])
    start, stop, new = start + head, stop - tail, new[head : len(new) - tail]
    shifts = range(-min(start, stop - start), stop - start + 1) if not new and stop - start < 40 else [0]
    for shift in sorted(shifts, key=abs):
        if text[: start + shift] + new + text[stop + shift :] == text[:start] + new + text[stop:]:
            yield correction._replace(start=start + shift, stop=stop + shift, new=new)
