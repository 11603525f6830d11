import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.training.scenes import labelled_cubes
from training.evaluation.evaluate import evaluate
from training.recipes import jobs
from training.recipes.recipe import Recipe
from training.recipes.train import train

distributed = pytest.importorskip("distributed")
RECIPES = [Recipe(augment=False, starter=False, case=case) for case in ("all", "polymer", "only")]


@pytest.mark.system
def test_a_cluster_gives_the_same_models_though_a_worker_is_killed(tmp_path):
    cubes = labelled_cubes(tmp_path, 4)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with ExitStack() as stack:
        cluster = stack.enter_context(distributed.LocalCluster(n_workers=0, **loopback))
        workers = {}
        for name in ("first", "second"):
            command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--name", name]
            command += ["--no-nanny", "--nthreads=1", "--no-dashboard", "--host=127.0.0.1"]
            command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
            workers[name] = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(workers[name].kill)
        cluster.wait_for_workers(2, timeout=300)
        killed = []

        def kill_a_busy_worker(done, total):
            busy = [worker.name for worker in list(cluster.scheduler.workers.values()) if worker.processing]
            if done >= 2 and busy and not killed:
                workers[busy[0]].kill()
                killed.append(busy[0])

        address = cluster.scheduler_address
        remote = evaluate(cubes, tmp_path / "remote", RECIPES, cluster=address, progress=kill_a_busy_worker)
        assert len(killed) == 1
        assert len(cluster.scheduler.workers) == 1
        trained, _ = train(cubes, tmp_path / "remote.npz", RECIPES[0], cluster=address)

    local = evaluate(cubes, tmp_path / "local", RECIPES)
    for one, other in zip(remote.models, local.models, strict=True):
        assert [result.model_digest for result in one.results] == [result.model_digest for result in other.results]
    assert trained.digest == train(cubes, tmp_path / "local.npz", RECIPES[0])[0].digest


def test_an_address_without_a_scheduler_is_named(wrackline, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "CONNECT_S", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        said = wrackline(
            "evaluate", *labelled_cubes(tmp_path), "--cluster", address, "--out", tmp_path / "o", fails=True
        )
    assert f"No Dask scheduler answers at {address}" in said
