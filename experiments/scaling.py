"""Time and peak memory against the size of the job. Linux only.

python experiments/scaling.py paraphrase CORPUS SIZE... -- --run RUN [FLAG]...
python experiments/scaling.py fit CORPUS SIZE... -- [FLAG]...
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lightning_upsa.data.files import one_line, read_table

if __name__ == "__main__":
    (verb, corpus, *sizes), flags = sys.argv[1 : sys.argv.index("--")], sys.argv[sys.argv.index("--") + 1 :]
    for size in map(int, sizes):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "in.txt")
            path.write_text("\n".join(map(one_line, read_table(Path(corpus)).texts[:size])), encoding="utf-8")
            target = ["--run", f"{folder}/run"] if verb == "fit" else ["--output", f"{folder}/out.csv"]
            started = time.perf_counter()
            process = subprocess.Popen([sys.executable, "-m", "lightning_upsa", verb, str(path), *target, *flags])
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"upsa {verb} failed")
            print(
                f"{verb}, {size:,} rows: {time.perf_counter() - started:.0f} s, {usage.ru_maxrss / 1e6:.2f} GB",
                flush=True,
            )
