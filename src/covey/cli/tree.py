"""`covey tree`: its options, and which of them go together."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from covey import progress
from covey.cli import options
from covey.cli.status import showing_progress

Linkage = Literal["ward", "single", "complete", "average", "weighted", "centroid", "median"]
Metric = Literal[
    "euclidean", "sqeuclidean", "manhattan", "cosine", "correlation", "absolute_correlation", "gower", "precomputed"
]


def tree(
    table: options.Table,
    linkage: Annotated[
        Linkage | None, Option(help="Default: ward for the Euclidean metric, and otherwise average.")
    ] = None,
    metric: Annotated[
        Metric, Option(help="gower takes categories and missing cells; precomputed, a table of dissimilarities.")
    ] = "euclidean",
    clusters: Annotated[int | None, Option("--clusters", "-k", min=1, metavar="K", help="Cut into K clusters.")] = None,
    height: Annotated[float | None, Option(min=0, metavar="H", help="Cut at a height, keeping fusions at it.")] = None,
    divisive: Annotated[bool, Option("--divisive", help="Split from the top, by DIANA.")] = False,
    bisect: Annotated[bool, Option("--bisect", help="Split from the top by k-means; for large tables.")] = False,
    columns: Annotated[bool, Option("--columns", help="Cluster the columns, not the rows.")] = False,
    micro_clusters: Annotated[
        int | None, Option(min=2, metavar="N", help="Compress the rows to N centres first; the tree is approximate.")
    ] = None,
    scale: options.Scale = False,
    components: Annotated[
        float | None, Option(metavar="N", help="Cluster the scores of N principal components, or of a share: 0.9.")
    ] = None,
    use: options.Use = None,
    ignore: options.Ignore = None,
    weights: options.Weights = None,
    drop_missing: options.DropMissing = False,
    output: options.ClusterOutput = None,
    dendrogram: Annotated[Path | None, Option(metavar="FILE", help="Save the dendrogram (PNG, SVG or PDF).")] = None,
    max_leaves: Annotated[int, Option(min=2, max=2000, metavar="N", help="Most leaves in the dendrogram.")] = 60,
    heatmap: Annotated[
        Path | None, Option(metavar="FILE", help="Save the heat map; numbers only, so not with gower.")
    ] = None,
    newick: Annotated[Path | None, Option(metavar="FILE", help="Save the tree as Newick text.")] = None,
    steps: options.Steps = False,
    json: options.Json = False,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
    text: options.Text = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
) -> None:
    """Hierarchical clustering of the rows or the columns, as R's hclust and diana."""
    as_read = "--metric gower" if metric == "gower" else "--metric precomputed"
    options.refuse_together(
        {"--clusters": clusters, "--height": height},
        {"--linkage": linkage, "--divisive": divisive and not bisect, "--bisect": bisect},
        {"--weights": weights, "--divisive": divisive and not bisect, "--bisect": bisect},
        {"--weights": weights, "--columns": columns},
        {"--components": components, "--columns": columns},
        *(
            {as_read: metric in ("gower", "precomputed"), name: given}
            for name, given in {"--scale": scale, "--components": components, "--columns": columns}.items()
        ),
        {"--metric precomputed": metric == "precomputed", "--drop-missing": drop_missing},
        {"--metric precomputed": metric == "precomputed", "--weights": weights},
        {"--metric gower": metric == "gower", "--heatmap": heatmap},
        {"--steps": steps, "--json": json},
        *(
            {"--micro-clusters": micro_clusters, name: given}
            for name, given in {
                "--divisive": divisive,
                "--bisect": bisect,
                "--columns": columns,
                "--heatmap": heatmap,
                "--steps": steps,
                f"--metric {metric}": metric != "euclidean",
            }.items()
        ),
    )
    with showing_progress():
        import covey
        from covey.cli.output import check_outputs
        from covey.cli.tree_files import write_tree
        from covey.cli.tree_input import tree_input
        from covey.cli.tree_printing import print_tree
        from covey.cli.tree_result import grow

        check_outputs(table, output, [dendrogram, heatmap], newick)
        if output and clusters is None and height is None:
            raise covey.InputError("--output writes the clusters of a cut, so give --clusters or --height.")
        with progress.stage("Reading the table"):
            frame = covey.read_table(
                table, decimal=decimal, missing=missing or (), text=text or (), header=header, sheet=sheet
            )
            choice = {"use": use or (), "ignore": ignore or (), "weights": weights, "drop_missing": drop_missing}
            leaves = tree_input(frame, choice, metric, scale=scale, components=components, by_column=columns)
        if steps:
            options.require_few_for_steps(len(leaves.X), leaves.noun)
        with progress.stage("Building the tree"):
            model: covey.AgglomerativeClustering | covey.DivisiveClustering
            if divisive or bisect:
                model = covey.DivisiveClustering(1, method="kmeans" if bisect else "diana", metric=metric)
            else:
                linkage = linkage or ("ward" if metric == "euclidean" else "average")
                model = covey.AgglomerativeClustering(
                    1, linkage=linkage, metric=metric, n_micro_clusters=micro_clusters
                )
            result = grow(leaves, model, clusters, height)
        with progress.stage("Writing the files"):
            write_tree(result, output, dendrogram, heatmap, newick, max_leaves)
    print_tree(result, as_json=json, with_steps=steps)
