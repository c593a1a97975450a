"""`python -m lightning_upsa` is the `upsa` command, in the form that torchrun takes."""

from lightning_upsa.cli import main

main()
