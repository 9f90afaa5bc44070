"""Time and peak memory of whole `covey analyze` and `covey assign` processes: python benchmarks/memory.py"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time

from data import Table, in_form, matrix, mixed_frame

TABLES = [
    Table(1_000, 20, 5, "float64"),
    Table(100, 5_000, 3, "float64", "separated"),
    *(Table(n_rows, 20, 5, "float64") for n_rows in (1_000_000, 2_000_000, 4_000_000)),
    Table(1_000_000, 20, 5, "float64", "separated", "mixed"),
]


def write(table: Table, path: str) -> None:
    if table.form == "mixed":
        mixed_frame(table).to_csv(path, index=False, float_format="%.4f")
    else:
        in_form(matrix(table).round(4), "polars").write_csv(path)


def measure(folder: str, *arguments: str) -> str:
    start, command = time.perf_counter(), [sys.executable, "-m", "covey", *arguments]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    return "failed" if status else f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss * 1024 / 1e6:,.0f} MB"


if __name__ == "__main__":
    print("| Table | At 8 bytes a cell | analyze | assign |\n|---|---|---|---|")
    for table in TABLES:
        with tempfile.TemporaryDirectory() as folder:
            # In a process of its own, because a child's peak starts from its parent's.
            writer = multiprocessing.Process(target=write, args=(table, f"{folder}/table.csv"))
            writer.start()
            writer.join()
            cells = (
                measure(folder, "analyze", "table.csv"),
                measure(folder, "assign", "table-covey", "table.csv", "-o", "new.csv"),
            )
        print(f"| {table} | {table.n_rows * table.n_columns * 8 / 1e6:,.0f} MB | {' | '.join(cells)} |", flush=True)
