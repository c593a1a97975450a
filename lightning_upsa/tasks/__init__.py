"""One task in each file, on a common base. Settings and `--help` import these files, so they import torch late."""
