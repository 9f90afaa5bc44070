"""The findings for programs: the content of summary.json."""

from typing import Any

from covey import __version__
from covey.findings.chain import Findings

VERSION_KEY = "covey_version"


def record(findings: Findings) -> dict[str, Any]:
    segmentation = findings.segmentation
    return {
        VERSION_KEY: __version__,
        "seed": findings.seed,
        "rows": findings.table.height,
        "columns": {column.name: column.role for column in findings.columns},
        "n_clusters": segmentation.n_clusters,
        "cluster_sizes": [segment.size for segment in findings.segments],
        "silhouette": segmentation.silhouette,
        "silhouette_by_k": {str(k): score for k, score in segmentation.silhouettes.items()},
        "silhouette_rows": segmentation.n_scored,
        "assessment": findings.assessment,
        "cautions": findings.cautions,
        "segments": [
            {
                "cluster": segment.number,
                "name": segment.name,
                "size": segment.size,
                "silhouette": segment.silhouette,
                "traits": [f"{trait.label} ({trait.evidence})" for trait in segment.traits],
            }
            for segment in findings.segments
        ],
        "profile": [
            {
                "column": measure.column,
                "level": measure.level,
                "statistic": measure.statistic,
                "by_cluster": measure.by_segment,
                "overall": measure.overall,
            }
            for measure in findings.measures
        ],
        "explained_variance_ratio": findings.pca.explained_variance_ratio_.tolist(),
        "preparation": {
            column.name: {"missing": column.n_missing, "treatment": column.treatment} for column in findings.columns
        },
    }
