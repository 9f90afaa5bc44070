"""Try many damaged inputs: `python -m fuzzing TARGET COUNT [FIRST]`, in tests/. A seed alone decides its input.

With NUMBA_BOUNDSCHECK=1, a stray index in a kernel is an IndexError, and so a failure.
"""

import sys
from collections import Counter

from fuzzing.runs import TARGETS, outcomes

if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nThe targets are {', '.join(TARGETS)}.")
    target, count, first = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0
    tally = Counter()
    for seed, outcome in outcomes(target, range(first, first + count)):
        tally[kind := outcome.partition(":")[0]] += 1
        if kind == "failed":
            print(f"{target} {seed} {outcome}", flush=True)
    print(target, dict(tally))
    sys.exit(tally["failed"] > 0)
