"""The whole chain: roles, preparation, dimensions, the verdict, the segments, and what there is to say of them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from covey import progress
from covey.blocks import Stream
from covey.compute.pool import single_threaded_blas
from covey.compute.rows import Array
from covey.findings.census import Census
from covey.findings.dimensions import Dimensions, find_dimensions
from covey.findings.examples import Typical, Unusual, naming_column, typical_rows, unusual_rows
from covey.findings.model import SegmentModel
from covey.findings.norms import Norms, learn_norms
from covey.findings.placement import Placement, place_rows
from covey.findings.profiles import Profiles, profile
from covey.findings.rules import Rule, find_rules
from covey.findings.samples import Samples, draw_samples
from covey.findings.segmentation import Segmentation, segment
from covey.findings.settings import Settings
from covey.findings.stand_ins import known_means
from covey.findings.target import Target, compare_target
from covey.findings.treatments import ColumnFacts, describe_columns
from covey.findings.trust import Trust, assess
from covey.findings.whole import Placer, Whole, draw_sample
from covey.tables.cleaning import Cleaned, clean
from covey.tables.preparation import Levels, Preparation, prepare
from covey.tables.reading import Reading
from covey.validation.sampling import working_on_sample


@dataclass(frozen=True)
class Findings:
    table: pl.DataFrame  # as it was given, or the sample of a stream
    whole: Whole | None
    placer: Placer
    census: Census
    settings: Settings
    cleaned: Cleaned
    columns: list[ColumnFacts]
    samples: Samples
    dimensions: Dimensions
    segmentation: Segmentation
    model: SegmentModel
    placed: Placement  # of `table`
    profiles: Profiles
    rules: list[Rule | None]
    typical: Typical
    unusual: Unusual
    trust: Trust
    target: Target | None

    @property
    def sizes(self) -> list[int]:
        return self.model.sizes

    @property
    def n_rows(self) -> int:
        return self.census.n_rows

    @property
    def is_sampled(self) -> bool:
        """Whether `table`, and so the profiles, the rules and the target, lack some of the rows."""
        return self.table.height < self.n_rows


def find_structure(table: pl.DataFrame | Stream, settings: Settings, reading: Reading) -> Findings:
    if not isinstance(table, Stream):
        return _find(table, None, settings, reading)
    with progress.stage("Drawing a sample"):
        sample, whole = draw_sample(table.as_frames(), int(settings.seed))
    with working_on_sample(whole.sampled_rows):
        return _find(sample, whole, settings, reading)


def _find(table: pl.DataFrame, whole: Whole | None, settings: Settings, reading: Reading) -> Findings:
    generator, n_rows = np.random.default_rng(settings.seed), len(whole.stream) if whole else table.height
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
            norms = learn_norms(samples.fitted, parts, usual, preparation, n_rows)
            dimensions = dimensions.refitted(filled, preparation)
            placed = place_rows(cells, preparation, segmentation.borders, norms, dimensions.scores)
            placer = Placer(
                replace(cleaned, table=cells.clear()),
                reading.missing,
                preparation,
                segmentation.borders,
                norms,
                dimensions.scores,
            )
            census = placer.census(whole.stream) if whole else Census.of(cleaned, placed, placer.borders.n_segments)
            segmentation, placed, census, members = _numbered_by_size(segmentation, placed, census)

        with progress.stage("Describing the segments"):
            means = known_means(filled, placed.labels[samples.fitted_rows], np.zeros((len(members), filled.shape[1])))
            profiles = profile(cells, preparation, means, members, samples.capped)
            model = _frozen(
                cleaned, reading, preparation, segmentation, norms, None if whole else placed, census, profiles.names
            )
            telling = [preparation.recipes[place] for place in profiles.ranking]
            names = naming_column(cells, cleaned.roles)
            return Findings(
                table=table,
                whole=whole,
                placer=replace(placer, borders=segmentation.borders),
                census=census,
                settings=settings,
                cleaned=cleaned,
                columns=describe_columns(cleaned, preparation, settings.choices, samples.redundancy, census),
                samples=samples,
                dimensions=dimensions,
                segmentation=segmentation,
                model=model,
                placed=placed,
                profiles=profiles,
                rules=find_rules(cells, telling, placed.labels, samples.searched_rows, len(members)),
                typical=typical_rows(
                    cells, telling, members, placed, names, whole.sampled_rows if whole else range(n_rows)
                ),
                unusual=unusual_rows(census, model, names),
                trust=assess(samples, segmentation, means, placed, settings, generator),
                target=compare_target(cleaned, members, samples.fitted_rows, filled, preparation, settings.seed),
            )


def _numbered_by_size(
    segmentation: Segmentation, placed: Placement, census: Census
) -> tuple[Segmentation, Placement, Census, list[Array]]:
    """From the largest segment down; and the rows of each."""
    numbers = np.argsort(np.argsort(-census.sizes, kind="stable")).astype(np.int32)
    labels = numbers[placed.labels]
    borders = replace(segmentation.borders, segments=numbers[segmentation.borders.segments])
    ends = np.bincount(labels, minlength=len(numbers)).cumsum()[:-1]
    members = np.split(np.argsort(labels.astype(np.int8), kind="stable"), ends)
    return replace(segmentation, borders=borders), placed._replace(labels=labels), census.renumbered(numbers), members


def _frozen(
    cleaned: Cleaned,
    reading: Reading,
    preparation: Preparation,
    segmentation: Segmentation,
    norms: Norms,
    placed: Placement | None,
    census: Census,
    names: list[str],
) -> SegmentModel:
    levels = [recipe.name for recipe in preparation.recipes if isinstance(recipe, Levels)]
    # In a few new rows, levels could pass for numbers or for missing values.
    text = [*reading.text, *(name for name in levels if not cleaned.table.get_column(name).dtype.is_numeric())]
    return SegmentModel(
        verdict=segmentation.choice.verdict,
        names=names,
        labels=placed and placed.labels.astype(np.int8),
        sizes=census.sizes.tolist(),
        n_unusual=census.n_unusual,
        reading=replace(reading, text=list(dict.fromkeys(text))),
        codes={name: code for name, code in cleaned.codes.items() if cleaned.roles[name].is_used},
        preparation=preparation,
        borders=segmentation.borders,
        norms=norms,
    )
