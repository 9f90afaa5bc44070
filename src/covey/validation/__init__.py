"""How good a clustering is, and whether a table has clusters at all."""

from covey.validation.bootstrap import Stability, stability
from covey.validation.choice import ChoiceOfK, choose_k
from covey.validation.gap import GapStatistic, gap_statistic
from covey.validation.silhouette import silhouette_samples, silhouette_score

__all__ = [
    "ChoiceOfK",
    "GapStatistic",
    "Stability",
    "choose_k",
    "gap_statistic",
    "silhouette_samples",
    "silhouette_score",
    "stability",
]
