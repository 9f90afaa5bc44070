"""`covey kmeans`"""

import dataclasses
from typing import Annotated, Literal

from typer import Option

from covey import progress
from covey.cli import options
from covey.cli.status import showing_progress

_ATTRIBUTES = (
    "inertia",
    "total_ss",
    "n_iter",
    "converged",
    "start_inertias",
    "cluster_sizes",
    "within_ss",
    "pairwise_variation",
    "cluster_centers",
)


def kmeans(
    table: options.Table,
    clusters: Annotated[int, Option("--clusters", "-k", min=1, metavar="K", help="Number of clusters.")],
    scale: options.Scale = False,
    use: options.Use = None,
    ignore: options.Ignore = None,
    weights: options.Weights = None,
    drop_missing: options.DropMissing = False,
    init: Annotated[Literal["k-means++", "random", "random-partition"], Option(help="How to start.")] = "k-means++",
    metric: Annotated[Literal["euclidean", "cosine"], Option(help="Cosine compares only directions.")] = "euclidean",
    starts: Annotated[
        int | None, Option(min=1, metavar="N", help="Keep the best of N plain starts, in place of the search.")
    ] = None,
    start: Annotated[
        str | None, Option(metavar="COLUMN", help="Start from the clusters that this column gives the rows.")
    ] = None,
    start_row: Annotated[
        list[int] | None, Option(min=1, metavar="N", help="Start with row N as a centre. Give it K times.")
    ] = None,
    max_iter: Annotated[int, Option(min=1, metavar="N", help="Most steps in a start.")] = 1000,
    seed: options.Seed = 0,
    output: options.ClusterOutput = None,
    steps: options.Steps = False,
    json: options.Json = False,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
    text: options.Text = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
) -> None:
    """K-means on the numeric columns, run until no label changes."""
    options.refuse_together(
        {"--start": start, "--start-row": start_row, "--starts": starts},
        {"--steps": steps, "--starts": starts != 1 and starts},
        {"--steps": steps, "--json": json},
        {"--steps": steps, "--metric cosine": metric == "cosine"},
    )
    with showing_progress():
        import covey
        from covey.blocks import MemoryBlocks
        from covey.cli.kmeans_start import directions, one_start
        from covey.cli.output import check_outputs, print_json, print_summary
        from covey.decomposition.standardising import standardise
        from covey.kmeans.seeding import affordable_starts, partition_means
        from covey.report.kmeans_steps import lloyd_steps
        from covey.tables.selection import select_numbers
        from covey.tables.writing import write_csv

        check_outputs(table, output)
        with progress.stage("Reading the table"):
            frame = covey.read_table(
                table, decimal=decimal, missing=missing or (), text=text or (), header=header, sheet=sheet
            )
            ignore = [*(ignore or ()), *([] if start is None else [start])]
            chosen = select_numbers(frame, use=use or (), ignore=ignore, weights=weights, drop_missing=drop_missing)
        if steps:
            options.require_few_for_steps(chosen.cells.height, "row")
        with progress.stage("Clustering"):
            rows = chosen.cells.to_numpy(order="c")
            rows, mean, deviations = standardise(rows, chosen.weights) if scale else (rows, 0.0, 1.0)
            n_init = starts or ("auto" if init == "k-means++" else affordable_starts(rows.shape, clusters))
            model = covey.KMeans(
                clusters, init=init, n_init=n_init, metric=metric, max_iter=max_iter, tol=0, random_state=seed
            )
            points = directions(rows, chosen, are_scaled=scale) if metric == "cosine" else rows
            if steps or start is not None or start_row:
                blocks = MemoryBlocks(points, chosen.weights, names=chosen.cells.columns)
                first_centres, first_labels = one_start(blocks, chosen, model, start, start_row)
                model.set_params(init=first_centres)
            summary = model.fit(points, sample_weight=chosen.weights).summary()
        if output:
            write_csv(chosen.table_with({"cluster": model.labels_}), output)

    centres = model.cluster_centers_
    if metric == "cosine":
        centres = partition_means(MemoryBlocks(rows, chosen.weights), model.labels_, clusters)
    centres = centres * deviations + mean
    if json:
        labels = chosen.spread(model.labels_).to_list()
        print_json(chosen, summary, model, _ATTRIBUTES, original_centers=centres, labels=labels)
        return
    if steps:
        print("\n".join(lloyd_steps(blocks, first_centres, first_labels, max_iter, chosen.row_labels())))
    named = dataclasses.replace(summary["centres"], rows=chosen.cells.columns)
    summary.tables["centres"] = dataclasses.replace(named, values=centres.T)
    if scale or metric == "cosine":
        title = "Directions" if metric == "cosine" else "Centres in standard deviations"
        summary.tables["scaled"] = dataclasses.replace(named, title=title)
    print_summary(chosen, summary)
