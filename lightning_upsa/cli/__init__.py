"""The `upsa` command. Verbs import their work late, so that help and usage errors come at once."""

import errno
import gc
import io
import logging
import os
import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from lightning_upsa import __version__
from lightning_upsa.cli import adapt, augment, learn, measure, own_verbs, report, rewrite, serve, train
from lightning_upsa.cli.help import Verb, Verbs
from lightning_upsa.config.tasks import built_in_tasks
from lightning_upsa.errors import UpsaError
from lightning_upsa.extras import explaining_imports
from lightning_upsa.training import machine

TERMINATED = 128 + signal.SIGTERM

app = typer.Typer(
    cls=Verbs,
    epilog="A task of your own is a verb too, with the --config that lists it under `tasks`.",
    help="Rewrite sentences by local search, with no parallel data.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
EVERYDAY = (
    *map(rewrite.verb, built_in_tasks().values()),
    augment.augment,
    serve.serve,
    train.fit,
    adapt.learn,
    adapt.distill,
)
RESEARCH = (
    *(train.train_lm, learn.collect, learn.train_guide, measure.search, learn.sweep, learn.rounds),
    *(report.report, report.dashboard, measure.evaluate, measure.compare, measure.bench),
    *(measure.gpu_check, train.config),
)
for _title, _verbs in (("Everyday verbs", EVERYDAY), ("Research verbs", RESEARCH)):
    for _verb in _verbs:
        app.command(cls=Verb, rich_help_panel=_title)(_verb)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lightning_upsa {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def run(arguments: list[str]) -> int:
    """Run the command and return its exit status. Bad input is reported in one line on standard error."""
    try:
        arguments = arguments or ["--help"]
        with explaining_imports("this command"):
            status = own_verbs.add_task_verb(app, arguments)(arguments, prog_name="upsa", standalone_mode=False) or 0
        sys.stdout.flush()  # a full disk may show only now
        return status
    except UpsaError as error:
        message, status = str(error), error.status
    except typer.TyperException as error:
        message, status = f"{error.format_message()} See `upsa --help`.", 2
    except (typer.Abort, KeyboardInterrupt):
        return 130
    except SystemExit as stop:
        if stop.code != TERMINATED:
            raise
        message, status = "stopped by SIGTERM before the work was done: run the same command again", TERMINATED
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        return 1
    except OSError as error:
        message, status = _explain(error), 1
    print("upsa: error:", " ".join(message.splitlines()), file=sys.stderr)
    return status


def _explain(error: OSError) -> str:
    """Return a one-line message for an operating system error, with its fix."""
    if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{error}: check the path, its permissions and the free space"
    place = error.filename or "the output, the run or a file in TMPDIR"
    return f"{place} cannot be written ({error.strerror}): free some space, and run the same command again"


def _terminate(*_: object) -> None:
    """Raise SystemExit on SIGTERM, so that no scratch file is left. A second signal ends the process at once."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    raise SystemExit(TERMINATED)


def main() -> None:
    """Set up the process, run the command in `sys.argv`, and exit with its status."""
    signal.signal(signal.SIGTERM, _terminate)
    machine.tune()
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    log = logging.getLogger("lightning_upsa")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    status = run(sys.argv[1:])
    with suppress(OSError):  # `run` has reported the error, and Python would report it again at exit
        sys.stdout.close()
    gc.freeze()  # otherwise a last, needless garbage collection delays the exit by a second
    sys.exit(status)
