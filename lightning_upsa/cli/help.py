"""Plain-text help, with what only a researcher needs in sections of its own."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand, TyperGroup

from lightning_upsa.cli.options import READING

SECTIONS = {  # by the parameter's name
    "Options for reading a file": {*READING},
    "Options for research": {"guide", "k", "direct", "configs", "sets", "nodes"},
}


class Verbs(TyperGroup):
    """The top-level command, whose help lists the verbs in sections."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for name, verb in self.commands.items():
            sections[getattr(verb, "rich_help_panel", "")].append((name, verb.get_short_help_str(200)))
        _write(sections, formatter)


class Verb(TyperCommand):
    """One verb, whose help lists its options in sections."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {title: [] for title in ("Arguments", "Options", *SECTIONS)}
        for parameter in self.get_params(ctx):
            section = next((title for title, names in SECTIONS.items() if parameter.name in names), "Options")
            if line := parameter.get_help_record(ctx):
                sections["Arguments" if parameter.param_type_name == "argument" else section].append(line)
        _write(sections, formatter)


def _write(sections: dict[str, list[Any]], formatter: Any) -> None:
    for title, lines in sections.items():
        if lines:
            with formatter.section(title):
                formatter.write_dl(lines)
