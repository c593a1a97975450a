"""Add the verb of a user's task, which is known only once the command's config has been read."""

from argparse import ArgumentParser
from copy import copy

from typer import Typer
from typer.main import get_command_name

from lightning_upsa.cli import rewrite
from lightning_upsa.cli.help import Verb
from lightning_upsa.cli.options import layers
from lightning_upsa.config import resolve
from lightning_upsa.storage.runs.configuring import stored_settings
from lightning_upsa.storage.runs.run import Run


def add_task_verb(app: Typer, arguments: list[str]) -> Typer:
    """Return the app, or a copy that has the arguments' verb too, if their config has a task of that name."""
    name, *rest = arguments
    verbs = {get_command_name(one.callback.__name__) for one in app.registered_commands if one.callback}
    if name in verbs or name.startswith("-"):
        return app
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in ("--config", "--set", "--run"):
        parser.add_argument(flag, action="append", nargs="?", default=[])  # the verb reports a missing value
    given = parser.parse_known_args(rest)[0]
    settings, run = layers([*filter(None, given.config)], [*filter(None, given.set)]), [None, *given.run][-1]
    config = resolve(*(stored_settings(Run(run), settings) if run else []), *settings)
    if task := config.task_classes.get(name):
        app = copy(app)
        app.registered_commands = [*app.registered_commands]
        app.command(name, cls=Verb)(rewrite.verb(task))
    return app
