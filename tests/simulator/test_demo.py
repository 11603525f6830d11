import json
import re
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

import pytest

from simulator.demo.beach import demo_survey
from simulator.truth import true_labels
from tests.link.field import wait_for
from wrackline.classes import POLYMER_NAMES

ALERT_LINE = re.compile(r"^Alert \d+ ", re.MULTILINE)


@contextmanager
def demo(folder, *options):
    """The running command and its page's address."""
    command = [sys.executable, "-m", "wrackline", "demo", "--no-browser", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.kill()


def alerts_at(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url + "api/alerts") as response:
        return json.load(response)["features"]


def test_the_first_plastic_comes_within_two_seconds_but_not_before_the_navigation_is_up():
    assert not set(POLYMER_NAMES) & set(true_labels(demo_survey(), range(8)).flat)
    assert set(POLYMER_NAMES) & set(true_labels(demo_survey(), range(8, 25)).flat)


def test_a_port_in_use_is_named_and_leaves_nothing_behind(wrackline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert str(port) in wrackline("demo", "--no-browser", "--port", port, fails=True)
    assert not list(tmp_path.glob("demo-output/*"))


@pytest.mark.system
def test_the_demo_flies_reports_and_ends_by_itself_and_can_be_run_again(tmp_path):
    with demo(tmp_path) as (process, url):
        wait_for(lambda: alerts_at(url))
        printed = process.stdout.read()
        assert process.wait() == 0
    planted, found, named = map(int, re.search(r"^all +(\d+) +(\d+) +(\d+)", printed, re.MULTILINE).groups())
    assert planted >= 20
    assert min(found, named) >= 0.9 * planted
    assert len(ALERT_LINE.findall(printed)) >= found
    paths = [tmp_path / each for each in re.findall(r"demo-output/run-1/\S+", printed)]
    assert len(paths) == 4
    assert all(path.exists() for path in paths)
    report = paths[0].read_bytes()

    with demo(tmp_path, "--stay") as (process, url):
        wait_for(lambda: alerts_at(url))
        process.send_signal(signal.SIGINT)
        assert "demo-output/run-2/results/report.html" in process.stdout.read()
        assert process.wait() == 0
    assert paths[0].read_bytes() == report
