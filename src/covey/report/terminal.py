"""The findings in a few lines of plain text."""

from covey.findings import statements
from covey.findings.chain import Findings
from covey.text import counted, percent, printable


def digest(findings: Findings, title: str) -> str:
    n_rows, words = findings.n_rows, findings.trust.words
    lines = [f"{statements.headline(findings)} ({title}, {counted(n_rows, 'row')})", ""]
    sizes = [counted(size, "row") for size in findings.sizes]
    for number, name in enumerate(findings.profiles.names):
        size = f"{sizes[number]:>{max(map(len, sizes))}} {percent(findings.sizes[number] / n_rows):>4}"
        lines.append(f"{number:>3}  {size}  {words[number]:<{max(map(len, words))}}  {name}")
    lines += ["", statements.assessment(findings)]
    lines += [statements.on_target(findings.target)] if findings.target else []
    lines += [f"- {caution}" for caution in statements.cautions(findings)]
    return "\n".join(map(printable, lines))
