from collections import Counter

import pytest
from fuzzing.runs import outcome

COUNTS = {"text": 200, "workbook": 100, "parquet": 100, "npy": 100, "command": 80, "model": 1000, "linkage": 300}


@pytest.mark.parametrize("target", COUNTS)
def test_damaged_input_is_refused_or_usable(target, tmp_path):
    outcomes = {seed: outcome(target, seed, tmp_path) for seed in range(COUNTS[target])}
    assert {seed: text for seed, text in outcomes.items() if text.startswith("failed")} == {}
    counts = Counter(outcomes.values())
    assert min(counts["accepted"], counts["refused"]) > COUNTS[target] / 20
