"""The findings in a few lines of plain text."""

from covey.findings.chain import Findings
from covey.text import counted, percent, printable


def digest(findings: Findings, title: str) -> str:
    lines = [f"{title}: {counted(findings.table.height, 'row')} in {len(findings.segments)} segments", ""]
    sizes = [counted(segment.size, "row") for segment in findings.segments]
    for segment, size in zip(findings.segments, sizes, strict=True):
        lines.append(f"{segment.number:>3}  {size:>{max(map(len, sizes))}} {percent(segment.share):>4}  {segment.name}")
    lines += ["", findings.assessment, *(f"- {caution}" for caution in findings.cautions)]
    return "\n".join(map(printable, lines))
