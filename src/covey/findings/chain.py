"""The whole chain: roles, preparation, dimensions, the verdict, the segments, and what there is to say of them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from covey import progress
from covey.compute.pool import single_threaded_blas
from covey.findings.dimensions import Dimensions, find_dimensions
from covey.findings.examples import Typical, Unusual, naming_column, typical_rows, unusual_rows
from covey.findings.gaps import known_means
from covey.findings.model import Placement, SegmentModel, place_rows
from covey.findings.norms import learn_norms
from covey.findings.profiles import Profiles, profile
from covey.findings.regression import regress
from covey.findings.rules import Rule, find_rules
from covey.findings.samples import Samples, draw_samples
from covey.findings.segmentation import Segmentation, segment
from covey.findings.settings import Settings
from covey.findings.target import Target, compare_levels, compare_numbers, is_numeric_target
from covey.findings.treatments import ColumnFacts, describe_columns
from covey.findings.trust import Trust, assess
from covey.tables.frames import as_floats
from covey.tables.preparation import Levels, prepare
from covey.tables.reading import Reading
from covey.tables.roles import Role, column_roles


@dataclass(frozen=True)
class Findings:
    table: pl.DataFrame
    settings: Settings
    roles: dict[str, Role]
    columns: list[ColumnFacts]
    samples: Samples
    dimensions: Dimensions
    segmentation: Segmentation
    model: SegmentModel
    placed: Placement
    sizes: list[int]
    profiles: Profiles
    rules: list[Rule | None]
    typical: Typical
    unusual: Unusual
    trust: Trust
    target: Target | None


def find_structure(table: pl.DataFrame, settings: Settings, reading: Reading) -> Findings:
    # With one BLAS thread, no result depends on how many there are.
    with single_threaded_blas():
        return _find_structure(table, settings, reading)


def _find_structure(table: pl.DataFrame, settings: Settings, reading: Reading) -> Findings:
    generator, choices = np.random.default_rng(settings.seed), settings.choices
    with progress.stage("Preparing the columns"):
        roles = column_roles(table, choices)
        held_out = [(column, is_numeric_target(column, choices)) for column in map(table.get_column, choices.target)]
        preparation = prepare(table, roles, choices)
        samples = draw_samples(table, preparation, generator)
    with progress.stage("Finding the main dimensions"):
        dimensions = find_dimensions(samples.capped, preparation, generator)
    segmentation = segment(samples, preparation, dimensions, settings, generator)

    with progress.stage("Assigning every row"):
        borders = segmentation.borders
        _, parts, _, _, filled = borders.place(preparation.capped(samples.fitted))
        norms = learn_norms(
            samples.fitted, parts, segmentation.usual_centres(samples.capped), preparation, table.height
        )
        dimensions = dimensions.refitted(filled, preparation)
        placed = place_rows(table, preparation, borders, norms, dimensions.scores)
        sizes = np.bincount(placed.labels, minlength=borders.n_segments)
        numbers = np.argsort(np.argsort(-sizes, kind="stable")).astype(np.int32)
        placed, sizes = placed._replace(labels=numbers[placed.labels]), np.sort(sizes)[::-1]
        borders = replace(borders, segments=numbers[borders.segments])
        segmentation = replace(segmentation, borders=borders)
        means = known_means(filled, placed.labels[samples.fitted_rows], np.zeros((len(sizes), filled.shape[1])))

    with progress.stage("Describing the segments"):
        small_labels = placed.labels.astype(np.int8)
        members = np.split(np.argsort(small_labels, kind="stable"), sizes.cumsum()[:-1])
        profiles = profile(table, preparation, means, members, samples.capped)
        telling, names = [preparation.recipes[place] for place in profiles.ranking], naming_column(table, roles)
        levels = [recipe.name for recipe in preparation.recipes if isinstance(recipe, Levels)]
        # In a few new rows, levels could pass for numbers or for missing values.
        text = [*reading.text, *(name for name in levels if not table.get_column(name).dtype.is_numeric())]
        model = SegmentModel(
            verdict=segmentation.choice.verdict,
            names=profiles.names,
            labels=small_labels,
            n_unusual=int(placed.fits_nothing.sum()),
            reading=replace(reading, text=list(dict.fromkeys(text))),
            preparation=preparation,
            borders=borders,
            norms=norms,
        )
        target = None
        for column, is_numeric in held_out:
            if is_numeric:
                regression = regress(filled, preparation, as_floats(column)[samples.fitted_rows], settings.seed)
                target = compare_numbers(column, members, regression)
            else:
                target = compare_levels(column, placed.labels, len(members))
    with progress.stage("Testing the segments"):
        trust = assess(samples, segmentation, means, placed, settings, generator)
    return Findings(
        table=table,
        settings=settings,
        roles=roles,
        columns=describe_columns(table, roles, preparation, choices, placed.n_capped),
        samples=samples,
        dimensions=dimensions,
        segmentation=segmentation,
        model=model,
        placed=placed,
        sizes=sizes.tolist(),
        profiles=profiles,
        rules=find_rules(table, telling, placed.labels, samples.searched_rows, len(sizes)),
        typical=typical_rows(table, telling, members, placed, names),
        unusual=unusual_rows(table, model, placed, names),
        trust=trust,
        target=target,
    )
