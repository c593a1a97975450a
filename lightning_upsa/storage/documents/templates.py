"""Patterns for site generators' syntax, which Python has no parser for: shortcodes, template tags, JSX and imports."""

BRACES = r"""(?<braces>\{(?:[^{}"'`/]++
    | "(?:[^"\\\n]|\\.)*+" | (?<!\w)'(?:[^'\\\n]|\\.)*+' | `(?:[^`\\]|\\.){0,10000}+` | /\*(?s:.){0,10000}?\*/
    | (?&braces) | ["'`/])*+\})"""
DEFINE = rf"(?(DEFINE){BRACES})"
"""Lets a verbose pattern say `(?&braces)` for an expression, a shortcode or a template tag."""

_CODE = r"(?i:highlight|code[\w-]*|mermaid|katex|math|latex|raw[\w-]*|verbatim|comment|terminal|chart|plantuml|goat)"
CODE_PAIR = rf"""
    \{{\{{[<%]\s*+(?<shortcode>{_CODE})\s(?s:.*?)\{{\{{[<%]\s*+/\s*+(?P=shortcode)\s*+[>%]\}}\}}
    | \{{%-?\s*+(?<liquid>(?!raw){_CODE})\s(?s:.*?)\{{%-?\s*+end(?P=liquid)\s*+-?%\}}
"""
"""A shortcode or template tag whose content is no prose, with that content."""

SHORTCODE = r"\{\{[<%](?s:.){0,10000}?[>%]\}\}|\{%(?s:.){0,10000}?%\}"
TAG = r"""</?(?:[A-Za-z][\w.:-]*+(?:\s(?:[^<>{}"']++|"[^"]*+"|'[^']*+'|(?&braces))*+)?)?/?>"""
"""An HTML or JSX tag."""

MODULE = r"""
    (?=import\s+(?:["']|(?:type\s+)?(?:\w+\s*,\s*)?(?:\w+|\*\s*as\s+\w+|\{[^{}]*+\})\s*from\s*["'])
      |export\s+(?:[{*]|default\s|(?:const|let|var)\s+(?:\w+\s*=|[{\[])|(?:async\s+)?function\b|class\s+[A-Z]))
    (?:(?&braces) | `(?:[^`\\]|\\.)*+` | (?<nest>[(\[](?:[^()\[\]{]++|(?&braces)|(?&nest))*+[)\]])
      | . | \n(?![ \t]*\n))*+
"""
"""An import or export, up to the first blank line outside its brackets."""
