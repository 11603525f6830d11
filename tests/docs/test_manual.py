"""The manual is true: its examples run, its commands and options exist, and its links lead somewhere."""

import pkgutil
import re
import tomllib
import webbrowser

import click
import pytest

from payload.settings import Settings
from tests.docs.pages import DOCS, PAGES, REPOSITORY, examples, find_command, follow, prose, runnable, shell_lines
from wrackline.cli import main
from wrackline.web.server import Server

FOLLOWED_ELSEWHERE = ("tutorial.md", "first-flight.md")  # by tests that also play the reader's part


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def links(page):
    return [target for target in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in target]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.system
@each([page for page in PAGES if runnable(page) and page.name not in FOLLOWED_ELSEWHERE])
def test_the_examples_run(page, wrackline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WRACKLINE_STATE", str(tmp_path / "wrackline"))
    monkeypatch.setattr(webbrowser, "open", lambda url: True)
    monkeypatch.setattr(Server, "wait", lambda self: None)  # as if the reader pressed Ctrl-C
    follow(page, lambda verb, *rest: wrackline(verb, *rest, *(["--port", 0] if verb == "ground" else [])))


@each(PAGES)
def test_commands_options_and_settings_exist(page):
    for language, text in examples(page):
        if language == "toml":
            Settings.model_validate(tomllib.loads(text))
        elif language == "python":
            compile(text, page.name, "exec")
        for _, (program, *arguments) in shell_lines(text) if language == "sh" else ():
            if program == "wrackline":
                command, rest = find_command(arguments)
                command.make_context(command.name, rest)
            elif program == "make":
                assert f"\n{arguments[0]}:" in (REPOSITORY / "Makefile").read_text()
    for mention in re.findall(r"`wrackline\s([^`]+)`", prose(page)):
        command, rest = find_command(mention.split())
        known = {
            name for each in command.get_params(click.Context(command)) for name in each.opts + each.secondary_opts
        }
        assert set(re.findall(r"--[a-z-]+", " ".join(rest))) <= known, mention


@each(PAGES)
def test_links_resolve(page):
    def resolves(target):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        return path.exists() and (not anchor or anchor in anchors(path))

    broken = [target for target in links(page) if not resolves(target)]
    assert not broken, broken


def test_the_readme_links_to_every_page():
    assert {page.name for page in PAGES[1:]} <= {target.removeprefix("docs/") for target in links(PAGES[0])}


def test_the_python_page_names_a_real_function_for_every_command():
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*) \|$", prose(DOCS / "python.md"), re.MULTILINE))
    assert sorted(["detect", *rows]) == main.list_commands(None)
    for name in re.findall(r"`([\w.]+)`", " ".join(rows.values())):
        assert callable(pkgutil.resolve_name(name))
