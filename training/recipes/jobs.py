"""Runs many fits through joblib, on this machine's cores or on a Dask cluster, and keeps each as it ends."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import joblib
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from training.recipes.fit import fit, why_unfit
from training.recipes.recipe import Recipe
from training.sampling.samples import Samples
from wrackline.arrays import Array
from wrackline.errors import UnsuitableInputError
from wrackline.models import STARTERS, Model, load_model, save_model
from wrackline.progress import Progress, no_progress

CONNECT_S = 10


@dataclass(frozen=True, eq=False)
class Job:
    """Many jobs share one `samples`, so that memory does not grow with the folds."""

    samples: Samples
    rows: Array | slice  # to fit on
    recipe: Recipe

    def file_name(self) -> str:
        """Differs whenever anything that the fit reads does."""
        starters = [load_model(name).digest for name in STARTERS if self.recipe.starter]
        described = version("wrackline"), self.recipe.model_dump_json(), starters, self.samples[self.rows]
        return f"{joblib.hash(described, 'sha1')}.npz"


@contextmanager
def workers(jobs: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """Within this, joblib uses `jobs` threads (default: one per core), or the Dask scheduler at `cluster`."""
    if cluster is None:
        # libsvm and numpy release the interpreter, and threads share the samples and start at once.
        with parallel_config("threading", n_jobs=jobs or -1), threadpool_limits(1, "blas"):
            yield
        return
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise UnsuitableInputError("--cluster needs Dask; install wrackline[cluster].") from error
    try:
        client = Client(cluster, timeout=CONNECT_S)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UnsuitableInputError(f"No Dask scheduler answers at {cluster}.") from error
    quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"})  # tasks carry their samples
    with client, quiet, parallel_config("dask", n_jobs=jobs or -1, client=client):
        yield


def fit_all(jobs: Sequence[Job], store: Path, progress: Progress = no_progress) -> list[Model | None]:
    """Each job's model, or None where its samples cannot train it. Models already in `store` are not fitted again."""
    paths = [None if why_unfit(job.samples[job.rows], job.recipe) else store / job.file_name() for job in jobs]
    wanted = {path: job for path, job in zip(paths, jobs, strict=True) if path}
    missing = {path: job for path, job in wanted.items() if not path.exists()}
    progress(len(wanted) - len(missing), len(wanted))
    # Each task carries its own samples: what Dask scatters beforehand is lost for good if that worker dies.
    tasks = (delayed(_fit)(path, job.samples[job.rows], job.recipe) for path, job in missing.items())
    results = Parallel(return_as="generator_unordered", batch_size=1)(tasks)
    for done, (path, model) in enumerate(results, len(wanted) - len(missing) + 1):
        save_model(model, path)
        progress(done, len(wanted))
    return [load_model(path) if path else None for path in paths]


def _fit(path: Path, samples: Samples, recipe: Recipe) -> tuple[Path, Model]:
    with parallel_config("sequential"):  # the jobs already fill the workers
        return path, fit(samples, recipe)
