"""Find the blocks of Markdown as documentation sites write it, with markdown-it-py and its plugins."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from lightning_upsa.config.limits import DEEPEST, TOO_DEEP
from lightning_upsa.storage.documents import markdown_inline
from lightning_upsa.storage.documents.html import Page
from lightning_upsa.storage.documents.spans import END, HEADING, Malformed, Span, line_starts, without_margins
from lightning_upsa.storage.documents.templates import CODE_PAIR, DEFINE, MODULE, SHORTCODE, TAG

# Lines of syntax that no plugin knows. What stands between two of them is ordinary Markdown.
_SYNTAX = rf"""
    \A\+\+\+\n(?s:.*?)\n\+\+\+ | \A(?=\{{\s*")(?&braces)                        # front matter in TOML or JSON
    | (?<colons>:{{3,}}+)\ *\{{?(?:code[\w-]*|math|mermaid|raw|toctree|eval-rst|literalinclude)\b
      (?s:.*?)\n[\ >]*(?P=colons)                                               # a container of code
    | (?::{{3,}}|/{{3,}}).*+                                                    # a container's fence, and its options
      (?:\n\ *:[\w-]+:.*+ | \n\ +(?:options|handler|selection|rendering):.*+(?:\n\ .*+)*+)*+
    | {CODE_PAIR} | (?>{SHORTCODE})
    | \\\[\ *\n(?s:.*?)\\\]                                                     # mathematics
    | \*\[[^\]\n]+\]:.*+ | \[[^\]\n^]+\]:\ *\{{.*+                              # an abbreviation, a templated link
    | -+8<-+\ *\n(?s:.*?)\n\ *-+8<-+ | -+8<-+\ .*+ | \{{!.*+                    # included files
    | (?<![^\n]){MODULE}
"""
_TAGS = regex.compile(rf"(?x){DEFINE}(?&braces)|{TAG}")
_TAB = regex.compile(r"""(?m)^([ \t>]*)===([+!]{0,2})(?= +["'])""")
_TITLE = regex.compile("h[1-6]|th|dt")


def spans(text: str, jsx: bool = False) -> Iterator[Span]:
    """Yield the spans of a Markdown document, or of an MDX one with `jsx`."""
    # A tab holds its content as an admonition does.
    parsed = _TAB.sub(lambda match: match[1] + ("???+" if match[2] else "!!!").ljust(3 + len(match[2])), text)
    parser, env, page, starts, done = _parser(jsx), dict[str, Any](), Page(), line_starts(text), 0
    tokens = parser.parse(parsed, env)
    if any(token.level >= DEEPEST - 1 for token in tokens):  # the parser would pass over the rest
        raise Malformed(TOO_DEEP)
    for opener, token in zip([Token("", "", 0), *tokens], tokens, strict=False):
        for match in _TAGS.finditer(token.content) if token.type == "components" else ():
            page.tag(match[0])
        if token.type not in ("inline", "html_block") or not token.map or not token.content.strip():
            continue
        titled = opener.type == "admonition_title_open"
        line = text[starts[token.map[0]] : starts[token.map[0] + 1]] if titled else ""
        if titled and (_TAB.match(line) or f'"{token.content}"' not in line):
            continue  # a tab's label links it to others, and a word without quotes is a class
        if not (lines := _locate_lines(text, starts, token, opener.tag in ("td", "th"), done)):
            continue
        content, done = without_margins(text, lines), lines[-1][1]
        if token.type == "html_block":
            yield from page.spans(content, lines[0][0])
        else:
            yield from [HEADING] * bool(titled or _TITLE.fullmatch(opener.tag))
            yield from markdown_inline.spans(parser, env, page, content, lines[0][0])
        yield END


def _locate_lines(text: str, starts: list[int], token: Token, cell: bool, done: int) -> list[tuple[int, int]]:
    """Return where each line of a block's content stands. The parser gives only the lines' numbers."""
    assert token.map
    found = []
    for number, line in enumerate(token.content.split("\n"), token.map[0]):
        if content := line.lstrip().replace("|", "\\|") if cell else line.lstrip():
            at = (text.find if cell else text.rfind)(content, max(done, starts[number]), starts[number + 1])
            found += [(at, at + len(content))] * (at >= 0)
    return found


@cache
def _parser(jsx: bool) -> MarkdownIt:
    """Return a Markdown or MDX parser that finds blocks, and leaves their inline markup for later."""
    parser = MarkdownIt("commonmark", {"maxNesting": DEEPEST}).enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(admon_plugin).use(deflist_plugin).use(amsmath_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.use(markdown_inline.plugin).disable(["inline", *(["code", "html_block"] if jsx else [])])
    flow = rf"(?:(?:{TAG}|(?&braces))\ *+)++|<!--(?s:.*?)-->" if jsx else rf"(?:(?=</?[A-Z][a-z]){TAG}\ *+)++"
    for name, pattern in (("syntax", _SYNTAX), ("components", flow)):
        rule = _block_rule(name, regex.compile(rf"(?x){DEFINE}(?:{pattern})[\ \t]*+(?![^\n])"))
        parser.block.ruler.before("fence", name, rule, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    return parser


def _block_rule(name: str, pattern: regex.Pattern) -> Any:
    """Return a rule that takes the whole lines which a pattern matches."""

    def rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        match = pattern.match(state.src, state.bMarks[line] + state.tShift[line])
        if match and not silent:
            state.push(name, "", 0).content = match[0]
            state.line = line + match[0].count("\n") + 1
        return bool(match)

    return rule
