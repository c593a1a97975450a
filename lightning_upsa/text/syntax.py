"""Patterns for LaTeX, escapes and other syntax that may turn up in any text, with no file name to choose a parser."""

import regex

TEXT_COMMANDS = [
    *("emph", "underline", "uline", "enquote", "mbox", "alert"),
    *(f"text{font}" for font in ("bf", "it", "sl", "sc", "rm", "sf", "up", "md")),
]
"""The LaTeX commands whose argument is prose."""
MESSAGE = r"\{\s*+[\w.-]++\s*+,\s*+(?:plural|selectordinal|select)\s*+,"
"""How an ICU message with branches starts."""

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}+\}){0,200}+\}){0,500}+\}"
_OPENING = rf"\\(?:{'|'.join(TEXT_COMMANDS)}|(?:sub)*section|chapter|caption|footnote)\*?(?=\{{)"
ELEMENT = regex.compile(_OPENING + _GROUP)
_NO_PATH = r"(?<!(?:\b[A-Za-z]:(?=\\)|(?<!\S)\.\.?(?=\\)|%\w+%|\\\\\w)\S{0,80})"
# In docs\notes and \noindent, the n belongs to a word. No English word starts with n and a consonant.
ESCAPE = rf"""(?=\\[nrtNh]){_NO_PATH}(?: \\[nrtNh](?![a-z])
    | \\[nN](?=[^aeiou]|(?:an?|and|are|as|at|i[fnst]|o[fnr])\b)
    | (?<=[.,:;!?]|\\[nr])\\[nN](?!ew(?:line|page)|o(?:indent|number|\w*break|rmal|cite)) )"""
SYNTAX = rf"""(?=[\\~$%:`])(?-i:
    {_OPENING}\{{ | {ESCAPE}
    | ~?\\[a-zA-Z]++\*?(?:\[[^\[\]]{{0,200}}+\])*+(?:{_GROUP})++               # \cite[p. 3]{{key}}
    | \\verb\*?(?<edge>[^\w\s]).{{0,200}}?(?P=edge)
    | \\\(.{{1,500}}?\\\) | \\\[.{{1,500}}?\\\] | \$\$[^$\n]{{1,500}}+\$\$     # mathematics
    | (?<![\w$])\$(?=[^\s\d\#.$]|[^\s$]*+\$|[^$\n]{{0,200}}[\\^_=+<>])[^$\n]{{1,200}}+(?<![\s\\(])\$(?![\w\#])
    | (?=\\){_NO_PATH}(?:\\u[0-9a-fA-F]{{4}} | \\x[0-9a-fA-F]{{2}} | (?<![\w\\])\\[a-zA-Z]++(?![\\\w]|\.\w)
      | \\[^\w\s\\](?<!\w..(?=\w)) | \\\\(?![\w?.]))
    | (?<![\w:]):[\w.+-]{{1,40}}+(?::[\w.+-]{{1,40}}+)?:`[^`]{{1,300}}+`       # a role
    | ``(?=\S)[^`\n]{{1,300}}+(?<=\S)`` | `[^`\n]{{1,300}}+`__?(?!\w)
    | %(?:\d+\$|\(\w+\))?[-+\#0]?(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|[jztL])?   # printf
      (?:[diouxXeEfFgGcspr](?:[a-zA-Z]{{1,2}}(?<=[ds]..?))?\b|@)
)"""
"""Matches one token of such syntax. It must be compiled as a verbose pattern."""
