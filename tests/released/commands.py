"""Run by an earlier release, it runs some commands in one process: python commands.py JSON"""

import json
import runpy
import sys

from lightning_upsa import cli

for command in json.loads(sys.argv[1]):
    if command[0].endswith(".py"):
        sys.argv = command
        runpy.run_path(command[0])
    else:
        assert cli.run(command) == 0, command
