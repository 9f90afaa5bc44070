"""The findings for programs: the content of summary.json."""

from dataclasses import asdict
from typing import Any

from covey import __version__
from covey.findings import statements
from covey.findings.chain import Findings
from covey.findings.target import Target

VERSION_KEY = "covey_version"


def record(findings: Findings) -> dict[str, Any]:
    choice, trust, unusual = findings.segmentation.choice, findings.trust, findings.unusual
    return {
        VERSION_KEY: __version__,
        "seed": int(findings.settings.seed),
        "rows": findings.n_rows,
        "columns": {column.name: column.role for column in findings.columns},
        "verdict": choice.verdict,
        "n_clusters": len(findings.sizes),
        "cluster_sizes": findings.sizes,
        "natural_groups": choice.n_clusters if choice.has_groups else 0,
        "method": findings.settings.method,
        "encoding": findings.segmentation.encoding.kind,
        "headline": statements.headline(findings),
        "assessment": statements.assessment(findings),
        "cautions": statements.cautions(findings),
        "segments": [_segment(findings, number) for number in range(len(findings.sizes))],
        "profile": [
            {
                "column": measure.column,
                "level": measure.level,
                "statistic": measure.statistic,
                "by_cluster": measure.by_segment,
                "overall": measure.overall,
            }
            for measure in findings.profiles.measures
        ],
        "target": findings.target and _target(findings.target, findings.census.n_missing[findings.target.name]),
        "by_k": {
            "k": choice.ks.tolist(),
            "silhouette": choice.silhouettes.tolist(),
            "silhouette_without_groups": choice.reference_silhouettes.max(axis=0).tolist(),
            "explained": choice.explained.tolist(),
            "lowest_jaccard": choice.jaccard.tolist(),
        },
        "silhouette": float(trust.widths.mean()),
        "agreement": {"with": trust.other_method, "share": trust.agreement, "adjusted_rand": trust.adjusted_rand},
        "explained_variance_ratio": findings.dimensions.pca.explained_variance_ratio_.tolist(),
        "dimensions_above_noise": findings.dimensions.n_real,
        "outliers": unusual.n_far + unusual.n_thin,
        "sample_sizes": {
            "profiles": findings.table.height,
            "centres": len(findings.samples.fitted_rows),
            "search": len(findings.samples.searched_rows),
            "curves": choice.n_rows,
            "trust": len(trust.labels),
        },
        "preparation": {
            column.name: {"missing": column.n_missing, "treatment": "; ".join(step.text for step in column.steps)}
            for column in findings.columns
        },
    }


def _segment(findings: Findings, number: int) -> dict[str, Any]:
    trust, rule = findings.trust, findings.rules[number]
    return {
        "cluster": number,
        "name": findings.profiles.names[number],
        "size": findings.sizes[number],
        "traits": [f"{trait.label} ({trait.evidence})" for trait in findings.profiles.traits[number]],
        "rule": rule and asdict(rule),
        "trust": trust.words[number],
        "jaccard": trust.jaccard[number],
        "silhouette": trust.silhouettes[number],
        "borderline_share": float(trust.borderline[number]),
    }


def _target(target: Target, n_missing: int) -> dict[str, Any]:
    regression = target.regression
    return {
        "column": target.name,
        "missing": n_missing,
        "explained": target.explained,
        "estimates": [
            {
                "level": line.level,
                "overall": line.overall._asdict(),
                "by_cluster": [estimate and estimate._asdict() for estimate in line.by_segment],
            }
            for line in target.lines
        ],
        "pcr": regression and {"n_components": regression.pcr.n_components_, "held_out_r2": regression.held_out_r2},
    }
