#!/usr/bin/env python3
"""Draw docs/images/terminal.png and page.png from the replay fixture. Needs Chromium."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

DOCS = Path(__file__).resolve().parent
ARGUMENTS = ("triage", "fixtures/replay/run", "--root", "fixtures/replay/suite")
COLUMNS = 120
SCALE = 1.5
PALETTE = "323948 f87c70 70d694 eab040 6ea9ff bb94f5 4cc6d8 e4e7ed"
THEME = TerminalTheme(
    background=(16, 19, 24),
    foreground=(228, 231, 237),
    normal=[tuple(bytes.fromhex(colour)) for colour in PALETTE.split()],
)
WINDOW = """<meta charset="utf-8"><pre style="display: inline-block; margin: 0; padding: 20px 24px;
border-radius: 10px; color: {foreground}; background: {background};
font: 14px/1.4 'DejaVu Sans Mono', Menlo, Consolas, monospace">{code}</pre>"""


def triage(page: Path) -> str:
    """Write the page, and return the terminal report with its colours."""
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment |= {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": str(COLUMNS), "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "xputriage", *ARGUMENTS, "-o", str(page)]
    return subprocess.check_output(command, cwd=DOCS.parent, env=environment, encoding="utf-8")


def terminal_window(output: str) -> str:
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text(f"$ xputriage {' '.join(ARGUMENTS)}\n", style="dim"))
    console.print(Text.from_ansi(output.rstrip()).wrap(console, COLUMNS, overflow="fold"))
    return console.export_html(theme=THEME, code_format=WINDOW, inline_styles=True)


def draw(browser: Browser, images: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.html"
        page = browser.new_page(viewport={"width": 1440, "height": 900}, device_scale_factor=SCALE)
        page.set_content(terminal_window(triage(report)))
        page.locator("pre").screenshot(path=images / "terminal.png", omit_background=True)
        page.goto(report.as_uri())
        page.screenshot(path=images / "page.png")
        page.close()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("google-chrome")
        draw(playwright.chromium.launch(executable_path=installed), DOCS / "images")
