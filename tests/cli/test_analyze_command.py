import csv
import io
import json
import os
import re
import shutil
from xml.etree import ElementTree

import pytest
from record_examples import CLUB_MATCH, CLUB_RESULTS, CLUB_TEXT, FIXTURES, edited, one_game, random_match, read
from systems import needs_unix
from xg_writer import archive, game_header, header, play_record, xg_file

from bgai.cli import main
from bgai.game import Rules, Situation
from bgai.records import write_mat

HOSTILE = CLUB_TEXT.replace("Zoë Lee", "<script>").replace("Bob", "[bold]").replace("Club night", "<img src=x>\x1b[2J")


@pytest.fixture
def analyze(capsys):
    def run(*arguments, plies=0):
        status = main(["analyze", "--plies", str(plies), *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def games(line):
    return [(game["winner"], game["points"]) for game in json.loads(line)["games"]]


def test_the_summary(analyze):
    status, out, err = analyze(CLUB_MATCH)
    assert (status, err) == (0, "")
    for words in (
        "Zoë Lee 5 – 2 Bob",
        "Cube PR",
        "Luck",
        "Judged at 0-ply by bgai",
        "Game 2, move 3: Zoë Lee to play 43",
    ):
        assert words in out
    assert out.count("BAR") == out.count("XGID=") == out.count("Better: ") > 2
    assert analyze(CLUB_MATCH, "--boards", 2)[1].count("BAR") == 2


def test_a_terminal_that_knows_only_ascii(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr("sys.stdout", terminal)
    assert main(["analyze", "--plies", "0", str(CLUB_MATCH)]) == 0
    assert b"Zo? Lee wins 1 point" in terminal.buffer.getvalue()


def test_the_content_decides_the_format(analyze, tmp_path):
    shutil.copy(FIXTURES / "club-match.sgf", tmp_path / "match.mat")
    shutil.copy(CLUB_MATCH, tmp_path / "match.xg")
    status, out, _ = analyze(tmp_path / "match.mat", tmp_path / "match.xg", "--json")
    first, second = map(json.loads, out.splitlines())
    assert (status, first["games"]) == (0, second["games"])


def test_bad_files_do_not_stop_a_batch(analyze, saved, tmp_path):
    damaged, unfinished = saved("damaged.mat", edited("8/2", "9/3")), saved("open.mat", edited("Wins 4 points", ""))
    with (tmp_path / "huge.mat").open("wb") as huge:
        huge.truncate(10**10)
    bad = [
        tmp_path / "missing.mat",
        saved("notes.txt", "At 10:30:00"),
        tmp_path / "huge.mat",
        saved("binary.xg", "RGMH\x01"),
    ]
    status, out, err = analyze(damaged, *bad, unfinished, CLUB_MATCH, "--json")
    lines = out.splitlines()
    assert status == 1
    assert list(map(games, lines)) == [CLUB_RESULTS[:1], [], [], [], [], [*CLUB_RESULTS[:2], (None, 0)], CLUB_RESULTS]
    assert [json.loads(line).get("error", {}).get("line") for line in lines] == [15, 1, 1, 1, 1, None, None]
    causes = ("once", "damaged.mat, line 15: Zoë Lee", "No such file", "not a match", "over 10 MB", "cut short", "once")
    assert [cause in line for cause, line in zip(causes, err.splitlines(), strict=True)] == [True] * 7


def test_a_warning_is_no_failure(analyze, saved):
    status, out, err = analyze(saved("careless.mat", edited("Wins 1 point", "Wins 9 points")), "--json")
    assert (status, games(out), json.loads(out)["warnings"][0]["line"]) == (0, CLUB_RESULTS, 10)
    assert "warning" in err


def test_several_files_give_totals_for_each_player(analyze, saved):
    one = json.loads(analyze(CLUB_MATCH, "--json")[1])["players"][1]
    _, out, _ = analyze(CLUB_MATCH, saved("other.mat", CLUB_TEXT.replace("Zoë Lee", "Cy").replace("Bob", "BOB")))
    rows = [line.split() for line in out[out.index("Totals of 2") :].splitlines()[3:6]]
    assert rows[0][:4] == ["Bob", "2", str(2 * one["decisions"]), f"{one['pr']:.2f}"]
    assert [row[0] for row in rows[1:]] == ["Cy", "Zoë"]


def test_folders_are_searched_and_a_match_counts_once(analyze, saved, tmp_path):
    (tmp_path / "2024" / "May").mkdir(parents=True)
    (tmp_path / "2024" / "May" / "CLUB.XG").write_bytes(xg_file(read(CLUB_TEXT).match))
    for name, text in (("a.mat", CLUB_TEXT), ("2024/notes.txt", "At 10:30:00"), ("._a.mat", "?"), ("photo.jpg", "?")):
        saved(name, text)
    saved("b.bgf", '{"format":"BGF"}')
    status, out, err = analyze(tmp_path, "--json", "--player", "BOB")
    first, second, last = map(json.loads, out.splitlines())
    assert (status, first["file"].endswith("CLUB.XG"), second["duplicate_of"]) == (0, True, first["file"])
    assert (last["weaknesses"]["matches"], last["weaknesses"]["totals"]["error"]) == (
        1,
        pytest.approx(first["players"][1]["error"]),
    )
    assert "notes.txt is no match" in err and "counts once" in err and "b.bgf is left out: this is a BGBlitz" in err


@pytest.mark.parametrize("order", [1, -1])
def test_the_fullest_copy_stands_for_all(analyze, saved, order):
    cut, damaged = saved("cut.mat", CLUB_TEXT[: CLUB_TEXT.index("  4)  Takes")]), saved("bad.mat", edited("8/2", "9/3"))
    files = [cut, damaged, saved("slip.mat", edited("8/2", "8/3")), CLUB_MATCH][::order]
    status, out, err = analyze(*files, "--player", "Bob")
    assert (status, out) == (1, analyze(CLUB_MATCH, "--player", "Bob")[1])
    assert err.count(f"same match as {CLUB_MATCH}") == 3 and "bad.mat, line 15" in err


@pytest.mark.parametrize("share", [1, 0.8])
def test_a_player_is_found_in_whichever_copy_has_his_name(analyze, saved, share):
    text = write_mat(random_match(Rules(7), seed=0, actions=100))
    lines = text.splitlines(keepends=True)
    files = saved("a.mat", text.replace("Bob", "Cyd")), saved("b.mat", "".join(lines[: int(share * len(lines))]))
    first, _, last = map(json.loads, analyze(*files, "--player", "Bob", "--json")[1].splitlines())
    report = last["weaknesses"]
    assert (report["matches"], report["totals"]["decisions"]) == (1, first["players"][1]["decisions"])
    assert "in 1 match" in analyze(*files, "--player", "Bob")[1]


def test_only_the_same_position_counts_once_and_none_is_a_match(analyze, tmp_path):
    now = Situation.from_id("XGID=aa---BD-B---eE---c-e----AA:1:-1:-1:52:0:0:0:5:10")
    others = [now.replace(dice=(4, 1)), now.replace(cube=4), now.replace(position=now.position.flipped())]
    for number, each in enumerate([now, *others, now]):
        records = [header(Rules(5), ("Zoë Lee", "Bob")), game_header(each), play_record(each)]
        (tmp_path / f"{number}.xgp").write_bytes(archive(b"".join(records)))
    _, out, err = analyze(tmp_path, CLUB_MATCH, "--boards", 0)
    assert all(each.xgid in out for each in (now, *others))
    assert (err.count("\n"), "4.xgp is the same position" in err) == (1, True)
    assert re.search(r"Bob +1 ", out[out.index("Totals of") :])


@needs_unix("/dev/fd")
def test_a_pipe_is_read(analyze):
    source, sink = os.pipe()
    os.write(sink, CLUB_TEXT.encode())
    os.close(sink)
    assert games(analyze(f"/dev/fd/{source}", "--json")[1]) == CLUB_RESULTS
    os.close(source)


def test_a_players_weaknesses_under_two_names(analyze, saved, tmp_path):
    files = CLUB_MATCH, saved("b.mat", CLUB_TEXT.replace("Zoë Lee", "<i>zl")), saved("c.mat", HOSTILE)
    page = tmp_path / "out.html"
    status, out, _ = analyze(*files, "--player", "ZOË LEE", "--player", "<I>ZL", "--worst", 2, "--html", page)
    assert (status, out.count("XGID=")) == (0, 2)
    for words in ("95% interval", "in 2 matches", "Opening", "Wrong pass", "too few dated matches", "to study first"):
        assert words in out and words in page.read_text(encoding="utf-8")
    assert "<i>" not in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--player", "Cy"], "names are Zoë Lee (1), Bob (1)"),
        (["--worst", "3"], "--player"),
        (["--cards", CLUB_MATCH], "left alone"),
        (["--met", "nothing"], "nothing"),
        ([FIXTURES / "run-v1"], "no match files"),
    ],
)
def test_bad_options(analyze, arguments, cause):
    status, out, err = analyze(CLUB_MATCH, *arguments)
    assert (status, out, cause in err) == (1, "", True)


@pytest.fixture
def deck(analyze, saved, tmp_path):
    """The file of cards for a player with a hostile name, and his mistakes."""
    name, path = '=1+"<b>[sound:x]', tmp_path / "cards.txt"
    match = saved("a.mat", HOSTILE.replace("<script>", name))
    for _ in range(2):  # our own cards may be replaced
        review = json.loads(analyze(match, "--player", name, "--cards", path, "--json")[1].splitlines()[0])
    return path, [
        each for game in review["games"] for each in game["decisions"] if each["grade"] and not each["player"]
    ]


def test_cards_are_in_the_format_that_anki_documents(deck):
    path, mistakes = deck
    lines = path.read_text(encoding="utf-8").splitlines()
    headers = dict(line[1:].split(":") for line in lines if line.startswith("#"))
    assert [headers[key] for key in ("separator", "html", "tags column", "guid column")] == ["Comma", "true", "3", "4"]
    assert headers["notetype"] == "Basic"
    notes = list(csv.reader(lines[len(headers) :]))
    assert len({guid for *_, guid in notes}) == len(mistakes) > 1
    for (front, back, tags, _), mistake in zip(notes, mistakes, strict=True):
        assert front.startswith("<svg") and mistake["xgid"] in front and 'class="arrow' not in front
        assert back.startswith(f"<h3>{mistake['best']}</h3>") and "bgai::opening" in tags.split()
        words = "".join(ElementTree.fromstring(f"<p>{back[back.rindex('<small>') :]}").itertext())
        assert words.startswith('=1+"<b>[sound:x] in ') and "<img src=x>" in words and "[sound" not in back


def test_anki_imports_the_cards(deck, tmp_path):
    anki = pytest.importorskip("anki.collection")
    path, mistakes = deck
    collection = anki.Collection(str(tmp_path / "collection.anki2"))
    for _ in range(2):
        collection.import_csv(
            anki.ImportCsvRequest(path=str(path), metadata=collection.get_csv_metadata(str(path), None))
        )
    cards = [collection.get_card(number) for number in collection.find_cards("tag:bgai::*")]
    assert len(cards) == len(mistakes)
    assert all("<svg" in card.question() and "Better" in card.answer() and not card.answer_av_tags() for card in cards)
    collection.close()


def test_mistakes_are_rolled_out(analyze, saved):
    rows = "; Set Pos=-------BB--------bb-------/0"
    race = saved("race.mat", one_game(f"{rows}\n  1) 21: 7/4                     21: 8/6 8/7"))
    plain, again = (
        json.loads(analyze(race, "--json", *options)[1])["games"][0]["decisions"]
        for options in ((), ("--rollout-games", 36))
    )
    rolled = ["games" in each["options"][0] for each in again]
    assert rolled == [each["grade"] is not None for each in plain] and len(set(rolled)) == 2
    assert "rolled out: 36 games" in analyze(race, "--rollout-games", 36)[1]


def test_a_level_and_a_table_can_be_named(capsys):
    assert main(["analyze", str(CLUB_MATCH), "--level", "instant", "--met", "kazaross-xg2"]) == 0
    assert re.search("Judged at 0-ply by .* table kazaross-xg2", capsys.readouterr().out)


def test_two_workers_give_the_same_review(analyze):
    assert analyze(CLUB_MATCH, "--json", "--workers", 2, plies=1) == analyze(CLUB_MATCH, "--json", plies=1)


def test_the_page_never_replaces_a_match(analyze, saved, tmp_path):
    match = saved("first.mat", CLUB_TEXT)
    for page in (match, tmp_path, tmp_path / "nowhere" / "report.html"):
        status, out, err = analyze("--html", page, CLUB_MATCH)
        assert (status, out, "--html" in err) == (1, "", True)
    assert match.read_text(encoding="utf-8") == CLUB_TEXT


def test_names_stay_text_in_the_terminal(analyze, saved):
    _, out, _ = analyze(saved("[red].mat", HOSTILE), CLUB_MATCH, "--boards", 1)
    assert "<script> 5 – 2 [bold]" in out and "[bold] wins 2 points" in out and "\x1b" not in out
    assert "[bold]" in out[out.index("Totals of") :]


def test_the_page_in_a_browser(analyze, saved, tmp_path):
    from playwright.sync_api import sync_playwright
    from web_helpers import CHROMIUM_FLAGS, chromium

    program, report = chromium(), tmp_path / "report.html"
    analyze(saved("a&<b>.mat", HOSTILE), saved("damaged.mat", edited("8/2", "<i>")), "--html", report)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        page, events = browser.new_page(), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(report.as_uri())
        assert page.locator("script, img, i").count() == 0
        assert page.inner_text("#m1") == "<script> 5 – 2 [bold]"
        assert "line 15" in page.inner_text(".note.error") and "a&<b>.mat" in page.inner_text("main")
        match = page.locator("section:has(#m1)")
        assert match.locator(".chart circle").count() == match.locator(".mistake .board").count() > 2
        match.locator(".chart circle").last.click()
        assert "XGID=" in page.inner_text(".mistake:target")
        match.locator(".show-p0").uncheck()
        assert match.locator(".mistake.p0:visible").count() == 0 < match.locator(".mistake.p1:visible").count()
        browser.close()
    assert events == [report.as_uri()]
