"""Playing on the page, in a real browser."""

import pytest
from playwright.sync_api import expect
from web_helpers import (
    A_CLEAR_PASS,
    BAR,
    LAST_ROLL,
    OFF,
    OPENING_31,
    PHONE,
    START,
    Player,
    chromium_only,
    first_play,
    xgid,
)

from bgai.net import shipped_path
from bgai.records import read_match
from bgai.web.play.opponents import Nets


def test_a_net_that_was_named_is_offered_at_full_strength(new_player, nets, monkeypatch):
    def level_offered():
        player = new_player()
        player.visit("")
        return player.page.locator("[name=level]:checked").input_value()

    assert level_offered() == "intermediate"
    monkeypatch.setattr(nets, "default_level", Nets(shipped_path(), []).default_level)
    assert level_offered() == "full"


def test_a_whole_match_by_clicks(player, site):
    page = player.page
    player.visit("")
    page.get_by_text("Master", exact=True).click()
    page.get_by_label("Your name").fill("Ann")
    page.locator("[name=points]").select_option("2")
    player.push("Start the match")
    page.wait_for_selector(".table[data-waiting=opening]")
    player.match = int(page.url.split("/")[-1])
    promised = page.inner_text(".part.dice code")

    while not (state := player.state)["over"]:
        for source, target, *_ in first_play(state["turn"] or [[]]):
            player.click(source, target)
        with player.replied():
            page.mouse.move(0, 0)
            page.click(".controls .primary")

    assert max(state["score"]) >= 2
    expect(player.status).to_contain_text("the match")
    expect(page.locator(".score")).to_have_text([f"score {points}" for points in state["score"]])
    expect(page.locator(".summary .chart")).to_be_visible()
    expect(page.locator(".part.dice")).to_contain_text("✓ Checked in this browser")
    expect(page.locator(".part.dice code")).to_have_text([promised, "a fixed seed"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Save .mat").click()
    record = read_match(download.value.path().read_bytes())
    assert (record.error, list(record.match.score), record.match.names[1]) == (None, state["score"], "Ann")

    page.locator(".mistakes a").first.click()
    expect(page.locator(".judgement")).to_contain_text("costs")
    player.visit("history")
    expect(page.locator(".chart .dot")).to_have_count(1)


def test_a_checker_on_the_bar_enters_first(player):
    player.sit_down(position=xgid({BAR: 1, 13: 5, 6: 5}, {6: 5, 4: 1, 13: 5}, (6, 4)))
    assert player.places("can-move") == {BAR}
    player.click(13)
    player.expect_checkers(13, "5 white")
    player.click(BAR)
    assert player.places("can-land") == {21, 15}  # the 6 is blocked until the 4 is played
    player.click(21)
    player.expect_checkers(BAR, "1 black checker$")
    player.click(13, 7)
    player.press("Confirm")
    assert player.plays == ["bar/21* 13/7"]


def test_doubles_are_played_four_times(player):
    player.sit_down(position=xgid(START, START, (2, 2)))
    expect(player.page.locator(".die")).to_have_count(4)
    player.click(4)  # an empty point is made with one click
    player.drag(13, 11)
    expect(player.page.locator(".die.spent")).to_have_count(3)
    expect(player.button("Confirm")).to_be_disabled()
    player.click(13, 13)
    player.press("Confirm")
    assert player.plays == ["13/11(2) 6/4(2)"]


@pytest.mark.parametrize("automatic", [False, True])
def test_an_unplayable_roll_passes_the_turn(new_player, automatic):
    player = new_player({"autoRoll": automatic})
    player.sit_down((5, 6), (2, 1), position=xgid({BAR: 1, 13: 5}, {6: 5, 5: 5, 13: 2}, cube=2, cube_owner=0))
    if automatic:
        expect(player.page.locator(".sheet")).to_contain_text("65no move")
    else:
        player.press("Roll")
        expect(player.status).to_have_text("You have no legal move.")
        assert player.places("can-move") == set()
        player.press("Continue")
    assert player.plays[0] == ""


def test_bearing_off_to_win(player):
    player.sit_down(position=LAST_ROLL)
    player.click(1)
    assert player.places("can-land") == {OFF}
    player.click(OFF)
    expect(player.page.locator(".seat").last).to_contain_text("14 off")
    player.drag(1, OFF)
    player.press("Confirm")
    expect(player.status).to_have_text("You win the match.")


def test_undo_takes_back_a_hit_and_an_illegal_drag_does_nothing(player):
    player.sit_down(position=xgid(START, {24: 1, 20: 1, 13: 5, 8: 3, 6: 5}, (5, 3)))
    player.drag(24, 19)
    player.expect_checkers(24, "2 white")
    player.click(8, 5, 13, 8)
    player.expect_checkers(BAR, "1 black")
    player.push("Undo")
    player.expect_checkers(13, "5 white")
    player.push("Undo")
    player.expect_checkers(5, "1 black")
    player.expect_checkers(BAR, "empty")
    assert player.state["version"] == 0


@pytest.mark.parametrize("answer", ["Take", "Pass"])
def test_the_bot_doubles_and_is_answered(player, answer):
    player.sit_down(position=xgid({6: 1, 5: 1, 4: 1, 3: 2}, {3: 2, 2: 2, 1: 1}, on_roll=0))
    expect(player.status).to_contain_text("doubles to 2")
    expect(player.page.locator(".cube.offered")).to_have_text("2")
    player.page.keyboard.press("Space")  # answers nothing
    player.press(answer)
    state = player.state
    if answer == "Take":
        assert (state["position"]["cube"], state["position"]["cube_owner"]) == (2, 1)
        expect(player.page.locator(".seat").last).to_contain_text("owns the cube at 2")
    else:
        expect(player.status).to_contain_text("wins 1 point on a pass")
        assert state["score"] == [1, 0]


def test_the_bot_answers_a_double_and_the_crawford_game_follows(player):
    player.sit_down((1, 3), position=xgid({1: 4}, {6: 5, 5: 5}, length=3, score=(0, 1)))
    player.press("Double")
    expect(player.status).to_have_text("You win 1 point on a pass.")
    player.press("Next game")
    expect(player.page.locator(".stakes")).to_have_text("Match to 3Crawford")
    expect(player.page.locator(".cube")).to_have_count(0)


def test_the_tutor_stops_a_blunder_says_why_and_offers_another_try(player):
    page = player.page
    player.sit_down(position=OPENING_31)
    page.get_by_label("Tutor").select_option(label="Stop bad decisions")
    player.click(6, 3, 8, 7)
    player.push("Confirm")
    expect(player.status).to_contain_text("The tutor stops you: that costs 0.")
    expect(page.locator(".reasons")).to_contain_text("The best play makes the 5-point.")
    expect(page.locator(".reasons")).to_contain_text("Your play leaves 24 shots in 36; the best play leaves none.")
    assert player.plays == []
    player.push("Show the best")
    expect(page.locator(".arrow.best")).to_have_count(2)
    player.push("Save as a drill")
    expect(page.locator(".toast")).to_have_text("Saved as a drill.")
    player.push("Try again")
    player.click(8, 5, 6, 5)
    player.press("Confirm")
    assert player.plays == ["8/5 6/5"]

    player.visit("drills")
    expect(player.status).to_have_text("How do you play 3-1?")
    player.click(5)
    player.push("Confirm")
    expect(player.status).to_have_text("Right.")
    player.push("Next")
    expect(page.get_by_text("Nothing is due")).to_be_visible()


def test_the_tutor_stops_a_bad_take_and_can_be_overruled(new_player):
    player = new_player({"tutor": 0.06})
    player.sit_down(position=A_CLEAR_PASS)
    player.push("Take")
    expect(player.page.locator(".reasons")).to_contain_text("A pass loses 1 point for certain")
    player.press("Go ahead with Take")
    assert player.plays == ["Takes"]


def test_a_hint_is_drawn_as_arrows_and_can_be_made(player):
    player.sit_down(position=OPENING_31)
    player.push("Hint")
    expect(player.page.locator(".options .chosen")).to_contain_text("8/5 6/5")
    expect(player.page.locator(".arrow.best")).to_have_count(2)
    player.page.locator(".options tbody tr").nth(1).click()
    expect(player.page.locator(".arrow.other")).to_have_count(2)
    player.push("8/5 6/5")
    player.push("Make this play")
    player.expect_checkers(5, "2 white")


def test_a_reload_in_mid_turn_keeps_the_dice_and_the_steps(player):
    player.sit_down((1, 3))
    player.press("Start")
    player.click(8, 5)
    player.page.reload()
    player.expect_checkers(5, "1 white")
    expect(player.status).to_have_text("You have 3-1 to play.")
    player.click(6, 5)
    player.press("Confirm")
    assert player.plays == ["8/5 6/5"]


def test_a_second_tab_follows_and_a_stale_one_is_put_right(new_player, site):
    player, elsewhere = new_player(), new_player(refusals=[409])
    player.sit_down(position=OPENING_31)
    tab = Player(player.page.context.new_page(), site)
    for other in (tab, elsewhere):
        other.visit(f"match/{player.match}")
        other.click(24, 20)
    player.click(5)
    player.press("Confirm")
    tab.expect_checkers(5, "2 white")
    elsewhere.press("Confirm")
    expect(elsewhere.page.locator(".toast")).to_contain_text("stale or repeated")
    elsewhere.expect_checkers(5, "2 white")
    assert player.plays == ["8/5 6/5"]


def test_playing_by_keyboard_alone(new_player):
    player = new_player(refusals=[422])
    keys, page = player.page.keyboard, player.page
    player.sit_down((1, 3), (2, 1), (6, 5), cube=False)
    with player.replied():
        keys.press("Space")
    for key in ("ArrowRight", "Enter", "ArrowLeft", "Enter"):  # 24/23
        keys.press(key)
    player.expect_checkers(23, "1 white")
    expect(page.locator("#announcements")).to_contain_text("Moved point 24 to point 23.")
    keys.press("u")
    player.expect_checkers(24, "2 white")
    keys.press("m")
    keys.type("8/2\n")
    expect(page.locator("dialog .problem")).not_to_be_empty()
    page.fill("dialog input", "8/5 6/5")
    keys.press("Enter")
    player.expect_checkers(5, "2 white")
    with player.replied():
        keys.press("Space")
    assert player.plays == ["8/5 6/5"]
    expect(page.locator("#announcements")).to_contain_text("rolled 2 and 1")


def test_the_bots_play_is_animated_and_stays_marked(new_player):
    player = new_player({"pace": 0.5})
    player.sit_down((3, 1), cube=False)
    player.page.evaluate(
        """() => {
            const animate = Element.prototype.animate;
            window.animated = [];
            Element.prototype.animate = function (...options) {
                animated.push(this.closest(".die") ? "die" : this.getAttribute("class"));
                return animate.apply(this, options);
            };
        }"""
    )
    player.press("Start")
    assert player.page.evaluate("animated") == ["die", "die", "checker black", "checker black"]
    expect(player.page.locator(".die.old")).to_have_count(2)
    expect(player.page.locator(".arrived")).to_have_count(2)
    player.expect_checkers(20, "2 black")


@chromium_only
def test_tapping_on_a_phone_with_the_board_turned(new_player):
    player = new_player(**PHONE)
    player.sit_down(position=OPENING_31)
    board = player.page.locator(".board").bounding_box()
    assert board["width"] == player.page.evaluate("document.documentElement.scrollWidth") == 360
    assert board["y"] + board["height"] < 700
    assert player.place(1).bounding_box()["x"] > 300
    player.button("Settings").tap()
    player.page.get_by_text("Left", exact=True).tap()
    player.button("Close").tap()
    assert player.place(1).bounding_box()["x"] < 30
    for place in (8, 5, 6, 5):
        player.place(place).tap()
    with player.replied():
        player.button("Confirm").tap()
    assert player.plays == ["8/5 6/5"]


def test_resigning_and_ending_a_session(player):
    player.sit_down(position=xgid({6: 5, 5: 5}, {1: 2}, (2, 1)))
    player.push("Resign")
    player.press("Single game, 1 point")
    expect(player.status).to_contain_text("wins 1 point by resignation")
    player.push("End session")
    player.press("End now")
    expect(player.page.locator(".part.dice")).to_contain_text("✓")
