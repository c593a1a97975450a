"""Time a run's distilled writer beside its teacher, and write their outputs for a blind reading.

python experiments/distilling.py RUN TEXTS.csv FOLDER [EFFORT...]     # then `reading.py shuffle` and `score` on FOLDER
"""

import random
import sys
import time
from pathlib import Path

from lightning_upsa.files import read_table
from lightning_upsa.training.machine import tune

ROWS = 60


def main(run: str, file: str, folder: str, *efforts: str) -> None:
    tune()
    import lightning_upsa

    texts = [text.strip() for text in read_table(Path(file), "text").texts if "\n" not in text.strip()]
    warm, *texts = random.Random(13).sample(texts, ROWS + 1)
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "inputs.txt").write_text("\n".join(texts) + "\n")
    for effort in efforts or ("standard", "distilled", "quick"):
        rewriter = lightning_upsa.load(run, {"effort": effort})
        rewriter.paraphrase(warm)  # loading is not timed
        started = time.process_time()
        outputs = [own[0] for own in rewriter.paraphrase(texts)]
        print(f"{effort}: {(time.process_time() - started) / ROWS:.2f} CPU seconds a text")
        Path(folder, f"{effort}.out").write_text("\n".join(outputs) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
