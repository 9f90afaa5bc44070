"""The page as headless Chromium lays it out. The report runs no script, so a page around it does the measuring."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from answers import MARKUP, PENGUINS

from covey import analyze, plots

MEASURE = """
<body><script>
const measure = frame => {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const bottom = selector => page.querySelector(selector).getBoundingClientRect().bottom;
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    scrolling: all(".scrolls").filter(box => box.scrollWidth > box.clientWidth + 1)
      .map(box => box.querySelector("table").className),
    broken: all("img").filter(image => !image.naturalWidth || !image.alt).length,
    scales: all("img").map(image => image.clientWidth / image.naturalWidth),
    requests: frame.contentWindow.performance.getEntriesByType("resource").length,
    dead: all("a").filter(link => !page.querySelector(link.getAttribute("href"))).length,
    firstCard: bottom("article"),
    badges: all(".badge").map(badge => [badge.textContent, getComputedStyle(badge).backgroundColor]),
    text: page.body.innerText,
  };
};
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
</script><iframe src="report.html" width="360" height="740"></iframe><iframe src="report.html" width="1280"></iframe>
"""


def awkward():
    generator, levels = np.random.default_rng(0), np.array(MARKUP)
    names = [f"a_very_long_name_of_a_column_that_nobody_thought_to_shorten_{number}" for number in range(12)]
    frame = pd.DataFrame(
        1e6 * np.exp(generator.normal(size=(700, 1)) + generator.normal(size=(700, 12))), columns=names
    )
    return analyze(
        frame.assign(**{"<b>": levels[frame[names[0]].rank().astype(int) % 7]}), n_clusters=12, target=names[0]
    )


REPORTS = {"penguins": lambda: analyze(PENGUINS, target="species"), "awkward": awkward}


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    quiet = ["--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--hide-scrollbars",
        "--allow-file-access-from-files",
        *quiet,
    ]

    def run(*arguments):
        profile = f"--user-data-dir={tmp_path_factory.mktemp('profile')}"
        command = [program, *options, profile, *arguments]
        return subprocess.run(command, capture_output=True, check=True, encoding="utf-8", timeout=120).stdout

    return run


@pytest.mark.parametrize("name", REPORTS)
def test_on_a_phone_on_a_desktop_and_in_print(name, chromium, tmp_path):
    report = REPORTS[name]().write(tmp_path)
    (around := tmp_path / "around.html").write_text(MEASURE)
    phone, desktop = json.loads(
        html.unescape(re.search("<body>(.*)</body>", chromium("--dump-dom", around.as_uri()), re.S)[1])
    )
    for screen in phone, desktop:
        assert [screen[fault] for fault in ("overflow", "broken", "requests", "dead")] == [0, 0, 0, 0]
        assert min(screen["scales"]) > 0.65
    assert phone["firstCard"] < 740 or name == "awkward"
    if name == "penguins":
        assert desktop["scrolling"] == []
        assert not {"columns", "figures rules"} & set(phone["scrolling"])  # sentences must wrap; figures may scroll
    for number, colour in desktop["badges"]:
        assert "#{:02x}{:02x}{:02x}".format(*map(int, re.findall(r"\d+", colour))) == plots.cluster_colour(int(number))
    assert all(f"<b>: {level}" in desktop["text"] for level in MARKUP) or name == "penguins"

    chromium(f"--print-to-pdf={tmp_path / 'report.pdf'}", report.as_uri())
    assert 4 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 14
