"""Turn the sections of Covey's docstrings into Markdown lists, for the API page.

They are in NumPy's style, but shorter: several names may share an entry, and what follows the colon is often prose.
Griffe's own parser would set that prose as a type, and lose names that run over a line.
"""

import re
from typing import Any

import griffe

HEADING = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)
ENTRY = re.compile(r"^(\w+(?:,\s\w+)*)(?: : (.+))?$((?:\n    .+)*)", re.MULTILINE)


def as_item(entry: re.Match[str]) -> str:
    names = ", ".join(f"`{name}`" for name in re.findall(r"\w+", entry[1]))
    first, rest = entry[2] or "", " ".join(entry[3].split())
    is_new_sentence = first and rest and not rest[0].islower()
    text = f"{first}<br>{rest}" if is_new_sentence else f"{first} {rest}".strip()
    return f"- {names}: {text}" if text else f"- {names}"


def as_markdown(docstring: str) -> str:
    text, *sections = HEADING.split(docstring)
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        # Text that follows a list needs a blank line to stand apart from it.
        lines = re.sub(r"^(- .+\n)(?=[^-\n])", r"\1\n", ENTRY.sub(as_item, body), flags=re.MULTILINE)
        text += f"**{heading}**\n\n{lines}"
    return text


class DocstringLists(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = as_markdown(obj.docstring.value)
