"""The `upsa` command. Verbs import their work late, so that help and usage errors come at once."""

import gc
import io
import logging
import os
import sys

import typer

from lightning_upsa.cli import augment, learn, measure, report, rewrite, serve, train
from lightning_upsa.cli.help import Verb, Verbs
from lightning_upsa.errors import UpsaError
from lightning_upsa.training import machine

app = typer.Typer(
    cls=Verbs,
    help="Rewrite sentences by local search, with no parallel data.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
EVERYDAY = (*rewrite.VERBS, augment.augment, serve.serve, train.fit, learn.distill)
RESEARCH = (
    *(train.train_lm, learn.collect, learn.train_guide, measure.search, learn.sweep, learn.rounds),
    *(report.report, report.dashboard, measure.evaluate, measure.compare, measure.bench, train.config),
)
for _title, _verbs in (("Everyday verbs", EVERYDAY), ("Research verbs", RESEARCH)):
    for _verb in _verbs:
        app.command(cls=Verb, rich_help_panel=_title)(_verb)


def run(arguments: list[str]) -> int:
    """Returns the exit status. Bad input is one line on standard error."""
    try:
        return app(arguments or ["--help"], prog_name="upsa", standalone_mode=False) or 0
    except UpsaError as error:
        message, status = str(error), 1
    except typer.TyperException as error:
        message, status = f"{error.format_message()} See `upsa --help`.", 2
    except (typer.Abort, KeyboardInterrupt):
        return 130
    except OSError as error:
        message, status = f"{error}: check the path, its permissions and the free space", 1
    print("upsa: error:", " ".join(message.splitlines()), file=sys.stderr)
    return status


def main() -> None:
    machine.tune()
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    log = logging.getLogger("lightning_upsa")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    status = run(sys.argv[1:])
    gc.freeze()  # or leaving would take a second, to collect what is about to go anyway
    sys.exit(status)
