"""Reads the manual, and follows its examples.

An example whose first line begins "# Needs" takes hardware, a network or the reader's own files, and is only parsed.
Every other example is run.
"""

import re
import shlex
import subprocess
from pathlib import Path

import click

from wrackline.cli import main

REPOSITORY = Path(__file__).resolve().parents[2]
DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))]
# An example that lacks its "# Needs" must fail, not install software or reach for another computer.
FILE_TOOLS = {"echo", "printf", "cat", "cp", "mv", "mkdir", "ls"}
BEYOND_THIS_MACHINE = {"--board", "--link", "--cluster", "--host", "--online-tiles"}
_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def examples(page):
    """The language and text of each."""
    return _FENCED.findall(page.read_text(encoding="utf-8").replace("\\\n", ""))


def runnable(page):
    return [
        (kind, text) for kind, text in examples(page) if kind in ("sh", "python") and not text.startswith("# Needs")
    ]


def prose(page):
    return _FENCED.sub("", page.read_text(encoding="utf-8"))


def shell_lines(text):
    """Each command line, and its words."""
    return [(line, words) for line in text.splitlines() if (words := shlex.split(line, comments=True))]


def find_command(arguments):
    """The command that `arguments` name, and the rest of them."""
    command = main
    while isinstance(command, click.Group) and arguments and re.fullmatch("[a-z]+", arguments[0]):
        name, *arguments = arguments
        command = command.get_command(None, name)
        assert command, f"no command {name}"
    return command, arguments


def follow(page, wrackline):
    """Run a page's examples in order, in the current folder. `wrackline` is called with each command's arguments."""
    names = {}
    for language, text in runnable(page):
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        else:
            for line, (program, *arguments) in shell_lines(text):
                if program == "wrackline":
                    assert not BEYOND_THIS_MACHINE & {word.partition("=")[0] for word in arguments}, line
                    wrackline(*arguments)
                elif program != "make":  # it would run these tests
                    assert program in FILE_TOOLS, line
                    subprocess.run(line, shell=True, check=True)
