"""The page's check of the dice, against servers that cheat."""

import pytest
from playwright.sync_api import expect
from web_helpers import START, xgid

from bgai.web.play import dice, playing
from bgai.web.storage.matches import Saved


def load_the_dice(monkeypatch):
    """The list of throws at the end is still the seed's."""
    honest = playing._throw
    monkeypatch.setattr(playing, "_throw", lambda saved: honest(saved) and (6, 6))


def swap_the_seed(monkeypatch, site):
    """For one that gives the same first throw, with a hash to match."""
    row = site.store.match(1)
    first = dice.throw(row["details"]["seed"], 0)
    other = next(seed for number in range(10_000) if dice.throw(seed := f"other {number}", 0) == first)
    site.store.update_match(1, row["version"], row["summary"], row["details"] | {"seed": other}, row["record"])


def tidy_the_record(monkeypatch, _site):
    view = Saved._dice_view
    monkeypatch.setattr(Saved, "_dice_view", lambda saved: view(saved) | {"rolls": [[1, 3, 1, 0]]})


@pytest.mark.parametrize(
    ("loaded", "afterwards", "verdict"),
    [
        (True, None, "✗ Roll 1 of this match is not the one that the seed gives."),
        (True, tidy_the_record, "✗ Roll 1 of this match is not the one that the seed gives."),
        (False, swap_the_seed, "✗ The seed does not give the hash that was shown at the start."),
    ],
)
def test_a_server_that_cheats_is_caught(player, site, monkeypatch, loaded, afterwards, verdict):
    if loaded:
        load_the_dice(monkeypatch)
    player.sit_down((3, 1), position=xgid(START, START))
    player.press("Roll")
    if afterwards:
        afterwards(monkeypatch, site)
    site.act(player.state, "end")
    player.page.reload()  # the page remembers for longer than one visit
    expect(player.page.locator(".part.dice")).to_contain_text(verdict)


def test_a_browser_vouches_only_for_what_it_saw(player, site):
    state = site.act(site.start((4, 4), (2, 5)), "roll")
    site.act(state, "end")
    player.visit("match/1")
    expect(player.page.locator(".part.dice")).to_contain_text("first saw the hash after the match was over")
    expect(player.page.locator(".part.dice")).not_to_contain_text("✓")
