"""The findings in a few lines of plain text."""

from covey.findings.chain import Findings
from covey.text import counted, percent, printable


def digest(findings: Findings, title: str) -> str:
    lines = [f"{title}: {counted(findings.table.height, 'row')} in {len(findings.segments)} segments", ""]
    width = max(len(f"{segment.size:,}") for segment in findings.segments)
    for segment in findings.segments:
        traits = ", ".join(trait.label for trait in segment.traits) or segment.name
        lines.append(f"{segment.number:>3}  {segment.size:>{width},} rows {percent(segment.share):>4}  {traits}")
    lines += ["", findings.assessment, *(f"- {caution}" for caution in findings.cautions)]
    return "\n".join(map(printable, lines))
