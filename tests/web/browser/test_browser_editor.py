"""Pasting and setting up positions, in a real browser."""

import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from web_helpers import OPENING_31, START, xgid

from bgai.game import Situation


@pytest.fixture
def player(new_player):
    return new_player(refusals=[422])


def edit(player, position=OPENING_31):
    player.visit(f"analyse/{position}")
    expect(player.page.locator(".options")).to_be_visible()
    player.push("Set up by hand")


def paste(player, text):
    player.page.get_by_label("GNUbg ID or XGID").evaluate("(box, text) => (box.value = text)", text)  # all at once
    player.push("Show")


def expect_address(player, position):
    expect(player.page).to_have_url(f"{player.site.address}#/analyse/{position}")


def test_copy_and_play_on_have_the_score_that_was_just_typed(player):
    page, score = player.page, player.page.get_by_label("White's score")
    edit(player, xgid(START, START, length=7))
    score.fill("3")
    assert Situation.from_id(player.copied("XGID")).score == (0, 3)
    score.fill("-1")
    expect(page.locator(".problem")).to_have_text("score must be at least 0")
    player.push("Copy XGID")
    expect(page.locator(".toast")).to_contain_text("not a possible position")
    score.fill("4")
    page.get_by_role("link", name="Play on from here").click()
    player.push("Start the match")
    expect(page.locator(".score")).to_have_text(["score 0", "score 4"])


def test_a_set_up_survives_done_show_a_reload_and_back(player):
    page = player.page
    edit(player)
    player.push("Clear")
    player.place(3).press("2")
    player.push("Done")
    expect(page.locator(".toast")).to_contain_text("mend it, or discard it")
    for text, words in (("", "Paste an ID"), ("nonsense", "nonsense")):
        paste(player, text)
        expect(page.locator(".problem")).to_contain_text(words)
    page.reload()
    player.expect_checkers(3, "2 white")
    page.locator(".chips").get_by_text("Black").click()
    player.place(22).press("1")
    player.push("Done")
    expect_address(player, made := xgid({3: 2}, {3: 1}, (3, 1)))

    paste(player, other := xgid({1: 2}, {1: 2}))
    expect_address(player, other)
    page.go_back()
    expect_address(player, made)
    player.expect_checkers(3, "2 white")
    page.go_back()
    player.expect_checkers(24, "2 white")


def test_discard_gives_up_the_edits_after_a_reload_and_after_back(player):
    page = player.page

    def discard():
        player.expect_checkers(6, "4 white")
        player.push("Discard")
        player.expect_checkers(6, "5 white")
        expect(player.button("Set up by hand")).to_be_visible()
        expect_address(player, OPENING_31)

    edit(player)
    player.place(6).press("4")
    expect_address(player, xgid(START | {6: 4}, START, (3, 1)))
    page.reload()
    discard()
    page.go_forward()  # in case that was a slip
    player.expect_checkers(6, "4 white")
    page.get_by_role("link", name="Drills").click()
    expect(page.get_by_text("No drills yet")).to_be_visible()
    page.go_back()
    discard()
    page.reload()
    player.expect_checkers(6, "5 white")


def test_the_editor_refuses_a_cube_that_no_game_can_have(player):
    page, problem = player.page, player.page.locator(".problem")
    edit(player, xgid({2: 2}, {1: 2}, length=5, score=(4, 0)))
    page.select_option("[name=owner]", "1")
    expect(problem).to_contain_text("a cube at 1 has no owner")
    page.select_option("[name=cube]", "2")
    expect(problem).to_be_hidden()
    page.get_by_label("Crawford game").check()
    expect(problem).to_contain_text("in the Crawford game the cube stays at 1")
    page.get_by_label("Crawford game").uncheck()
    page.select_option("[name=owner]", "")
    expect(problem).to_contain_text("a cube above 1 has an owner")
    page.select_option("[name=cube]", "none")
    expect(problem).to_be_hidden()
    page.select_option("[name=dice]", "doubled")
    expect(problem).to_contain_text("played without the cube")
    player.push("Done")
    expect(page.locator(".toast")).to_contain_text("This set-up is impossible")


def test_the_editor_changes_only_what_was_asked_and_says_what_it_cannot(player):
    page = player.page
    rules = {"cube": 2, "max_cube": 8, "beavers": True}
    edit(player, xgid(START, START, **rules))
    player.click(4)
    expect(page.locator(".toast")).to_have_text("All 15 of White's checkers are on the board. Take one away first.")
    player.place(6).press("4")
    expect_address(player, xgid(START | {6: 4}, START, **rules))
    page.locator("[name=cube]").select_option("none")
    expect(page.get_by_label("Share")).to_contain_text("A GNUbg ID cannot say that the game has no cube.")

    player.push("Settings")
    page.locator("dialog").get_by_text("Black", exact=True).click()
    player.push("Close")
    page.get_by_label("Black's score").fill("5")
    expect(page.locator(".seat").last).to_contain_text("Blackscore 5")
    expect(player.status).to_have_text("Black on roll.")


def test_pastes_are_found_in_text_and_their_reading_is_explained(player):
    page = player.page
    player.visit("analyse/XGID=--ABCCC-AB-------bcccbb---:0:0:1:00:3:5:0:7:0")
    expect(page.get_by_label("Position", exact=True).locator(".note")).to_contain_text("cube")
    paste(player, "Position ID: 4HPwATDgc/ABMA\n" + f"{'| O |' * 400}\n" * 10 + "Match ID   : cImlAAAAAAAE")
    expect(page.locator(".stakes")).to_have_text("Match to 5")
    expect(page.get_by_label("Position", exact=True).locator(".note")).to_be_hidden()
    paste(player, f"Either {OPENING_31} or {(other := xgid({1: 2}, {1: 2}))}.")
    expect(page.locator(".problem")).to_contain_text(other)
    paste(player, f"see {player.site.address}#/analyse/{quote(other)}")
    expect_address(player, other)


def test_every_reference_paste_gives_its_id(player, reference_data):
    player.visit("analyse")
    expect(player.page.locator(".options")).to_be_visible()
    player.page.get_by_label("Level").select_option("instant")
    for line in (reference_data / "pastes.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        paste(player, case["text"])
        expect(player.page.get_by_label("Share").locator("code").nth(1)).to_have_text(case["gnubg_id"])


def test_playing_on_as_the_top_player_keeps_his_colour_score_and_cube(player):
    position = xgid({6: 2, 5: 2}, {4: 3}, (2, 1), on_roll=0, cube=2, cube_owner=0, length=7, score=(3, 1))
    player.visit(f"home/{position}")
    expect(player.page.get_by_label("Black, to play 2-1")).to_be_checked()
    player.push("Start the match")
    expect(player.status).to_have_text("You have 2-1 to play.")
    player.expect_checkers(4, "3 black")
    expect(player.page.locator(".seat").last).to_contain_text("score 3")
    expect(player.page.locator(".seat").last).to_contain_text("owns the cube at 2")
    player.page.get_by_label("Game 1").get_by_role("link", name="Analyse").click()
    expect(player.status).to_have_text("Black to play 2-1.")
    expect_address(player, position)

    player.site.act(player.site.step(player.site.get("matches/1")), "end")
    player.visit("review/1")
    decision = player.page.get_by_label("Decision", exact=True)
    for name, page in (("Analyse", "analyse"), ("Play on from here", "home")):
        expect(decision.get_by_role("link", name=name)).to_have_attribute("href", f"#/{page}/{position}")
