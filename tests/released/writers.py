"""Run by the second release, it fills a run with a learned writer and a distilled one: python writers.py RUN T5"""

import sys

from lightning_upsa.runs.run import Run
from lightning_upsa.runs.trained import stage_for

from lightning_upsa import cli
from lightning_upsa.config import resolve
from lightning_upsa.training.small_writer import train_writer

path, t5 = sys.argv[1:]
settings = [f"learned={{model: '{t5}', layers: 1, examples: 100}}", "trainer.wandb=disabled"]
assert not cli.run(["fit", "sample", "--run", path, "--config", "learned-bold", *(f"--set={one}" for one in settings)])

# This is what `distill` did once its teacher, a large model, had written.
run, student = Run(path), {"model": t5, "layers": 1, "epochs": 8, "batch_size": 2, "learning_rate": 0.02}
config = resolve(*run.settings, "paraphrase", {"effort": "distilled", "distill": student, "trainer.wandb": "disabled"})
examples = [[("Paraphrase: What is the way to cook rice?", "how can i cook rice")]] * 20
train_writer(run, stage := stage_for(run, config, "distill", lessons="made up"), config, "distill", examples)
stage.make_current()
run.remember(config)
