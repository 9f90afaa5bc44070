"""The findings in plain words. The terminal, JSON and the report all use these sentences."""

import numpy as np

from covey.findings.chain import Findings
from covey.findings.target import Estimate, Target
from covey.findings.trust import FEW_ROWS
from covey.text import counted, format_number, listed, percent
from covey.validation import ChoiceOfK
from covey.validation.bootstrap import STABLE

_SHORT_TABLE = 100
_CLEAR_GAIN = 0.05
_FEW_SUBJECTS, _FIRST_ROWS = 500, 100_000
_SOME = 0.01
_NEARLY_ALL = 0.85


def headline(findings: Findings) -> str:
    choice, count = findings.segmentation.choice, len(findings.sizes)
    if choice.verdict == "none":
        return "No reliable segments"
    if choice.verdict == "continuum":
        return f"No natural groups: {count} slices of a continuum"
    if _are_the_groups(findings):
        return f"{count} natural groups"
    return f"{count} segments of a table with {choice.n_clusters} natural groups"


def assessment(findings: Findings) -> str:
    choice, count, trust = findings.segmentation.choice, len(findings.sizes), findings.trust
    borderline = float(np.average(trust.borderline, weights=findings.sizes))
    near = f"{percent(borderline)} of the rows lie" if borderline else "hardly any row lies"
    if choice.verdict == "none":
        cause = "no way of dividing them holds up when other rows are drawn"
        cause = (
            cause if findings.dimensions.are_related else "no linear pattern among the columns stands out from chance"
        )
        return (
            f"The rows form no groups, and {cause}. The {count} segments here are one cut among many that would do "
            "as well, so do not base decisions on them."
        )
    if choice.verdict == "continuum" and choice.stands_out(count) and borderline >= _SOME:
        return (
            f"The rows gather around {count} types, but these run into one another with no clear gaps. The segments "
            f"are a useful way to divide them, though their borders are not sharp: {near} close to one."
        )
    if choice.verdict == "continuum":
        return (
            "The rows vary gradually, with no clear gaps. Like clothing sizes, the segments are a useful way to "
            f"divide them, but their borders are a convention: {near} close to one."
        )
    if _are_the_groups(findings):
        return f"The rows fall into {count} groups with real gaps between them, and {near} close to a border."
    cause = f"{count} segments were asked for" if count != choice.n_clusters else "this method does not follow them"
    others = [str(number) for number in np.flatnonzero(~trust.is_group)]
    rest = f" {_segments(others, 'is', 'are')} not the same as one of those groups." if others else ""
    return f"The rows fall into {choice.n_clusters} groups with real gaps between them, but {cause}.{rest}"


def reason_for_count(findings: Findings) -> str:
    choice, count = findings.segmentation.choice, len(findings.sizes)
    if choice.has_groups:
        own = (
            f"A search from many angles found {choice.n_clusters} groups: the rows thin out between every two of them, "
            "and within none of them."
        )
    elif choice.verdict == "continuum":
        own = (
            "A search from many angles found no place where the rows thin out, so no number is the true one. "
            f"{choice.n_segments} gives stable segments of a useful size."
        )
    else:
        own = (
            "A search from many angles found no place where the rows thin out, and no number of segments stands out. "
            f"{choice.n_segments} is merely the best of a poor choice."
        )
    if count != choice.n_segments:
        return f"{count} segments were asked for. {own}"
    return f"{own} {_on_runner_up(choice)}".strip()


def _on_runner_up(choice: ChoiceOfK) -> str:
    if (other := choice.runner_up()) is None or choice.n_segments not in choice.ks:
        return ""
    ours, theirs = (int(np.searchsorted(choice.ks, k)) for k in (choice.n_segments, other))
    scores = choice.silhouettes.round(2)
    sentence = f"The runner-up is {other}, with a separation score of {scores[theirs]:z.2f} against {scores[ours]:z.2f}"
    if choice.silhouettes[theirs] <= choice.silhouettes[ours] or choice.verdict == "none":
        return f"{sentence}."
    if choice.has_groups:
        fault = (
            "merge groups that have a gap between them" if other < choice.n_segments else "cut where there is no gap"
        )
    elif choice.jaccard[theirs] < STABLE:
        fault = "not be stable"
    else:
        fault = "say little more than high and low" if other == 2 else "give too many segments, or too small a one"
    return f"{sentence}, but it would {fault}."


def distance(findings: Findings) -> str:
    """How the columns were weighed."""
    encoding, has_levels = findings.segmentation.encoding, findings.model.preparation.is_level.any()
    if encoding.kind == "indicators":
        return f"Each number counts in standard deviations{', and each level as a yes or no' * bool(has_levels)}."
    assert encoding.axes is not None
    if encoding.kind == "groups":
        return (
            "Other variation would have blurred the groups, so rows were compared along the directions that best "
            "separate them."
        )
    why = {
        "asked": "As asked",
        "wide": "The table is wide, so",
        "categorical signal": "The pattern lies mainly in the categories, so",
    }
    return (
        f"{why[encoding.reason]} rows were compared on the {counted(encoding.axes.shape[1], 'main dimension')}"
        f"{' of FAMD' * bool(has_levels)}, which leaves out the noise."
    )


def on_target(target: Target) -> str:
    if not target.is_beyond_chance:
        return f"The segments do not differ in {target.name} by more than chance would explain."
    opening = f"Although {target.name} had no part in forming the segments,"
    if len(target.lines) == 1:
        ranked = sorted((estimate.value, s) for s, estimate in enumerate(target.lines[0].by_segment) if estimate)
        low, high = (f"{figure(target, value)} in segment {s}" for value, s in (ranked[0], ranked[-1]))
        return f"{opening} its {target.measure} runs from {low} to {high}."
    guessed = max(line.overall.value for line in target.lines)
    if target.predicted < guessed + _CLEAR_GAIN:
        return f"{opening} its mix differs between them."
    return (
        f"{opening} a row's segment predicts it for {percent(target.predicted)} of the rows, against "
        f"{percent(guessed)} for the best blind guess."
    )


def target_in(target: Target, segment: int) -> str:
    """For a segment's card: the mean or rate, or the commonest level."""
    estimates = [(estimate.value, line) for line in target.lines if (estimate := line.by_segment[segment])]
    if not estimates:
        return f"{target.name}: not known"
    value, line = max(estimates, key=lambda pair: pair[0])
    remark = {"mean": " on average", "rate": ""}.get(target.measure if len(target.lines) == 1 else "", f" {line.level}")
    return f"{target.name}: {figure(target, value)}{remark}"


def figure(target: Target, value: float) -> str:
    """With enough digits to show how the segments differ."""
    if not target.is_numeric:
        return percent(value)
    overall = target.lines[0].overall
    reach = (overall.high or overall.value) - overall.value
    digits = int(np.clip(np.ceil(np.log10(abs(overall.value) / reach)) + 1, 3, 15)) if reach and overall.value else 3
    return format_number(value, digits, may_be_year=reach < 5)


def interval(target: Target, estimate: Estimate) -> str:
    return (
        ""
        if estimate.low is None or estimate.high is None
        else f"{figure(target, estimate.low)} to {figure(target, estimate.high)}"
    )


def cautions(findings: Findings) -> list[str]:
    choice, trust, unusual, notes = findings.segmentation.choice, findings.trust, findings.unusual, []
    if shaky := [str(number) for number, word in enumerate(trust.words) if word in ("uncertain", "unreliable")]:
        notes.append(f"{_segments(shaky, 'changes', 'change')} a good deal when other rows are drawn.")
    if _are_the_groups(findings) and (rough := [str(number) for number in np.flatnonzero(~trust.is_group)]):
        notes.append(f"{_segments(rough, 'follows its', 'follow their')} natural group only roughly.")
    if small := [str(number) for number, size in enumerate(findings.sizes) if size < FEW_ROWS]:
        notes.append(f"{_segments(small, 'has', 'have')} fewer than {FEW_ROWS} rows, too few to generalise from.")
    if not choice.has_groups and findings.n_rows < _SHORT_TABLE:
        notes.append(f"In only {findings.n_rows} rows, groups would show only if they lay far apart.")
    if unusual.n_far:
        note = (
            f"{counted(unusual.n_far, 'row')} fit{'s' * (unusual.n_far == 1)} no segment well, and should be checked."
        )
        for niche in unusual.niches[:1]:
            which = (
                "All" if niche.count == unusual.n_far else f"{'At least ' * unusual.is_partial}{niche.count:,} of them"
            )
            note += f" {which} have an unusually {'high' if niche.is_above else 'low'} {niche.column}."
        notes.append(note)
    if choice.has_groups and (repeated := _repeated_identifiers(findings)):
        notes.append(
            f"Many rows share their {repeated[0]}. If they are measurements of the same subjects, a group may be just "
            "a few subjects; analyse one row for each."
        )
    if codes := [f"{code:.15g} in {name}" for name, code in findings.cleaned.codes.items()]:
        notes.append(f"Taken as a code for a missing value: {listed(codes)}.")
    if unused := [
        f"{name} ({role.reason})" for name, role in findings.cleaned.roles.items() if role.reason and not role.is_asked
    ]:
        notes.append(f"Not used to form the segments: {listed(unused)}.")
    if findings.is_sampled:
        notes.append(
            f"The table was read in blocks. Sizes, unusual rows and missing cells count all {findings.n_rows:,} rows; "
            f"all other figures come from {findings.table.height:,} drawn at random."
        )
    return notes + _on_gaps(findings)


def _are_the_groups(findings: Findings) -> bool:
    is_as_many = len(findings.sizes) == findings.segmentation.choice.n_clusters
    return is_as_many and bool(np.average(findings.trust.is_group, weights=findings.sizes) >= _NEARLY_ALL)


def _repeated_identifiers(findings: Findings) -> list[str]:
    ids = (findings.table.get_column(name) for name, role in findings.cleaned.roles.items() if role.kind == "id")
    few = min(findings.table.height / 3, _FEW_SUBJECTS)
    # The first rows settle it for most identifiers, of which a long table takes seconds to count.
    return [c.name for c in ids if c.alias("").head(_FIRST_ROWS).n_unique() < few and c.alias("").n_unique() < few]


def _on_gaps(findings: Findings) -> list[str]:
    gappy = [column for column in findings.columns if column.n_missing and findings.cleaned.roles[column.name].is_used]
    if not gappy:
        return []
    worst, count = max(gappy, key=lambda column: column.n_missing), sum(column.n_missing for column in gappy)
    note = (
        f"{counted(count, 'missing cell')}, {'the most' if len(gappy) > 1 else 'all'} in {worst.name} "
        f"({percent(worst.n_missing / findings.n_rows)} of that column). Those rows were kept."
    )
    if n_thin := findings.census.n_thin:
        note += f" For {counted(n_thin, 'row')} with most values missing, the segment is little more than a guess."
    return [note]


def _segments(numbers: list[str], singular: str, plural: str) -> str:
    return f"Segment {numbers[0]} {singular}" if len(numbers) == 1 else f"Segments {listed(numbers, 12)} {plural}"
