"""Extract a chat model's answer from its reply, dropping reasoning, preambles and quotation marks."""

import regex

_THOUGHTS = regex.compile(r"(?is)^.*</think(?:ing)?>|<think(?:ing)?>.*")
_ASSENT = regex.compile(r"(?i)^(sure|certainly|of course|absolutely|okay)(?: thing)?[,.!:]\s*")
_PREAMBLE = regex.compile(
    r"(?i)^\**(here(?:['’]s| is| are| you go)|(?:\w+ ){0,2}(?:paraphras|rephras|rewrit|correct|simplif|summar|result))"
    r"[^:\n]{0,80}:\**\s*"
)
_ECHO = regex.compile(r"(?i)\**(?:original|input)(?: \w+)?:")
_WRAPPED = regex.compile(r'"([^"]*)"|“([^“”]*)”|\*\*([^*]*)\*\*')
_WORD = regex.compile(r"\w+")


def extract_answer(reply: str, text: str) -> str:
    """Return the line of a reply that rewrites `text`. A preamble is kept if `text` itself opens with one."""
    lines, words = [], {*_WORD.findall(text.lower())}
    for line in map(str.strip, _THOUGHTS.sub("", reply).splitlines()):
        for pattern in (_ASSENT, _PREAMBLE):
            line = line if pattern.match(text) else pattern.sub("", line)
        if (wrapped := _WRAPPED.fullmatch(line)) and not _WRAPPED.fullmatch(text):
            line = wrapped[wrapped.lastindex]
        lines += [line] * bool(line and (_ECHO.match(text) or not _ECHO.match(line)))

    def likeness(line: str) -> float:
        line_words = {*_WORD.findall(line.lower())}
        return len(line_words & words) / len(line_words | words)

    return max(lines, key=likeness, default="")
