"""Every page fits small screens, in a real browser."""

import shutil

from playwright.sync_api import expect
from web_helpers import A_CLEAR_RACCOON, OPENING_31, START, TWO_GAMES, xgid

from bgai.net import random_net
from bgai.net.files.checkpoint import checkpoint_bytes

SCREENS = [(320, 568), (390, 664), (568, 320), (700, 600), (844, 390), (768, 1024), (960, 600), (1366, 660)]
# What sticks out of the page or of a panel, sideways.
OVERFLOW = """() => [document.documentElement, ...document.querySelectorAll("aside, .card, header")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.ariaLabel ?? each.tagName)"""
# The buttons that stick out of the board, or cover another one.
STRAY_BUTTONS = """() => {
    const board = document.querySelector(".board").getBoundingClientRect();
    const buttons = [...document.querySelectorAll(".controls > *")];
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return buttons.filter((button) => {
        const box = button.getBoundingClientRect();
        const covers = buttons.some((other) => other !== button && meet(box, other.getBoundingClientRect()));
        return covers || box.left < board.left || box.right > board.right;
    }).map((button) => button.textContent);
}"""


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.wait_for_function(f"innerWidth === {width} && new Promise(requestAnimationFrame)")


def bottom(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"]


def test_nothing_scrolls_sideways_and_the_board_and_the_advice_are_in_view(player, site, runs_folder, request):
    run, net = runs_folder / ("a-run-with-a-long-name-" * 9), random_net()
    run.mkdir()
    request.addfinalizer(lambda: shutil.rmtree(run))
    (run / "latest.safetensors").write_bytes(checkpoint_bytes(net.architecture, net.weights, {"games": 7}))
    site.upload(TWO_GAMES.replace("Ann", "Wolfeschlegelsteinhausenbergerdorff").replace("Bob", "Ann"))
    site.post("matches", position=OPENING_31, checkpoint=f"{run.name}/latest")
    site.post("drills", position=OPENING_31, made="6/2", error=0.3)
    page = player.page
    pages = {
        "": "[name=checkpoint]",
        "match/2": ".sheet",
        "review/1/1/3": ".totals",
        "analyse": ".options",
        "drills": ".source",
        "drills/all": ".saved",
        "history": ".chart",
        "weaknesses": ".topics",
    }
    for address, last in pages.items():
        player.visit(address)
        expect(page.locator(last).first).to_be_attached()
        if not address:
            page.select_option(last, index=1)
        for width, height in SCREENS:
            resize(page, width, height)
            assert page.evaluate(OVERFLOW) == [], (address, width)
            if page.locator(".board").count():
                assert bottom(page.locator(".board")) <= height, (address, width)
            if address.startswith("review"):
                assert bottom(page.locator(".options tbody tr").first) <= height, width


def test_the_buttons_stay_on_the_felt_and_the_tutors_in_view(new_player):
    player = new_player({"tutor": 0.06})
    page = player.page

    def expect_buttons_on_the_felt():
        for screen in reversed(SCREENS):
            resize(page, *screen)
            assert page.evaluate(STRAY_BUTTONS) == [], screen

    for position in (A_CLEAR_RACCOON, xgid(START, START, on_roll=0, doubled=True, beavers=True)):
        player.sit_down(position=position)
        expect_buttons_on_the_felt()
    player.sit_down(position=OPENING_31)
    player.click(6, 3, 8, 7)
    assert page.viewport_size["width"] == 320
    player.push("Confirm")
    expect(page.locator(".judgement")).to_be_in_viewport()
    expect(player.button("Try again")).to_be_in_viewport(ratio=1)
    expect_buttons_on_the_felt()
