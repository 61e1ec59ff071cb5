"""The manual's links lead somewhere, and it stays short."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", ROOT / "checkpoints" / "README.md", *(ROOT / "docs").glob("*.md")]
PAGES = sorted({*MANUAL, *ROOT.glob("*.md")})
MOST_WORDS = 20_000


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_resolves(page):
    assert [link for link in relative_links(page) if not resolves(page, link)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link for link in relative_links(ROOT / "README.md")}
    assert set(MANUAL) - linked == {ROOT / "README.md"}


def test_the_manual_is_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in MANUAL) <= MOST_WORDS
