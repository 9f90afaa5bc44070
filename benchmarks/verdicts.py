"""How often `covey.analyze` reaches the right verdict: python benchmarks/verdicts.py [--calibration] [--tables N]"""

import argparse
import importlib
from collections import Counter

import numpy as np
from sklearn.metrics import adjusted_rand_score

import covey


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calibration", action="store_true", help="use the tables that the thresholds were set on")
    parser.add_argument("--tables", type=int, default=20, help="of each family")
    parser.add_argument("--seed", type=int, default=1000, help="the first")
    arguments = parser.parse_args()
    tables = importlib.import_module("calibration_tables" if arguments.calibration else "held_out_tables")
    seeds = range(arguments.seed, arguments.seed + arguments.tables)

    print("| Without groups | Not `groups` | `continuum` | `none` |\n|---|---|---|---|")
    total: Counter[str] = Counter()
    for number, (name, make) in enumerate(tables.WITHOUT_GROUPS.items()):
        verdicts = Counter(covey.analyze(make(np.random.default_rng([seed, number]))).verdict for seed in seeds)
        total += verdicts
        print(without_groups(name, verdicts), flush=True)
    print(without_groups("**All**", total))

    print("\n| With groups | `groups` | With the right k | Their mean adjusted Rand |\n|---|---|---|---|")
    everything = []
    for number, (name, make) in enumerate(tables.WITH_GROUPS.items()):
        results = []
        for seed in seeds:
            frame, labels = make(np.random.default_rng([seed, number]))
            analysis = covey.analyze(frame)
            is_found = analysis.verdict == "groups"
            is_right = is_found and analysis.n_clusters == len(set(labels))
            results.append((is_found, is_right, adjusted_rand_score(labels, analysis.labels)))
        everything += results
        print(with_groups(name, results), flush=True)
    print(with_groups("**All**", everything))


def without_groups(name: str, verdicts: Counter[str]) -> str:
    count = verdicts.total()
    return f"| {name} | {count - verdicts['groups']} of {count} | {verdicts['continuum']} | {verdicts['none']} |"


def with_groups(name: str, results: list[tuple[bool, bool, float]]) -> str:
    found, right, agreement = np.transpose(results)
    mean = agreement @ right / max(right.sum(), 1)
    return f"| {name} | {found.sum():.0f} | {right.sum():.0f} of {len(right)} | {mean:.2f} |"


if __name__ == "__main__":
    main()
