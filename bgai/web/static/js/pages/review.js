// Stepping through a match, played here or imported, with every decision judged.

import { get, post } from "../api.js";
import { button, card, html, link, onKeys, select, show } from "../dom.js";
import { analysisLink, gradeClass, percent, signed } from "../format.js";
import { arrowsFor, judgementLine, optionsTable, reasonsList, saveDrills } from "../parts/advice.js";
import { chancesChart } from "../parts/chart.js";
import {
  mistakesList,
  mistakesOf,
  playText,
  playerName,
  playsList,
  resultText,
  totalsTable,
} from "../parts/summary.js";
import { Table } from "../parts/table.js";

const MARKS = { doubtful: " ?!", bad: " ?", "very bad": " ??" };

/** A roll with no thought of doubling, which stepping passes over. */
const isRoutine = ({ kind, counted }) => kind === "no_double" && !counted;

export async function reviewPage(page, address, signal) {
  const [id, game, decision] = address.split("/");
  const match = await get(`matches/${encodeURIComponent(id)}`);
  const games = match.games.filter(({ result }) => result || match.over);
  if (!games.length) {
    page.className = "page";
    return show(page, card("Nothing to review yet", link("Back to the match", `#/match/${match.id}`)));
  }
  const review = new ReviewPage(match, games, signal);
  show(page, review.table.element, review.panel);
  await review.open(
    games.some(({ number }) => number === Number(game)) ? Number(game) : 1,
    (Number(decision) || 1) - 1,
  );
  await review.judgeEveryGame();
}

class ReviewPage {
  /** Each judged game's mistakes, by its number. */
  mistakes = new Map();

  constructor(match, games, signal) {
    Object.assign(this, { match, games, signal, table: new Table(signal) });
    this.table.names = match.names;
    this.table.draw(match.position, { throws: [] });
    for (const part of ["chart", "decision", "totals", "worst", "plays"]) this[part] = html("div", { class: "part" });
    show(this.decision, html("progress", { "aria-label": "Judging the game" }));
    this.panel = html("aside", { onclick: (event) => this.#followLink(event) }, this.#notes(), this.#navigation());
    this.panel.append(card("Decision", this.decision), card("Whole match", this.totals), this.worst, this.plays);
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

  #notes() {
    const note = ({ line, message, damaged }) =>
      html("p", { class: damaged ? "problem" : "muted small" }, `Line ${line}: ${message}`);
    return this.match.notes.length > 0 && card("About this file", this.match.notes.map(note));
  }

  #navigation() {
    const label = ({ number, result }) =>
      `Game ${number}: ${result ? resultText(result, this.match.names) : "unfinished"}`;
    const onchange = ({ target }) => this.open(Number(target.value), 0);
    this.picker = select(
      this.games.map((game) => [game.number, label(game)]),
      1,
      { "aria-label": "Game", onchange },
    );
    const move = (text, name, action) => button(text, action, { "aria-label": name, title: name });
    const buttons = [
      move("« ?", "Previous mistake", () => this.seek(-1)),
      move("‹", "Previous decision", () => this.step(-1)),
      move("›", "Next decision", () => this.step(1)),
      move("? »", "Next mistake", () => this.seek(1)),
    ];
    const stepper = html("div", { class: "line even" }, buttons);
    return html("section", { class: "card", "aria-label": "Steps" }, stepper, this.picker, this.chart);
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
    const review = await post(`matches/${this.match.id}/games/${number}/review`);
    this.mistakes.set(number, mistakesOf(review));
    this.latest = review;
    this.#drawTotals();
    return review;
  }

  async judgeEveryGame() {
    for (const { number } of this.games) {
      if (!this.signal.aborted && !this.mistakes.has(number)) await this.#judge(number);
    }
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

  /** Go to the next or the previous mistake of either player. */
  seek(direction) {
    if (!this.review) return;
    const ahead = ({ game, index }) => direction * (game - this.review.number || index - this.index) > 0;
    const all = [...this.mistakes.values()].flat().sort((a, b) => direction * (a.game - b.game || a.index - b.index));
    const next = all.find(ahead);
    if (next) this.open(next.game, next.index);
  }

  #swapSides() {
    this.table.seat(1 - this.bottom);
    this.#draw();
    this.#drawTotals();
  }

  #drawTotals() {
    const { match, latest, bottom } = this;
    const [done, all] = [this.mistakes.size, this.games.length];
    const mine = [...this.mistakes.values()].flat().filter(({ player }) => player === bottom);
    const quiet = { class: "button quiet" };
    this.table.ratings = latest.match_players.map(({ pr }) => pr);
    this.table.drawSeats();
    show(
      this.totals,
      done < all && html("progress", { value: done, max: all, "aria-label": "Games judged" }),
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
    const save = mine.length > 0 && button("Save mistakes as drills", () => saveDrills(mine), quiet);
    show(this.worst, card(`Worst mistakes: ${playerName(match.names, bottom)}`, mistakesList(match.id, mine, 8), save));
  }

  #draw() {
    const { review, index, bottom, match } = this;
    const choose = (chosen) => this.open(review.number, chosen);
    show(this.chart, chancesChart(review.decisions, { player: bottom, match, current: index, choose }));
    const cell = ({ kind, dice, made, grade }, at) => {
      const attributes = { class: `bare ${gradeClass(grade)}`, "aria-current": at === index && "true", tabindex: -1 };
      const seen = kind !== "no_double" || grade || at === index;
      return seen ? button([playText(dice, made), MARKS[grade]], () => choose(at), attributes) : null;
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
    else show(this.decision, html("p", { class: "muted" }, "This game has no decisions."));
  }

  #drawDecision(decision) {
    const { position, options, player, luck, chance, grade } = decision;
    const draw = (arrows) => this.table.draw(position, { arrows, numbering: position.turn });
    const made = options.find((option) => option.made);
    draw(grade ? [...arrowsFor(decision, made), ...arrowsFor(decision, options[0])] : arrowsFor(decision, made));
    const name = playerName(this.match.names, player);
    const roll = decision.dice ? ` ${decision.dice.join("-")}` : "";
    this.table.say(`${name}${roll}: ${decision.made || "no move"}`);
    const facts = [
      luck != null && `Luck of the roll ${signed(luck)}.`,
      `Winning chances afterwards ${percent(player === 0 ? chance : 1 - chance)}.`,
    ];
    show(
      this.decision,
      judgementLine(decision),
      optionsTable(decision, (option) => draw(arrowsFor(decision, option))),
      reasonsList(decision),
      html("p", { class: "muted small" }, facts.filter(Boolean).join(" ")),
      html(
        "div",
        { class: "line wrap" },
        link("Analyse", analysisLink(position), { class: "button quiet" }),
        grade && button("Save as a drill", () => saveDrills([decision]), { class: "quiet" }),
      ),
    );
  }
}
