"""No action that the player did not mean, and no work lost, in a real browser."""

import threading

import pytest
from playwright.sync_api import expect
from web_helpers import A_CLEAR_PASS, BAR, OPENING_31, PHONE, START, Player, chromium_only, xgid

from bgai.web.play import playing

ON_THE_BAR = xgid({BAR: 1, 13: 5, 6: 5}, {6: 5, 13: 5})


def felt(player):
    """A spot between the points that no button, die or cube is near."""
    (x, top), (_, bottom) = player.centre(player.place(24)), player.centre(player.place(1))
    return x + 10, (top + bottom) / 2


def test_only_the_left_button_rolls_doubles_and_confirms(player):
    mouse = player.page.mouse
    player.sit_down((3, 1), position=xgid(START, START))
    for spot in (player.centre(player.page.locator(".cube")), felt(player)):
        for button in ("right", "middle"):
            mouse.click(*spot, button=button)
    box = player.button("Double").bounding_box()
    mouse.click(box["x"] - 6, box["y"] + box["height"] / 2)  # a near miss
    player.expect_no_action(0)
    with player.replied():
        mouse.click(*felt(player))
    player.click(5)
    mouse.click(*felt(player), button="right")
    player.expect_checkers(5, "empty")  # it undoes, as anywhere on the board
    player.expect_no_action(1)


def test_a_double_click_does_not_press_what_appears_next(new_player):
    player = new_player({"tutor": 0.06})
    player.sit_down(position=OPENING_31)
    player.click(6, 3, 8, 7)
    spot = player.centre(player.button("Confirm"))
    player.click_once(spot)
    expect(player.status).to_contain_text("The tutor stops you")
    assert player.page.evaluate("([x, y]) => document.elementFromPoint(x, y).closest('button').textContent", spot) == (
        "Go ahead with 8/7 6/3"
    )
    player.click_again(spot)
    player.expect_no_action(0)

    player.push("Try again")
    player.click(5)
    with player.replied():
        player.click_once(felt(player))
    version = player.state["version"]
    player.click_again(felt(player))  # would roll
    player.expect_no_action(version)


def test_a_double_click_forgets_one_drill_and_answers_none(player, site):
    for position in (xgid({2: 2}, {1: 2}), xgid({2: 3}, {1: 4}), xgid({2: 4}, {1: 4}), xgid({3: 4}, {1: 4})):
        site.post("drills", position=position, made="No double", error=1)
    player.visit("drills")
    spot = player.centre(player.button("Forget this drill"))
    player.click_once(spot)
    expect(player.page.get_by_text("3 due of 3")).to_be_visible()
    player.click_again(spot)
    player.push("Double")
    spot = player.centre(player.button("Next"))
    player.click_once(spot)
    expect(player.page.get_by_text("2 due of 3")).to_be_visible()
    player.click_again(spot)
    player.page.evaluate("fetch('/api/drills').then((answer) => answer.text())")
    assert sorted(drill["version"] for drill in site.get("drills")["drills"]) == [0, 0, 1]


def test_space_twice_does_not_skip_a_result_or_roll(player):
    keys = player.page.keyboard
    player.sit_down((1, 3), (2, 1), (6, 5), position=xgid({1: 2}, {1: 2}, (2, 1)))
    player.set_clock(0)
    player.click(1, 0, 1, 0)
    with player.replied():
        keys.press("Space")
    for seconds in (0.2, 0.9):  # a bounce, and then a press by habit
        player.set_clock(seconds)
        keys.press("Space")
        player.expect_no_action(1)
    expect(player.status).to_have_text("You win 1 point.")
    player.set_clock(3)
    with player.replied():
        keys.press("Space")
    player.click(5)
    player.set_clock(5)
    with player.replied():
        keys.press("Space")
    version = player.state["version"]
    keys.press("Space")  # would give up the chance to double
    player.expect_no_action(version)


@chromium_only
def test_a_swipe_or_a_near_miss_on_a_phone_does_nothing(new_player):
    player = new_player(**PHONE)
    page, screen = player.page, player.page.context.new_cdp_session(player.page)

    def swipe(x, y, distance):
        for kind, points in (("Start", [x]), ("Move", [x + distance / 2]), ("Move", [x + distance]), ("End", [])):
            touches = [{"x": each, "y": y} for each in points]
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
            page.wait_for_timeout(100)  # a fling would swallow the next tap

    player.sit_down(position=ON_THE_BAR)
    cube = page.locator(".cube").bounding_box()
    x, y = player.centre(page.locator(".cube"))
    player.set_clock(0)
    page.touchscreen.tap(x, cube["y"] - 2)  # between the checker and the cube
    swipe(40, y, 60)
    page.touchscreen.tap(40, y)
    player.expect_no_action(0)
    player.set_clock(5)
    page.touchscreen.tap(x, y)
    expect(player.button("Double to 2")).to_be_visible()
    player.expect_no_action(0)

    player.sit_down(position=OPENING_31)
    swipe(*player.centre(player.place(5)), 14)
    swipe(*player.centre(player.place(5)), -60)
    player.expect_checkers(5, "empty")
    player.place(5).tap()
    player.set_clock(10)
    die = player.centre(page.locator(".die").first)
    swipe(*die, 60)
    player.expect_no_action(0)
    with player.replied():
        page.touchscreen.tap(*die)
    player.set_clock(10.3)
    version = player.state["version"]
    player.button("Double").tap()  # it has come up under the finger
    player.expect_no_action(version)


def test_a_shortcut_is_not_taken_by_the_menu_that_has_the_focus(new_player):
    player = new_player({"tutor": 0.12})
    player.sit_down(position=xgid({1: 2}, {6: 2}, on_roll=0, doubled=True))
    menu = player.page.get_by_label("Tutor")
    menu.focus()
    with player.replied():
        player.page.keyboard.press("t")
    assert player.plays == ["Takes"]
    expect(menu).to_have_value("0.12")


def test_a_hint_and_a_declined_resignation_keep_the_checkers_that_were_moved(player):
    player.sit_down(position=OPENING_31)
    player.click(24, 21)
    player.push("Hint")
    expect(player.page.locator(".options")).to_be_visible()
    player.expect_checkers(21, "1 white")
    player.push("8/5 6/5")
    expect(player.page.locator(".arrow.best")).to_have_count(2)
    player.expect_checkers(24, "2 white")
    player.push("Back to my play")
    player.expect_checkers(21, "1 white")

    player.sit_down(position=xgid({14: 2, 13: 13}, {1: 2}, (3, 1)))  # a certain gammon
    player.click(13, 10)
    player.push("Resign")
    player.press("Single game, 1 point")
    expect(player.page.locator(".toast")).to_contain_text("declines")
    player.expect_checkers(10, "1 white")


@pytest.mark.parametrize(
    ("tool", "choice", "status"),
    [("Resign", "Backgammon, 3 points", "by resignation"), ("End session", "End now", "This match has ended.")],
)
def test_resigning_or_ending_during_the_bots_turn(player, monkeypatch, tool, choice, status):
    release, reply = threading.Event(), playing._reply
    monkeypatch.setattr(playing, "_reply", lambda *arguments: release.wait(120) and reply(*arguments))
    player.sit_down(position=OPENING_31)
    player.click(5)
    player.push("Confirm")
    expect(player.status).to_contain_text("is thinking")
    player.push(tool)
    player.push(choice)
    release.set()
    expect(player.status).to_contain_text(status)


def test_two_tabs_keep_each_others_settings(player, site):
    player.sit_down(position=A_CLEAR_PASS)
    tab = Player(player.page.context.new_page(), site)
    tab.visit("match/1")
    tab.page.get_by_label("Tutor").select_option("0.06")
    expect(player.page.get_by_label("Tutor")).to_have_value("0.06")
    player.push("Settings")
    player.page.get_by_text("Black", exact=True).click()
    expect(tab.page.locator(".seat").last.locator(".token.black")).to_be_visible()
    tab.page.reload()
    expect(tab.page.get_by_label("Tutor")).to_have_value("0.06")


def test_a_drill_keeps_its_schedule_when_saved_again_or_practised_early(new_player, site):
    player = new_player({"tutor": 0.06})
    for number, position in enumerate((A_CLEAR_PASS, xgid({2: 2}, {1: 2})), 1):
        site.post("drills", position=position, made=("Take", "No double")[number - 1], error=1)
        site.post(f"drills/{number}/answer", version=0, made=("Pass", "Double")[number - 1])

    def schedule():
        return [(drill["streak"], drill["due"]) for drill in site.get("drills")["drills"]]

    before = schedule()
    player.sit_down(position=A_CLEAR_PASS)
    player.push("Take")
    player.push("Save as a drill")
    expect(player.page.locator(".toast")).to_contain_text("keeps its progress")
    player.visit("drills")
    for name in ("Practise anyway", "Pass", "Next", "Double", "Next"):
        player.push(name)
    expect(player.page.get_by_text("Nothing is due")).to_be_visible()
    assert schedule() == before
