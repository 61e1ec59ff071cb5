// Stepping through a match, played here or imported, with every decision judged.

import { get, post } from "../api.js";
import { button, card, html, link, select, show, toast } from "../dom.js";
import { analysisLink, gradeClass, percent, playOnLink, signed } from "../format.js";
import { onKeys } from "../gestures.js";
import { saveDrills } from "../parts/advice.js";
import { Analysis } from "../parts/analysis.js";
import { chancesChart } from "../parts/chart.js";
import { usersSeat } from "../parts/players.js";
import {
  mistakesList,
  mistakesOf,
  playText,
  playerName,
  playsList,
  resultText,
  totalsTable,
  xgMistakesOf,
} from "../parts/summary.js";
import { Table } from "../parts/table.js";
import { changeSettings, recall, remember, settings } from "../settings.js";

const MARKS = { doubtful: " ?!", bad: " ?", "very bad": " ??" };

/** A roll with no thought of doubling, which stepping passes over. */
const isRoutine = ({ kind, counted, xg_grade }) => kind === "no_double" && !counted && !xg_grade;

const madeBy = (player, mistakesByGame) => [...mistakesByGame.values()].flat().filter((each) => each.player === player);

const noteLine = ({ line, message, damaged }) =>
  html("p", { class: damaged ? "problem" : "muted small" }, `Line ${line}: ${message}`);

export async function reviewPage(page, address, signal) {
  const [id, game, decision] = address.split("/");
  const paths = [`matches/${encodeURIComponent(id)}`, "matches", "levels"];
  const [match, { matches }, levels] = await Promise.all(paths.map(get));
  const games = match.games.filter(({ result }) => result || match.over);
  if (!games.length) {
    page.className = "page";
    const back = match.imported ? link("History", "#/history") : link("Back to the match", `#/match/${match.id}`);
    return show(page, card("Nothing to review yet", match.notes.map(noteLine), back));
  }
  const review = new ReviewPage(match, games, usersSeat(match, matches), levels, signal);
  show(page, review.table.element, review.panel);
  await review.open(
    games.some(({ number }) => number === Number(game)) ? Number(game) : 1,
    (Number(decision) || 1) - 1,
  );
  await review.judgeEveryGame(signal);
}

class ReviewPage {
  /** Each judged game's mistakes, by its number. */
  mistakes = new Map();
  /** The same for those that only eXtreme Gammon found. */
  xgMistakes = new Map();
  #judging = new Map();

  constructor(match, games, seat, levels, signal) {
    Object.assign(this, { match, games, signal, table: new Table(signal) });
    this.seatKey = `bgai.seat.${match.id}.${match.created}`;
    this.table.seat(recall("localStorage", this.seatKey) ?? seat);
    this.table.board.side = match.side;
    this.table.names = match.names;
    this.table.draw(match.position, { throws: [] });
    for (const part of ["chart", "facts", "totals", "worst", "plays"]) this[part] = html("div", { class: "part" });
    const draw = (arrows) => this.table.draw(this.position, { arrows, numbering: this.position.turn });
    this.analysis = new Analysis(levels, draw, signal);
    show(this.facts, html("progress", { "aria-label": "Judging the game" }));
    const notes = (title, wanted) => {
      const lines = match.notes.filter(({ damaged }) => damaged === wanted).map(noteLine);
      return lines.length > 0 && card(title, lines);
    };
    this.panel = html(
      "aside",
      { onclick: (event) => this.#followLink(event) },
      notes("This file is damaged, and is shown up to there", true),
      html("section", { class: "card", "aria-label": "Decision" }, this.#stepper(), this.analysis.element, this.facts),
      html("section", { class: "card", "aria-label": "Games" }, this.#gamePicker(), this.chart),
      card("Whole match", this.totals),
      this.worst,
      this.plays,
      notes("About this file", false),
    );
    const keys = {
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      p: () => this.seek(-1),
      n: () => this.seek(1),
    };
    onKeys(signal, (key) => Object.hasOwn(keys, key) && (keys[key](), true));
  }

  get bottom() {
    return this.table.board.bottom;
  }

  #gamePicker() {
    const label = ({ number, result }) =>
      `Game ${number}: ${result ? resultText(result, this.match.names) : "unfinished"}`;
    const onchange = ({ target }) => this.open(Number(target.value), 0);
    this.picker = select(
      this.games.map((game) => [game.number, label(game)]),
      1,
      { "aria-label": "Game", onchange },
    );
    return this.picker;
  }

  #stepper() {
    const move = (text, name, action) =>
      button(text, action, { "aria-label": name, title: name, "data-repeats": name });
    const onchange = ({ target }) => this.#follow(target.value);
    const players = [1, 0].map((player) => [player, playerName(this.match.names, player)]);
    const attributes = { "aria-label": "Whose mistakes", title: "Whose mistakes", onchange };
    this.followed = select([["both", "Both"], ...players], settings.followOne ? this.bottom : "both", attributes);
    return html(
      "div",
      { class: "line stepper" },
      move("‹", "Previous decision", () => this.step(-1)),
      move("›", "Next decision", () => this.step(1)),
      move("‹ ?", "Previous mistake", () => this.seek(-1)),
      move("? ›", "Next mistake", () => this.seek(1)),
      this.followed,
    );
  }

  /** The player who is followed sits at the bottom. */
  #follow(who) {
    changeSettings({ followOne: who !== "both" });
    if (who !== "both" && Number(who) !== this.bottom) this.#swapSides();
  }

  /** A mistake's link opens in place, without judging the match again. */
  #followLink(event) {
    const address = event.target.closest(".mistakes a")?.hash;
    if (!address || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [game, decision] = address.split("/").slice(-2).map(Number);
    this.open(game, decision - 1);
    this.table.reveal();
  }

  async #judge(number) {
    const path = `matches/${this.match.id}/games/${number}/review`;
    if (!this.#judging.has(number))
      this.#judging.set(
        number,
        post(path).finally(() => this.#judging.delete(number)),
      );
    const review = await this.#judging.get(number);
    this.mistakes.set(number, mistakesOf(review, this.match.id));
    this.xgMistakes.set(number, xgMistakesOf(review, this.match.id));
    // Answers may overtake each other, and the totals that cover most games are the newest.
    if (review.games_reviewed >= (this.latest?.games_reviewed ?? 0)) this.latest = review;
    this.#drawTotals();
    return review;
  }

  /** Until `signal` fires, if there is one. */
  async judgeEveryGame(signal) {
    for (const { number } of this.games) {
      if (!signal?.aborted && !this.mistakes.has(number)) await this.#judge(number);
    }
  }

  /** Those of the whole match, even if the page is left before it is judged. */
  async #saveMistakes(player) {
    if (this.mistakes.size < this.games.length) toast("The mistakes will be saved once every game is judged.");
    await this.judgeEveryGame();
    await saveDrills(madeBy(player, this.mistakes));
  }

  /** An `index` of Infinity is the game's last decision. */
  async open(number, index) {
    const wanted = (this.wanted = Symbol());
    const review = this.review?.number === number ? this.review : await this.#judge(number);
    if (wanted !== this.wanted || this.signal.aborted) return;
    Object.assign(this, { review, index: Math.max(0, Math.min(index, review.decisions.length - 1)) });
    history.replaceState(null, "", `#/review/${this.match.id}/${number}/${this.index + 1}`);
    this.picker.value = number;
    this.#draw();
  }

  step(direction) {
    if (!this.review) return;
    const { number, decisions } = this.review;
    let index = this.index + direction;
    while (decisions[index] && isRoutine(decisions[index])) index += direction;
    if (decisions[index]) this.open(number, index);
    else if (this.games[number - 1 + direction]) this.open(number + direction, direction > 0 ? 0 : Infinity);
  }

  /** Go to the next or the previous mistake, of either player or of the one who is followed. */
  async seek(direction) {
    if (!this.review) return;
    const followed = ({ player }) => this.followed.value === "both" || player === this.bottom;
    const ahead = ({ game, index }) => direction * (game - this.review.number || index - this.index) > 0;
    for (const { number } of direction > 0 ? this.games : this.games.toReversed()) {
      if (direction * (number - this.review.number) < 0) continue;
      if (!this.mistakes.has(number)) await this.#judge(number);
      const next = [...this.mistakes.get(number), ...this.xgMistakes.get(number)]
        .sort((a, b) => a.index - b.index)
        .filter(followed)
        .filter(ahead)
        .at(direction > 0 ? 0 : -1);
      if (next) return this.open(next.game, next.index);
    }
    toast(`There is no ${direction > 0 ? "later" : "earlier"} mistake.`);
  }

  #swapSides() {
    this.table.seat(1 - this.bottom);
    remember("localStorage", this.seatKey, this.bottom);
    if (this.followed.value !== "both") this.followed.value = this.bottom;
    if (!this.review) return;
    this.#draw();
    this.#drawTotals();
  }

  #drawTotals() {
    const { match, latest, bottom } = this;
    const [done, all] = [latest.games_reviewed, this.games.length];
    const quiet = { class: "button quiet" };
    this.table.ratings = done < all ? [] : latest.match_players.map(({ pr }) => pr);
    this.table.drawSeats();
    show(
      this.totals,
      done < all && [
        html("p", { class: "note small" }, `So far: ${done} of ${all} games are judged.`),
        html("progress", { value: done, max: all, "aria-label": "Games judged" }),
      ],
      totalsTable(latest.match_players, match.names, bottom),
      html("p", { class: "muted small" }, `Judged by ${latest.net} at ${latest.plies}-ply.`),
      html(
        "div",
        { class: "line wrap" },
        button("Swap sides", () => this.#swapSides(), quiet),
        link("Save .mat", `/api/matches/${match.id}/mat`, { ...quiet, download: "" }),
        !match.imported && link(match.over ? "Dice and seed" : "Play on", `#/match/${match.id}`, quiet),
      ),
    );
    this.#drawMistakes();
  }

  #drawMistakes() {
    const { match, bottom } = this;
    const name = playerName(match.names, bottom);
    const ours = madeBy(bottom, this.mistakes);
    const xgs = madeBy(bottom, this.xgMistakes);
    const save = button("Save mistakes as drills", () => this.#saveMistakes(bottom), { class: "quiet" });
    show(
      this.worst,
      card(`Worst mistakes: ${name}`, mistakesList(ours, 8), ours.length > 0 && save),
      xgs.length > 0 && card(`Mistakes that only XG finds: ${name}`, mistakesList(xgs, xgs.length)),
    );
  }

  #draw() {
    const { review, index, bottom, match } = this;
    const choose = (chosen) => this.open(review.number, chosen);
    show(this.chart, chancesChart(review.decisions, { player: bottom, match, current: index, choose }));
    const cell = ({ kind, dice, made, grade, xg_grade }, at) => {
      const attributes = { class: `bare ${gradeClass(grade)}`, "aria-current": at === index && "true", tabindex: -1 };
      const mark = MARKS[grade] ?? (xg_grade && ` (XG${MARKS[xg_grade]})`);
      const seen = kind !== "no_double" || mark || at === index;
      return seen ? button([playText(dice, made), mark], () => choose(at), attributes) : null;
    };
    const entries = review.decisions.map((decision, at) => ({ player: decision.player, drawn: cell(decision, at) }));
    const sheet = playsList(
      entries.filter(({ drawn }) => drawn),
      match.names,
      bottom,
      ({ drawn }) => drawn,
    );
    show(this.plays, card(`Game ${review.number}`, sheet));
    sheet.scrollTop = (sheet.querySelector("[aria-current]")?.closest("td").offsetTop ?? 0) - sheet.clientHeight / 2;
    if (review.decisions.length) this.#drawDecision(review.decisions[index]);
    else {
      this.analysis.clear();
      show(this.facts, html("p", { class: "muted" }, "This game has no decisions."));
    }
  }

  #drawDecision(decision) {
    const { position, player, luck, chance, grade } = decision;
    const name = playerName(this.match.names, player);
    this.position = position;
    this.analysis.open(position, { name: (seat) => playerName(this.match.names, seat), judged: decision });
    const roll = decision.dice ? ` ${decision.dice.join("-")}` : "";
    this.table.say(`${name}${roll}: ${decision.made || "no move"}`);
    const whose = name === "You" ? "Your" : `${name}'s`;
    const afterwards = percent(player === 0 ? chance : 1 - chance);
    const facts = [
      luck != null && `Luck of the roll ${signed(luck)}.`,
      `${whose} chance to win the ${this.match.length ? "match" : "game"} afterwards: ${afterwards}.`,
    ];
    show(
      this.facts,
      html("p", { class: "muted small" }, facts.filter(Boolean).join(" ")),
      html(
        "div",
        { class: "line wrap" },
        link("Analyse", analysisLink(position, this.match.side), { class: "button quiet" }),
        link("Play on from here", playOnLink(position, this.match.side), { class: "button quiet" }),
        grade && button("Save as a drill", () => saveDrills([decision]), { class: "quiet" }),
      ),
    );
  }
}
