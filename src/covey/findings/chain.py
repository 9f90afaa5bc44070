"""The whole chain: roles, preparation, dimensions, the verdict, the segments, and what there is to say of them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from covey import progress
from covey.compute.pool import single_threaded_blas
from covey.compute.rows import Array
from covey.findings.dimensions import Dimensions, find_dimensions
from covey.findings.examples import Typical, Unusual, naming_column, typical_rows, unusual_rows
from covey.findings.model import Placement, SegmentModel, place_rows
from covey.findings.norms import Norms, learn_norms
from covey.findings.profiles import Profiles, profile
from covey.findings.rules import Rule, find_rules
from covey.findings.samples import Samples, draw_samples
from covey.findings.segmentation import Segmentation, segment
from covey.findings.settings import Settings
from covey.findings.stand_ins import known_means
from covey.findings.target import Target, compare_target
from covey.findings.treatments import ColumnFacts, describe_columns
from covey.findings.trust import Trust, assess
from covey.tables.cleaning import Cleaned, clean
from covey.tables.preparation import Levels, Preparation, prepare
from covey.tables.reading import Reading


@dataclass(frozen=True)
class Findings:
    table: pl.DataFrame  # as it was given
    settings: Settings
    cleaned: Cleaned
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
    generator = np.random.default_rng(settings.seed)
    # With one BLAS thread, no result depends on how many there are.
    with single_threaded_blas():
        with progress.stage("Preparing the columns"):
            cleaned = clean(table, settings.choices, reading.missing)
            cells, preparation = cleaned.table, prepare(cleaned.table, cleaned.roles, settings.choices)
            samples = draw_samples(cells, preparation, generator)
        with progress.stage("Finding the main dimensions"):
            dimensions = find_dimensions(samples.capped, preparation, samples.redundancy, generator)
        segmentation = segment(samples, preparation, dimensions, settings, generator)

        with progress.stage("Assigning every row"):
            _, parts, _, _, filled = segmentation.borders.place(preparation.capped(samples.fitted))
            usual = segmentation.usual_centres(samples.capped)
            norms = learn_norms(samples.fitted, parts, usual, preparation, table.height)
            dimensions = dimensions.refitted(filled, preparation)
            placed = place_rows(cells, preparation, segmentation.borders, norms, dimensions.scores)
            segmentation, placed, members = _numbered_by_size(segmentation, placed)

        with progress.stage("Describing the segments"):
            means = known_means(filled, placed.labels[samples.fitted_rows], np.zeros((len(members), filled.shape[1])))
            profiles = profile(cells, preparation, means, members, samples.capped)
            model = _frozen(cleaned, reading, preparation, segmentation, norms, placed, profiles.names)
            telling, names = (
                [preparation.recipes[place] for place in profiles.ranking],
                naming_column(cells, cleaned.roles),
            )
            return Findings(
                table=table,
                settings=settings,
                cleaned=cleaned,
                columns=describe_columns(cleaned, preparation, settings.choices, samples.redundancy, placed.n_capped),
                samples=samples,
                dimensions=dimensions,
                segmentation=segmentation,
                model=model,
                placed=placed,
                sizes=list(map(len, members)),
                profiles=profiles,
                rules=find_rules(cells, telling, placed.labels, samples.searched_rows, len(members)),
                typical=typical_rows(cells, telling, members, placed, names),
                unusual=unusual_rows(cells, model, placed, names),
                trust=assess(samples, segmentation, means, placed, settings, generator),
                target=compare_target(cleaned, members, samples.fitted_rows, filled, preparation, settings.seed),
            )


def _numbered_by_size(segmentation: Segmentation, placed: Placement) -> tuple[Segmentation, Placement, list[Array]]:
    """From the largest segment down; and the rows of each."""
    borders = segmentation.borders
    sizes = np.bincount(placed.labels, minlength=borders.n_segments)
    numbers = np.argsort(np.argsort(-sizes, kind="stable")).astype(np.int32)
    labels = numbers[placed.labels]
    members = np.split(np.argsort(labels.astype(np.int8), kind="stable"), np.sort(sizes)[:0:-1].cumsum())
    borders = replace(borders, segments=numbers[borders.segments])
    return replace(segmentation, borders=borders), placed._replace(labels=labels), members


def _frozen(
    cleaned: Cleaned,
    reading: Reading,
    preparation: Preparation,
    segmentation: Segmentation,
    norms: Norms,
    placed: Placement,
    names: list[str],
) -> SegmentModel:
    levels = [recipe.name for recipe in preparation.recipes if isinstance(recipe, Levels)]
    # In a few new rows, levels could pass for numbers or for missing values.
    text = [*reading.text, *(name for name in levels if not cleaned.table.get_column(name).dtype.is_numeric())]
    return SegmentModel(
        verdict=segmentation.choice.verdict,
        names=names,
        labels=placed.labels.astype(np.int8),
        n_unusual=int(placed.fits_nothing.sum()),
        reading=replace(reading, text=list(dict.fromkeys(text))),
        codes={name: code for name, code in cleaned.codes.items() if cleaned.roles[name].is_used},
        preparation=preparation,
        borders=segmentation.borders,
        norms=norms,
    )
