"""Several processes, and an installed wheel."""

import json
import os
import shutil
import site
import socket
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from conftest import ROOT

from lightning_upsa.storage.runs.run import Run

QUICK = ["--set", "trainer.wandb=disabled", "--set", "search.steps=6", "--set", "search.shard=4"]


def start(*arguments, **options):
    return subprocess.Popen(
        [*map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def finish(process):
    try:
        out, err = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, err
    return out


def on_two_devices(*arguments):
    return finish(start(sys.executable, "-m", "lightning_upsa", *arguments, "--devices", 2))


def in_a_slurm_job_of_one_task(*arguments):
    job = {"NTASKS": "1", "PROCID": "0", "LOCALID": "0", "NODEID": "0", "JOB_NAME": "job", "JOB_ID": "7"}
    env = os.environ | {f"SLURM_{name}": value for name, value in job.items()}
    return finish(start(sys.executable, "-m", "lightning_upsa", *arguments, "--devices", 2, env=env))


def on_two_nodes(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        torchrun = f"torch.distributed.run --nnodes 2 --master-addr 127.0.0.1 --master-port {free.getsockname()[1]}"
    nodes = [
        start(
            sys.executable,
            "-m",
            *torchrun.split(),
            "--node-rank",
            rank,
            "-m",
            "--",
            "lightning_upsa",
            *arguments,
            "--num-nodes",
            2,
        )
        for rank in range(2)
    ]
    return "".join(map(finish, nodes))


@pytest.mark.parametrize(
    ("together", "rows"), [(in_a_slurm_job_of_one_task, 13), (on_two_devices, 1), (on_two_nodes, 13)]
)
def test_two_processes_search_as_one_does(upsa, run, fresh, together, rows):
    command = ["search", "sample", "--rows", rows, *QUICK, "--json", "--run"]
    two, one = json.loads(together(*command, fresh.path)), upsa(*command, run.path)
    outputs = Path(two["outputs"]).read_text()
    assert outputs == Path(one["outputs"]).read_text() and outputs.count("\n") == rows
    assert two["search"] == pytest.approx(one["search"], abs=1e-3)


def test_two_processes_rewrite_a_file_as_one_does(upsa, run, questions, tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(questions[:11]))
    command = ["paraphrase", tmp_path / "in.txt", "--run", run.path, *QUICK]
    on_two_devices(*command, "--output", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == upsa(*command)
    assert "give both INPUT and --output" in upsa(*command, "--devices", 2, fails=True)


def test_two_processes_train_and_collect(upsa, tiny, tmp_path):
    on_two_devices("train-lm", "sample", "--run", tmp_path / "two", "--config", tiny, *QUICK)
    assert Run(tmp_path / "two").lm.summary["valid_perplexity"] < 400
    shutil.copytree(tmp_path / "two", tmp_path / "one")
    on_two_devices("collect", "--sentences", 13, "--run", tmp_path / "two", *QUICK)
    upsa("collect", "--sentences", 13, "--run", tmp_path / "one", *QUICK)
    two, one = (pq.read_table(sorted(tmp_path.glob(f"{name}/trajectories/*/*.parquet"))) for name in ("two", "one"))
    assert two.select(["trajectory", "text"]) == one.select(["trajectory", "text"]) and len(set(one["sentence"])) == 13


def test_the_wheel_works_outside_the_checkout(tiny, tmp_path):
    """The new environment borrows this one's dependencies, but not its link to the checkout."""
    finish(start(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT))
    finish(start(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"))
    python, wheel = tmp_path / "env" / "bin" / "python", next(tmp_path.glob("*.whl"))
    finish(start(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel))
    next(tmp_path.glob("env/lib/*/site-packages")).joinpath("borrowed.pth").write_text(
        "\n".join(site.getsitepackages())
    )
    options = {"cwd": tmp_path, "env": {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}}
    where = finish(start(python, "-c", "import lightning_upsa.config as c; print(c.conf_folder())", **options))
    assert where.startswith(str(tmp_path))
    upsa, question = python.with_name("upsa"), "How do I get a refund for order AB-4471?"
    finish(
        start(
            upsa, "fit", "sample", "--run", "mine", "--config", tiny, "--set", "models.fluency=lstm", *QUICK, **options
        )
    )
    flags = ["--run", "mine", "--config", "upsa-tuned", "--keep", "AB-4471"]
    output = finish(start(upsa, "paraphrase", "--text", question, "-n", 3, *flags, **options))
    assert "AB-4471" in output and output.strip() != question
    assert len(list(tmp_path.glob("env/lib/*/site-packages/lightning_upsa/default/*/*/model.safetensors"))) == 3
    assert finish(start(upsa, "--version", **options)).split()[1] in wheel.name
    assert all(any(tmp_path.glob(f"env/lib/*/site-packages/{one}")) for one in ("*/py.typed", "*/licenses/LICENSE"))


def test_a_git_url_installs_what_the_package_needs(tmp_path):
    """It has only the committed files."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--target", tmp_path]
    finish(start(sys.executable, "-m", "pip", "install", *options, f"git+{ROOT.as_uri()}"))
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    where = "import lightning_upsa.config as c; c.resolve('paraphrase'); print(c.conf_folder())"
    assert finish(start(sys.executable, "-c", where, cwd=tmp_path, env=environment)).startswith(str(tmp_path))
    assert len(list(tmp_path.glob("lightning_upsa/default/*/*/model.safetensors"))) == 3
