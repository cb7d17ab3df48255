"""Run one timing command: ``python -m tumorlens.benchmarks NAME [OPTIONS]``."""

import pkgutil
import runpy
import sys

from tumorlens import benchmarks

names = sorted(m.name for m in pkgutil.iter_modules(benchmarks.__path__) if not m.name.startswith("_"))
if len(sys.argv) < 2 or sys.argv[1] not in names:
    sys.exit(f"usage: python -m tumorlens.benchmarks {{{','.join(names)}}} [OPTIONS]")
runpy.run_module(f"tumorlens.benchmarks.{sys.argv.pop(1)}", run_name="__main__", alter_sys=True)
