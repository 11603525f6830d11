"""`python -m tests.fuzzing TARGET [-max_total_time=SECONDS]`. What fails is saved in build/fuzz/."""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["wrackline", "groundstation", "payload", "training", "tests"]):
    from tests.fuzzing.targets import TARGETS

_, name, *flags = sys.argv
corpus = Path("build", "fuzz", name)
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(TARGETS[name].seeds):
    (corpus / f"seed-{number}").write_bytes(seed)
warnings.simplefilter("ignore")
with tempfile.TemporaryDirectory() as scratch:
    limits = ["-timeout=20", "-rss_limit_mb=1024", "-max_len=1024", f"-artifact_prefix={corpus}-"]
    atheris.Setup([name, *limits, *flags, str(corpus)], lambda data: TARGETS[name].run(data, Path(scratch)))
    atheris.Fuzz()
