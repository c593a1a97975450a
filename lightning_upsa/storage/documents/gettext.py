"""Find the prose of a gettext catalogue, with polib.

Only English translations are prose, since a msgid is the key by which a program asks for one.
"""

from collections.abc import Iterator

import polib
import regex

from lightning_upsa.storage.documents.spans import END, Malformed, Role, Span, line_starts, match_spans, with_prose

# polib gives an entry's line, but not where its strings stand.
_STRINGS = regex.compile(r'(?m)^[ \t]*msgstr(?:\[\d+\])?(?:\s*"(?<string>(?:[^"\\\n]|\\.)*+)")++')
_LOCKED = regex.compile(
    r"""(?x)(?<WRAP>\ "\s*\n\s*") | (?<SILENT>"\s*") | (?<SPELLED>\\" | (?<=[\w,])\\n(?=(?:"\s*")?\p{Ll}))
    | (?<END>\\[nrtvf]) | (?<WORD>\\(?:x\w\w|\d{1,3}|.) | (?:\b\w++)?&\w++;?)  # & marks a menu's key"""
)


def spans(text: str) -> Iterator[Span]:
    """Yield the spans of each translation, or none if the catalogue is not English."""
    try:
        catalogue = polib.pofile(text + "\n", encoding="utf-8")  # with no line break, it might be taken for a path
    except (OSError, ValueError, IndexError) as error:
        place = regex.search(r"line \d+", str(error))
        raise Malformed(f"is no valid catalogue{f' at {place[0]}' if place else ''}: check it with msgfmt") from None
    if not regex.match(r"(?i)en(?![a-z])|english|$", catalogue.metadata.get("Language", "")):
        return
    starts = line_starts(text)
    firsts = [starts[min(max(entry.linenum - 1, 0), len(starts) - 1)] for entry in catalogue]
    for entry, first, last in zip(catalogue, firsts, [*firsts[1:], len(text)], strict=False):
        for match in _STRINGS.finditer(text, first, last) if not entry.obsolete else ():
            if match.starts("string") and not text.endswith('msgid ""\n', 0, match.start()):
                start, stop = match.starts("string")[0], match.ends("string")[-1]
                typed = text[start:stop]
                yield from with_prose(typed, (_read(typed, span) for span in match_spans(_LOCKED, typed)), start)
                yield END


def _read(text: str, span: Span) -> Span:
    """Return a wrap or an escape with the character that it stands for. Any other span comes back as it is."""
    if span.role not in (Role.WRAP, Role.SPELLED):
        return span
    return span._replace(reads='"' if text.startswith('\\"', span.start) else " ")
