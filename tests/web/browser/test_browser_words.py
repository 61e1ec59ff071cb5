"""The page says the right thing, about the right player, in a real browser."""

import re

from playwright.sync_api import expect
from web_helpers import A_CLEAR_PASS, A_CLEAR_RACCOON, OPENING_31, SHORT_MATCH, START, TWO_GAMES, chromium_only, xgid

from bgai.web.reviews import Reviews


def files(**texts):
    return [{"name": f"{name}.mat", "mimeType": "text/plain", "buffer": text.encode()} for name, text in texts.items()]


def test_a_take_is_advised_from_the_takers_side(player):
    player.sit_down(position=xgid({1: 2}, {2: 2}, on_roll=0, doubled=True))  # 10 rolls of 36 miss
    player.push("Hint")
    expect(player.page.locator(".verdict")).to_have_text("Take")
    expect(player.page.locator(".options tr")).to_have_text(
        ["For youEquityDifference", "Take−0.889", "Pass−1.000−0.111"]
    )
    player.sit_down(position=A_CLEAR_PASS.replace(":0:10", ":1:10"))
    expect(player.page.locator(".stakes")).to_have_text("Match to 1")


def test_the_tutor_names_a_beaver_a_backgammon_and_the_play_that_goes_ahead(new_player):
    player = new_player({"tutor": 0.06})
    page = player.page
    player.sit_down(position=xgid(START, START, beavers=True))
    player.push("Double")
    expect(player.status).to_contain_text("that costs")
    cost = re.search(r"\d\.\d+", player.status.inner_text())[0]
    expect(page.locator(".reasons")).to_contain_text(f"would beaver and own the cube, which leaves you {cost} worse")
    player.push("Show the best")
    expect(page.locator(".options")).to_contain_text("Double, beaver")

    player.sit_down(position="XGID=--B-BC---C------BA-AA---c-:0:0:1:51:0:0:0:0:0")
    player.click(19, 14, 5, 4)
    player.push("Confirm")
    expect(page.locator(".reasons")).to_contain_text(
        "Compared with your play, the best play loses a backgammon 0.0% against 16.7%."
    )
    player.push("Show the best")
    expect(page.locator(".arrow.mistake")).to_have_count(2)
    expect(player.button("Go ahead with 19/14 5/4")).to_be_visible()
    player.push("Play 20/15 19/18 instead")
    player.press("Confirm")
    assert player.plays == ["20/15 19/18"]


def test_hint_tutor_and_drills_know_what_to_do_after_a_beaver(new_player):
    player = new_player({"tutor": 0.06})
    page = player.page
    player.sit_down(position=A_CLEAR_RACCOON)
    player.push("Hint")
    expect(page.locator(".verdict")).to_have_text("Raccoon")
    expect(page.locator(".options tbody tr")).to_have_text(["Roll+0.444−0.444", "Raccoon+0.889", "Pass−0.500−1.389"])
    player.push("Roll")
    expect(player.status).to_have_text("The tutor stops you: that costs 0.444.")
    player.push("Save as a drill")
    expect(page.locator(".toast")).to_have_text("Saved as a drill.")
    player.push("Try again")
    player.press("Raccoon")
    assert player.plays == ["Raccoons to 8"]
    player.visit("drills")
    expect(player.status).to_have_text("You are beavered to 4.")
    page.keyboard.press("r")
    expect(player.status).to_have_text("Right.")

    player.sit_down(position=xgid({4: 2}, {1: 2}, beavers=True, beavered=True, cube=4, cube_owner=0))  # 11 rolls win
    player.push("Raccoon")
    expect(player.status).to_have_text("The tutor stops you: that costs 0.389.")


def test_a_resignation_on_offer_leaves_each_player_his_own_chances_and_one_pip_is_one(player):
    page = player.page
    player.visit("analyse/27YBAKBtGwAAAA:cEEAAAAAAAAE")
    expect(page.get_by_label("Position", exact=True)).to_contain_text("White offers to resign a gammon.")
    expect(player.status).to_have_text("White on roll.")
    expect(page.locator(".options th").first).to_have_text("For White")
    expect(page.get_by_text("As White sees it")).to_be_visible()

    player.visit(f"analyse/{xgid({1: 1}, {1: 1})}")
    expect(page.locator(".seat").last).to_contain_text("1 pip14 off")
    expect(page.locator(".reasons")).to_contain_text("level at 1 pip,")


def test_a_review_says_whose_chances_and_follows_one_player(player, site):
    page = player.page
    player.visit(f"review/{site.upload(TWO_GAMES)['id']}")
    decision = page.get_by_label("Decision", exact=True)
    expect(decision).to_contain_text(re.compile(r"Ann wins \d+\.\d% of games"))
    expect(decision).to_contain_text("Ann's chance to win the match afterwards")
    page.get_by_label("Whose mistakes").select_option(label="Ann")
    page.reload()
    expect(page.locator(".seat .name")).to_have_text(["Bob", "Ann"])
    expect(player.status).to_have_text("Ann 3-1: 8/5 6/5")
    for status in ("Ann 6-1: 8/2 5/4", "Ann: Double", "Ann 4-2: 24/22 6/2"):
        page.keyboard.press("n")
        expect(player.status).to_have_text(status)
    page.get_by_label("Whose mistakes").select_option(label="Both")
    player.push("Previous mistake")
    expect(player.status).to_have_text("Bob: Pass")


def test_the_history_counts_each_match_and_player_once_by_the_date_of_play(new_player, site, monkeypatch):
    earlier = TWO_GAMES.replace("2024.05.11", "2019.01.02").replace("Ann", "ANN").replace("31: 6/2", "31: 8/5 6/5")
    for text in (TWO_GAMES, TWO_GAMES.replace("8/5 6/5", "6/5  8/5").replace("\n", "\r\n"), earlier):
        site.upload(text)
    site.post("matches/1/games/1/review")
    player = new_player(refusals=[404])
    page = player.page
    with monkeypatch.context() as patch:
        patch.setattr(Reviews, "_judge", lambda *_: site.store.match(404))  # so that the first stays half reviewed
        player.visit("history")
        expect(page.locator(".matches tbody tr")).to_have_count(2)
        expect(page.locator(".matches tbody tr").first).to_contain_text("so far: 1 of 2 games")
        expect(page.locator(".chart")).to_have_count(0)
    page.reload()
    expect(page.locator(".chart .dot")).to_have_text([re.compile("2019"), re.compile("2024")])
    expect(page.locator(".chart .date")).to_have_text(["Jan 2, 2019", "May 11, 2024"])
    expect(page.locator(".matches td:first-child small")).to_contain_text(["2024", "2019"])
    expect(page.get_by_label("Player").locator("option")).to_have_count(2)
    for name, other in (("Ann", "Bob"), ("Bob", "Ann")):
        player.visit("weaknesses")
        page.get_by_label(re.compile(f"^{name} ", re.I)).check()
        page.get_by_label(re.compile(f"^{other} ", re.I)).uncheck()
        player.visit("history")
        expect(page.get_by_label("Player")).to_have_value(name.lower())


def test_each_file_that_is_not_read_whole_is_named(new_player):
    player = new_player(refusals=[422])
    page = player.page
    player.visit("history")
    page.set_input_files("[type=file] >> nth=0", files(**{"<b>": "Meeting at 10:30:00"}))
    expect(page.locator(".toast.error")).to_contain_text("<b>.mat: line 1")
    damaged = SHORT_MATCH.replace("13/9 13/10", "13/9 14/11")
    page.set_input_files("[type=file] >> nth=0", files(good=TWO_GAMES, cut=damaged, note=OPENING_31))
    expect(page.get_by_label("1 of 3 files read whole")).to_contain_text("cut.mat: damaged, and read up to line 6")
    expect(page.locator(".outcomes .problem")).to_have_count(2)
    expect(page.locator(".matches tbody tr")).to_have_count(2)
    page.get_by_role("link", name="cut.mat").click()  # the damage is in game 1
    expect(page.locator(".sheet")).to_contain_text("13/7 8/7")  # first, as History has problems too
    expect(page.locator(".card .problem")).to_contain_text("Line 6")


def test_a_copy_that_was_cut_short_gives_way_to_the_whole_match(player):
    page = player.page
    player.visit("history")
    cut = SHORT_MATCH[: SHORT_MATCH.index("  3)")]
    page.set_input_files("[type=file] >> nth=0", files(cut=cut, whole=SHORT_MATCH, again=cut))
    expect(page.get_by_label("3 of 3 files read whole")).to_contain_text("again.mat: this match was here already")
    rows = page.locator(".matches tbody tr")
    expect(rows).to_have_count(2)
    expect(rows.filter(has_text="counted once")).to_contain_text("0–0")


@chromium_only
def test_a_dropped_folder_is_read(player, tmp_path):
    (folder := tmp_path / "season" / "spring").mkdir(parents=True)
    for path, text in ((folder / "a.MAT", TWO_GAMES), (folder.parent / "b.txt", SHORT_MATCH), (folder / "c.jpg", "?")):
        path.write_text(text, encoding="utf-8")
    player.visit("history")
    expect(player.page.get_by_text("No matches yet.")).to_be_visible()
    screen = player.page.context.new_cdp_session(player.page)
    data = {"items": [], "files": [str(folder.parent)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        screen.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})
    expect(player.page.get_by_label("2 of 2 files read whole")).to_be_visible()
    expect(player.page.locator(".matches tbody tr")).to_have_count(2)


def test_the_home_page_offers_nackgammon_keeps_the_rules_and_lists_the_match_last_played_first(player, site):
    older = site.start(position=OPENING_31, level="beginner")
    site.start(position=OPENING_31, level="expert")
    site.step(older)
    player.visit("")
    expect(player.page.locator(".resume bdi")).to_have_text(["bgai (Beginner)", "bgai (Expert)"])
    player.page.select_option("[name=points]", "0")
    for rule in ("Nackgammon", "Jacoby rule", "Beavers"):
        player.page.get_by_label(rule).check()
    for points, stakes in (("3", "Match to 3"), ("0", "Money game · Jacoby · beavers")):
        player.page.select_option("[name=points]", points)
        player.push("Start the match")
        player.expect_checkers(23, "2 white")
        expect(player.page.locator(".stakes")).to_have_text(stakes)
        player.visit("")
