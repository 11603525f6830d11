"""Runs every module here that has a `figures()` generator, or the ones named."""

import importlib
import pkgutil
import sys

import benchmarks

for name in sys.argv[1:] or [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]:
    if name != "__main__" and (figures := getattr(importlib.import_module(f"benchmarks.{name}"), "figures", None)):
        print(f"\n{name}", flush=True)
        for figure in figures():
            print(f"  {figure}", flush=True)
