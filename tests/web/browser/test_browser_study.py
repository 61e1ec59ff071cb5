"""Analysing, reviewing and drilling on the page, in a real browser."""

import threading

from playwright.sync_api import expect
from web_helpers import A_CLEAR_PASS, LAST_ROLL, SHORT_MATCH, START, TWO_GAMES, xgid

from bgai.game import Situation
from bgai.web.reviews import Reviews

MARKUP = "<script>alert(1)</script>"


def drop_file(page, name, text):
    files = page.evaluate_handle(
        "([name, text]) => { const data = new DataTransfer(); data.items.add(new File([text], name)); return data; }",
        [name, text],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": files})


def test_a_pasted_id_is_analysed_linked_and_copied(new_player):
    player = new_player(refusals=[422])
    page, gnubg_id = player.page, "4HPwATDgc/ABMA:cImlAAAAAAAE"
    player.visit("analyse/nonsense")
    expect(page.locator(".problem")).to_contain_text("nonsense")
    page.get_by_label("GNUbg ID or XGID").fill(f" {gnubg_id} ")
    player.push("Show")
    expect(page).to_have_url(f"{player.site.address}#/analyse/{Situation.from_id(gnubg_id).xgid}")
    page.reload()
    expect(page.locator(".options .chosen")).to_contain_text("8/5 6/5")
    expect(page.locator(".stakes")).to_have_text("Match to 5")
    assert player.copied("GNUbg ID") == gnubg_id
    player.visit(f"analyse/{gnubg_id.split(':')[0]}")  # a Position ID, with its slash
    expect(page.locator(".verdict")).to_have_text("No double, take")
    expect(page.locator(".source")).to_have_count(0)
    for dice in ("00", "21"):
        player.visit(f"analyse/XGID=--A---B-------------c-----:0:0:1:{dice}:0:0:0:0:10")
        expect(page.locator(".options.plays")).to_have_count(int(dice != "00"))
        expect(page.locator(".source")).to_have_text("From the bearoff tables, not the net.")


def test_setting_up_by_hand_and_playing_on(new_player):
    player = new_player(refusals=[422])
    page = player.page
    player.visit("analyse")
    expect(page.locator(".options")).to_be_visible()
    player.push("Set up by hand")
    player.push("Clear")
    expect(page.locator(".problem")).to_have_text("each side needs a checker on the board")
    box = player.place(2).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] * 0.64)  # the height of a second checker
    page.locator(".chips").get_by_text("Black").click()
    player.place(19).press("3")
    page.locator("[name=dice]").select_option("")
    expect(page).to_have_url(f"{player.site.address}#/analyse/{xgid({2: 2}, {6: 3})}")
    expect(page.locator(".verdict")).to_have_text("Double, pass")
    page.get_by_role("link", name="Play on from here").click()
    player.push("Start the match")
    expect(player.status).to_have_text("Roll or double.")


def test_a_dropped_file_is_stepped_through_and_drilled(player):
    page = player.page
    player.visit("")
    drop_file(page, "match.txt", SHORT_MATCH)
    expect(page.locator(".seat .name")).to_have_text([MARKUP, "[bold]Zoë"])
    expect(player.status).to_have_text(f"{MARKUP} 3-1: 8/5 6/5")
    page.keyboard.press("n")
    expect(player.status).to_have_text("[bold]Zoë 4-2: 6/4 6/2")
    expect(page.locator(".reasons")).to_contain_text("The best play makes the 4-point.")
    expect(page.locator(".arrow.mistake")).to_have_count(2)
    page.reload()
    expect(player.status).to_have_text("[bold]Zoë 4-2: 6/4 6/2")
    page.keyboard.press("ArrowLeft")  # passes over the routine decision not to double
    expect(player.status).to_have_text(f"{MARKUP} 3-1: 8/5 6/5")
    page.locator(".mistakes a", has_text="42: 6/4 6/2").click()
    player.push("Save as a drill")
    expect(page.locator(".toast")).to_be_visible()
    player.push("Swap sides")
    expect(page.locator(".seat .name")).to_have_text(["[bold]Zoë", MARKUP])

    player.visit("drills")
    player.click(6, 2, 6, 4)
    player.push("Confirm")
    expect(player.status).to_have_text("Better is 8/4 6/4.")
    player.visit("history")
    expect(page.locator(".matches")).to_contain_text(f"[bold]Zoë – {MARKUP}")
    expect(page.locator("main script")).to_have_count(0)
    player.push("Delete")
    player.push("Delete for good")
    expect(page.get_by_text("No matches yet.")).to_be_visible()


def test_the_name_that_my_game_ticks_has_all_its_mistakes_saved_as_drills(player, site, monkeypatch):
    site.upload(TWO_GAMES)
    site.upload(SHORT_MATCH.replace(MARKUP, "Ann".ljust(len(MARKUP))))
    page, release, judge = player.page, threading.Event(), Reviews._judge

    def judge_second_games_late(reviews, number, game):
        assert game == 1 or release.wait(120)
        return judge(reviews, number, game)

    monkeypatch.setattr(Reviews, "_judge", judge_second_games_late)
    player.visit("review/1")
    expect(page.get_by_text("So far: 1 of 2 games are judged.")).to_be_visible()
    player.push("Save mistakes as drills")
    expect(page.locator(".toast")).to_contain_text("once every game is judged")
    player.visit("weaknesses")
    expect(page.get_by_label("Ann (2)")).to_be_checked()
    release.set()
    expect(page.locator(".toast")).to_have_text("Saved 3 new drills.")
    assert {drill["made"] for drill in site.get("drills")["drills"]} == {"8/2 5/4", "Double", "24/22 6/2"}


def test_drills_are_listed_practised_as_a_set_that_back_resumes_and_forgotten_together(player, site):
    for checkers in range(2, 6):
        site.post("drills", position=xgid({2: checkers}, {1: 2}), made="No double", error=checkers / 10)
    page = player.page
    player.visit("drills")
    page.get_by_role("link", name="All drills").click()
    expect(page.locator(".saved small")).to_have_text([f"Cost 0.{tenths}00 · due now" for tenths in (5, 4, 3, 2)])
    for cost in ("0.500", "0.400"):
        page.get_by_label(cost).check()
    player.push("Practise")
    expect(page.get_by_text("2 to practise")).to_contain_text("0.500")
    player.push("No double")
    page.locator("aside").get_by_role("link", name="Analyse").click()
    expect(player.status).to_have_text("White on roll.")
    page.go_back()
    expect(page.get_by_text("1 to practise")).to_contain_text("0.400")

    page.get_by_role("link", name="All drills").click()
    page.get_by_label("All", exact=True).check()
    page.get_by_label("0.300").uncheck()
    player.push("Forget")
    expect(page.get_by_role("dialog")).to_contain_text("Forget 3 drills?")
    player.push("Forget for good")
    expect(page.locator(".saved small")).to_have_text(["Cost 0.300 · due now"])
    assert [drill["error"] for drill in site.get("drills")["drills"]] == [0.3]


def test_a_cube_drill_is_answered_by_key(player, site):
    site.post("drills", position=A_CLEAR_PASS, made="Take", error=1)
    player.visit("drills")
    expect(player.status).to_have_text("You are doubled to 2.")
    player.page.keyboard.press("p")
    expect(player.status).to_have_text("Right.")


def test_a_players_name_stays_text_in_a_match(player, site):
    name = "<img src=x onerror=alert(1)>"
    site.finish(site.start(position=LAST_ROLL, name=name))
    player.sit_down(position=xgid(START, START), name=name)
    for address in (f"match/{player.match}", "match/1", "review/1", "history"):
        player.visit(address)
        expect(player.page.locator(f".page.{address.split('/')[0]}")).to_contain_text(name)
        expect(player.page.locator("main img")).to_have_count(0)


def test_a_page_that_is_being_left_cannot_take_the_address_back(player):
    player.visit("drills")
    expect(player.page).to_have_title("Drills · bgai")
    player.page.evaluate("() => { location.hash = '#/history'; history.replaceState(null, '', '#/drills'); }")
    expect(player.page).to_have_title("History · bgai", timeout=15_000)
    expect(player.page).to_have_url(f"{player.site.address}#/history")
