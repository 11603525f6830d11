"""The installed product, away from the checkout."""

import json
import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import click
import pytest

from wrackline.cli import main
from wrackline.models import STARTERS

REPOSITORY = Path(__file__).resolve().parents[1]
PACKAGES = ("wrackline", "payload", "groundstation", "training", "calibration", "simulator")


def run(*command, cwd=None):
    return subprocess.run(list(map(str, command)), cwd=cwd, check=True, capture_output=True, text=True).stdout


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("git") or not (REPOSITORY / ".git").exists(), reason="needs git and a clone")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_on_its_own(tmp_path, source):
    requirement = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        run("git", "clone", REPOSITORY, tmp_path / "clone")
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", tmp_path / "clone")
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    (installed,) = (tmp_path / "venv").glob("lib/*/site-packages")
    # Borrows the dependencies. A folder named in a .pth file has its own .pth files ignored, so the checkout is not.
    (installed / "dependencies.pth").write_text(site.getsitepackages()[0])
    python, command = tmp_path / "venv/bin/python", tmp_path / "venv/bin/wrackline"
    run(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", requirement)

    for tracked in run("git", "ls-tree", "-r", "--name-only", "HEAD", *PACKAGES, cwd=REPOSITORY).splitlines():
        assert (installed / tracked).exists()
    assert str(installed) in run(python, "-c", "import wrackline; print(wrackline.__file__)", cwd=tmp_path)
    assert "calibrate" in run(command, "--help", cwd=tmp_path)
    for starter in STARTERS:
        assert json.loads(run(command, "info", starter, "--json", cwd=tmp_path))["name"] == starter
    run(command, "simulate", "--out", "vol d'été", "--seconds", 5, cwd=tmp_path)
    run(command, "detect", "vol d'été", "--out", "found", cwd=tmp_path)
    assert json.loads((tmp_path / "found/summary.json").read_text())["alerts"] > 0


def test_help_loads_nothing_heavy():
    script = "import sys, wrackline.cli as cli; cli.main(['--help'], standalone_mode=False); print(*sys.modules)"
    assert not {"numpy", "pydantic", "rich"} & set(run(sys.executable, "-c", script).split())


def test_help_sums_up_every_command_in_one_whole_line(wrackline):
    listed = re.findall(r"^  ([a-z]+)  +[A-Z].*\w\.$", wrackline("--help"), re.MULTILINE)
    assert sorted(listed) == main.list_commands(None)


def test_every_option_is_explained():
    commands = [main.get_command(None, name) for name in main.list_commands(None)]
    for command in [*commands, *main.get_command(None, "calibrate").commands.values()]:
        for option in command.params:
            if isinstance(option, click.Option) and not option.hidden:
                assert option.help and not option.help.startswith("["), (command.name, option.name)
