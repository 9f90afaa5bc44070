"""Run the examples of the named pages, or of all, and save their figures as the pictures that those pages show.

A page's first figure becomes the first of its pictures under pictures/, and so on.
"""

import contextlib
import io
import re
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

DOCS = Path(__file__).resolve().parent


def draw(page: Path) -> None:
    text, names = page.read_text("utf-8"), {}
    if not (pictures := re.findall(r"\]\((pictures/.+?)\)", text)):
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        Path("examples").symlink_to(DOCS.parent / "examples")
        for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(code, names)
    for number, picture in zip(plt.get_fignums(), pictures, strict=True):
        plt.figure(number).savefig(full := io.BytesIO(), dpi=100)
        # A palette makes the file a third of the size.
        Image.open(full).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(DOCS / picture, optimize=True)
        print(f"{picture}: {(DOCS / picture).stat().st_size // 1000} kB")
    plt.close("all")


if __name__ == "__main__":
    plt.switch_backend("agg")
    for page in sys.argv[1:] or sorted(DOCS.glob("*.md")):
        draw(Path(page))
