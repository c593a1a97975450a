"""The verbs that show a run's results."""

from pathlib import Path
from typing import Annotated

from typer import Option

from lightning_upsa.cli.options import Configs, RunDir, Sets, layers
from lightning_upsa.config import resolve
from lightning_upsa.errors import UpsaError
from lightning_upsa.extras import require
from lightning_upsa.storage.atomic import write_text
from lightning_upsa.storage.runs.run import Run


def report(
    run: RunDir,
    output: Annotated[Path | None, Option("--output", help="The page. By default, report.html in the run.")] = None,
) -> None:
    """Write a run's results as one self-contained HTML page, which says whether each guide helped."""
    require("report", "a report")
    directory, path = Run(run), output or run / "report.html"
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise UpsaError(f"{path} is not a name for a page: give --output a file that ends in .html")

    from lightning_upsa.evaluation.report.page import page

    write_text(path, page(directory))
    print(path)


def dashboard(
    entity: Annotated[str | None, Option("--entity", help="Save it to this W&B user's or team's account.")] = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Print the W&B workspace's panels, or save it to an account."""
    require("report", "a dashboard")
    project = resolve(*layers(configs, sets)).trainer.project

    from lightning_upsa.evaluation.report.dashboard import outline, save, workspace

    built = workspace(entity or "", project)
    print(save(built) if entity else outline(built))
