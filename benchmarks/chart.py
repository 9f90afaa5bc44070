"""All speed-ups in one picture."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure


def draw(suites: dict[str, list[tuple[float, bool]]], path: Path) -> None:
    figure = Figure((8, 1.3 + 0.3 * len(suites)), layout="constrained")
    ax = figure.subplots()
    for is_short, label, colour, marker in (False, "meets its goal", "#0072b2", "o"), (True, "short", "#d55e00", "X"):
        points = [
            (max(ratio, 0.01), line + (number * 0.618 % 1 - 0.5) * 0.45)
            for line, rows in enumerate(suites.values())
            for number, (ratio, short) in enumerate(rows)
            if short == is_short
        ]
        ax.scatter(*np.reshape(points, (-1, 2)).T, 24, colour, marker=marker, label=label, alpha=0.8, linewidths=0)
    ax.axvline(1, color="0.3", linewidth=1, zorder=0)
    ax.set(xscale="log", ylim=(len(suites) - 0.4, -0.6), xlabel="The fastest peer's time, divided by Covey's")
    ax.set_yticks(range(len(suites)), list(suites))
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.grid(color="0.92")
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_title("Speed-up in every row that has a peer", loc="left")
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(path, dpi=110)
