"""The tools that look deeper, the report on a player's game, and nets in training, in a real browser."""

import re
import shutil
import threading

from playwright.sync_api import expect
from web_helpers import OPENING_31, TWO_GAMES, Player, xgid
from xg_writer import archive, game_header, header, match_records, play_record

from bgai.game import Rules, Situation
from bgai.net import random_net
from bgai.net.files.checkpoint import checkpoint_bytes
from bgai.records import read_match
from bgai.web.http import api

RACE = xgid({6: 3, 5: 3, 4: 2, 9: 1}, {6: 3, 5: 3, 4: 3, 8: 1}, (2, 1))
LAST_ROLL_CUBE = xgid({2: 2}, {1: 2})  # 26 rolls of 36 win
# From now on no request is answered, and each ends only when it is given up.
HOLD_REQUESTS = """() => void (window.fetch = (_, { signal }) =>
    new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason))))"""


def test_a_rollout_shows_its_progress_holds_up_no_match_and_stops(player, site, monkeypatch):
    ended, rolling = threading.Event(), api.rolling

    def endless(bot, wish):
        """The real thing, at its pace, except that no machine is quick enough to finish it."""
        progress = list(rolling(bot, wish.model_copy(update={"games": 72})))
        try:
            yield progress[0]
            while not ended.wait(0.05):
                yield progress[-1]
        finally:
            ended.set()

    monkeypatch.setattr(api, "rolling", endless)
    page = player.page
    player.visit(f"analyse/{RACE}")
    expect(page.locator(".options")).to_be_visible()
    player.push("Roll out")
    expect(page.get_by_text("Rolled out: 72 of up to 72 games")).to_be_visible()
    expect(page.locator(".options .error").first).to_contain_text("±")

    tab = Player(page.context.new_page(), site)
    tab.sit_down(position=OPENING_31)
    tab.click(5)
    tab.press("Confirm")
    assert not ended.is_set()
    page.bring_to_front()
    player.push("Stop")
    expect(page.get_by_text("Stopped. Rolled out: 72")).to_be_visible()
    assert ended.wait(60)


def test_work_that_is_stopped_before_any_result_does_not_claim_the_table_on_show(player):
    page, level = player.page, player.page.get_by_label("Level")
    player.visit(f"analyse/{RACE}")
    level.select_option("instant")
    expect(page.get_by_text("At 0-ply.")).to_be_visible()
    page.evaluate(HOLD_REQUESTS)
    for start in (lambda: player.push("Roll out"), lambda: level.select_option("deep")):
        start()
        player.push("Stop")
        words = "Stopped before its first result. Below is the earlier analysis. At 0-ply."
        expect(page.get_by_text(words)).to_be_visible()
        expect(level).to_have_value("instant")


def test_the_grid_the_map_and_the_take_point(player):
    page = player.page
    player.visit(f"analyse/{LAST_ROLL_CUBE}")
    expect(page.get_by_label("Analysis")).to_contain_text("Take point for Black: 25.0%")
    player.push("Temperature map")
    cells = page.get_by_label("Temperature map").locator(".cell")
    expect(cells).to_have_count(36)
    assert sorted(cells.all_inner_texts()) == ["+1.00"] * 26 + ["−1.00"] * 10
    player.push("By score")
    rows = page.get_by_label("By score").locator("tbody tr")
    expect(rows.nth(0).locator(".cell")).to_have_text(["–"] * 6)  # nobody doubles in the Crawford game
    rows.nth(2).locator("td").nth(4).get_by_role("link").click()  # White needs 2, and Black 4
    expect(page.locator(".score")).to_have_text(["score 3", "score 5"])


def test_a_review_has_xgs_verdict_and_judges_again_at_another_level(player, site):
    page, match = player.page, read_match(TWO_GAMES.encode()).match
    now, slip = [pair for pair in match.games[0].walk() if pair[1].play][1]
    best = now.position.parse_play("8/4 6/4", now.dice)
    plain, judged = play_record(now, slip.play.after), play_record(now, slip.play.after, best=best, error=-0.321)
    first, sound = next(pair for pair in match.games[0].walk() if pair[1].play)
    disputed = play_record(first, sound.play.after, best=first.position.parse_play("13/9", (3, 1)), error=-0.07)
    verdicts = {plain: judged, play_record(first, sound.play.after): disputed}
    xg = archive(b"".join(verdicts.get(record, record) for record in match_records(match)))
    site.upload(TWO_GAMES)
    player.visit("")
    page.set_input_files("[type=file] >> nth=0", {"name": "twin.xg", "mimeType": "text/plain", "buffer": xg})
    expect(player.status).to_have_text("Ann 3-1: 8/5 6/5")
    assert len(site.get("matches")["matches"]) == 1
    page.keyboard.press("n")
    expect(page.locator(".xg")).to_contain_text("costs 0.321. Better: 8/4 6/4")
    page.get_by_label("Level").select_option("instant")
    expect(page.get_by_text("At 0-ply.")).to_be_visible()
    expect(page.locator(".judgement")).to_contain_text("6/4 6/2 costs")
    expect(page.locator(".options .made")).to_contain_text("6/4 6/2")
    page.keyboard.press("p")  # to a play that is a mistake for XG alone
    expect(page.locator(".xg")).to_contain_text("costs 0.070. Better: 13/9")
    expect(page.locator(".sheet [aria-current]")).to_have_text("318/5 6/5 (XG ?)")
    player.push("Swap sides")
    expect(page.get_by_label("Mistakes that only XG finds: Ann").get_by_role("link")).to_contain_text("Best: 13/9")

    now = Situation.from_id(OPENING_31)
    records = header(Rules(), ("", "")), game_header(now), play_record(now, best=now.position.parse_play("8/4", (3, 1)))
    player.visit("")
    xgp = {"name": "one.xgp", "mimeType": "text/plain", "buffer": archive(b"".join(records))}
    page.set_input_files("[type=file] >> nth=0", xgp)
    expect(page.locator(".analyse .xg")).to_contain_text("chooses 8/4")


def test_my_game_leads_from_a_weakness_to_its_positions_and_drills(player, site):
    site.upload(TWO_GAMES)
    site.upload(TWO_GAMES.replace("Bob", "BOB").replace("Ann", "Cy").replace("31: 6/2", "31: 8/5 6/5"))
    page = player.page
    player.visit("weaknesses")
    expect(page.get_by_label(re.compile(r"bob \(2\)", re.I))).to_be_checked()
    expect(page.get_by_label("Overall")).to_contain_text("in 2 matches")
    expect(page.locator("progress")).to_have_count(0)
    players = [entry["players"][1] for entry in site.get("matches")["matches"]]
    pr = 500 * sum(each["error"] for each in players) / sum(each["decisions"] for each in players)
    expect(page.locator(".verdict")).to_contain_text(f"PR {pr:.1f}")
    player.push("Wrong pass")
    mistake = page.get_by_label("The cube").get_by_role("link").first
    mistake.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    mistake.click()
    expect(player.status).to_have_text(re.compile("bob: Pass", re.I))
    page.go_back()
    expect(player.button("Wrong pass")).to_have_attribute("aria-expanded", "true")
    assert page.evaluate("scrollY") == scrolled > 0
    player.push("Drill wrong pass")
    expect(player.status).to_have_text("You are doubled to 2.")


def test_the_list_of_nets_follows_a_run_and_a_match_says_how_to_get_its_net_back(new_player, runs_folder, request):
    player = new_player(refusals=[404])
    run, net = runs_folder / "growing", random_net()
    request.addfinalizer(lambda: shutil.rmtree(run))
    player.visit("")
    expect(player.button("Start the match")).to_be_visible()
    expect(player.page.get_by_label("Net", exact=True)).to_be_hidden()
    strength = {"pr": {"mean": 9.5, "error": 0.5, "low": 8.5, "high": 10.5}}
    info = {"games": 500, "parent": {"games": 1000}, "strength": strength}
    run.mkdir()
    (run / "latest.safetensors").write_bytes(checkpoint_bytes(net.architecture, net.weights, info))
    (run / "checkpoints").mkdir()
    earlier = checkpoint_bytes(net.architecture, net.weights, {"games": 40})
    (run / "checkpoints" / "000000000040-games-20260101-120000.safetensors").write_bytes(earlier)
    player.page.select_option("[name=checkpoint]", label="growing: earlier (40 games)")
    player.page.select_option("[name=checkpoint]", label="growing: latest (1,500 games, PR 9.5)")
    expect(player.page.locator(".strength")).to_contain_text("PR 9.5 (8.5 to 10.5)")
    player.push("Start the match")
    expect(player.button("Start")).to_be_visible()
    (run / "latest.safetensors").unlink()
    player.push("Start")
    expect(player.page.locator(".toast.error")).to_contain_text("restart it with `bgai serve --runs DIR`")
