"""Time Covey beside its peers and print Markdown tables: python benchmarks/run.py [SUITE ...]"""

import argparse
import importlib.metadata
import importlib.util
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

# These would hold the peers to an older BLAS kernel than the CPU has. They must go before NumPy loads.
if __name__ == "__main__":
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)

from data import FOLDER_VARIABLE, is_published
from results import HEADING, LIBRARIES, as_line, write_docs
from suites import ENVIRONMENTS, SUITES
from timing import Bench


def main() -> None:
    from covey.compute.cpu import SHAPE  # not at the top, where the peers' processes would load it too

    parser = argparse.ArgumentParser(description=__doc__)
    usual = [suite for suite in SUITES if suite != "avx2" or SHAPE.name == "AVX-512"]
    parser.add_argument("suites", nargs="*", default=usual, metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="with mnist.npz and kmeans/, for the rows on those")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the tasks whose names have this")
    parser.add_argument("--runs", type=int, default=3, help="warm runs for each library")
    parser.add_argument("--limit", type=float, default=300, help="seconds after which a call is given up")
    parser.add_argument("--write", action="store_true", help="put the rows in docs/benchmarks.md and redraw its chart")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if options.data:
        os.environ[FOLDER_VARIABLE] = str(options.data.resolve())

    print(describe_machine(SHAPE.name))
    for suite in options.suites:
        print(f"\n### {suite}\n\n{HEADING}", flush=True)
        lines, settings = [], {"runs": options.runs, "limit": options.limit}
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(Bench(scratch, ENVIRONMENTS.get(suite, {}), **settings)) as bench,
        ):
            for row in SUITES[suite]:
                peers, has_data = [*filter(is_installed, row.peers)], options.data or not is_published(row.table)
                if options.only in row.task and has_data and (peers or not row.peers):
                    lines.append(as_line(row, *bench.compare(row.task, row.table, peers)))
                    print(lines[-1], flush=True)
        if options.write:
            write_docs(suite, lines)


def is_installed(library: str) -> bool:
    return (shutil.which("R") if library == "R" else importlib.util.find_spec(LIBRARIES[library].module)) is not None


def describe_machine(tile: str) -> str:
    from threadpoolctl import threadpool_info

    from covey.compute.pool import thread_count

    blas = sorted({f"{pool['internal_api']} {pool.get('architecture', '')}" for pool in threadpool_info()})
    modules = {"numba", "jax", *(library.module for library in LIBRARIES.values())}
    names = {found[0] for module, found in importlib.metadata.packages_distributions().items() if module in modules}
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in sorted(names))
    missing = "".join(f" {LIBRARIES[name].title} is not installed." for name in LIBRARIES if not is_installed(name))
    python = ".".join(map(str, sys.version_info[:2]))
    return f"{thread_count(None)} threads; {tile} tile; {', '.join(blas)}; Python {python}, {versions}.{missing}"


if __name__ == "__main__":
    main()
