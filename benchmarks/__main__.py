"""`python -m benchmarks [NAME ...]` prints each figure, and exits with 1 if a target is missed."""

import importlib
import pkgutil
import sys

import benchmarks

names = [
    module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name not in ("__main__", "harness")
]
missed = False
for name in sys.argv[1:] or names:
    print(f"\n{name}", flush=True)
    for figure in importlib.import_module(f"benchmarks.{name}").measure():
        print(f"  {figure}", flush=True)
        missed |= not figure.met
sys.exit(missed)
