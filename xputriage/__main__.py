"""Runs the command line as `python -m xputriage`."""

from xputriage.cli import main

main()
