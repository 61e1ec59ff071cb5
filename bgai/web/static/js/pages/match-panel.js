// Beside a match: the tutor, the last game's review, the list of plays, and the dice's seed.

import { post } from "../api.js";
import { announce, button, card, dialog, html, link, select, show, toast } from "../dom.js";
import { WIN_KINDS, analysisLink, capital, count } from "../format.js";
import { cubeVerdict, judgementLine, optionsTable, reasonsList, saveDrills } from "../parts/advice.js";
import { chancesChart } from "../parts/chart.js";
import { HUMAN } from "../parts/playback.js";
import { mistakesList, mistakesOf, playText, playsList, resultText, totalsTable } from "../parts/summary.js";
import { changeSettings, settings } from "../settings.js";

const TUTOR_LEVELS = [
  [0, "Tutor off"],
  [0.12, "Stop very bad decisions"],
  [0.06, "Stop bad decisions"],
  [0.03, "Stop doubtful decisions"],
];

export class MatchPanel {
  constructor(match) {
    this.match = match;
    for (const part of ["advice", "summary", "plays", "dice"]) this[part] = html("div", { class: `part ${part}` });
    const onchange = ({ target }) => changeSettings({ tutor: Number(target.value) });
    const level = select(TUTOR_LEVELS, settings.tutor, { "aria-label": "Tutor", onchange });
    window.addEventListener("settings", () => (level.value = settings.tutor), { signal: match.signal });
    this.hint = button("Hint", () => this.showHint(), { "aria-keyshortcuts": "H" });
    const tutor = html(
      "section",
      { class: "card", "aria-label": "Advice" },
      html("div", { class: "line" }, this.hint, level),
      this.advice,
    );
    this.element = html("aside", {}, this.summary, tutor, this.plays, card("Fair dice", this.dice));
  }

  update() {
    const { state } = this.match;
    this.clearAdvice();
    this.hint.disabled = !this.match.mayHint;
    const sheet = playsList(state.log, state.names, HUMAN, ({ dice, text }) => playText(dice, text));
    show(this.plays, card(`Game ${Math.max(1, state.games.length)}`, sheet, this.#tools()));
    sheet.scrollTop = sheet.scrollHeight;
    show(this.dice, this.match.witness.report(state.dice));
    show(this.summary);
    if (state.games.at(-1)?.result) this.#summarise(state);
  }

  #tools() {
    const { state, can } = this.match;
    const quiet = { class: "button quiet" };
    return html(
      "div",
      { class: "line wrap" },
      can("resign") && button("Resign", () => this.#askResignation(), quiet),
      can("end") && button(state.length ? "Abandon" : "End session", () => this.#askToEnd(), quiet),
      state.position.to_act != null && link("Analyse", analysisLink(state.position, state.side), quiet),
      state.games.length > 0 && link("Save .mat", `/api/matches/${state.id}/mat`, { ...quiet, download: "" }),
    );
  }

  /** `choices` are [label, what to do]. They are done once the bot's turn, if it is under way, is over. */
  #ask(title, question, choices) {
    const choice = ([label, act]) => button(label, () => (box.close(), this.match.settled().then(act)));
    const cancel = button("Keep playing", () => box.close(), { class: "primary", autofocus: true });
    const box = dialog(title, html("div", { class: "stack" }, html("p", {}, question), choices.map(choice), cancel));
  }

  askToDouble() {
    const cube = 2 * this.match.state.position.cube;
    this.#ask("Double?", "You touched the cube.", [[`Double to ${cube}`, () => this.match.act("double")]]);
  }

  #askResignation() {
    const { games, position } = this.match.state;
    const levels = position.jacoby && position.cube_owner == null ? [1] : [1, 2, 3];
    const resign = (level) => {
      const now = this.match.state;
      if (!this.match.can("resign") || now.games.length !== games.length) {
        toast(`You have not resigned: the game ${now.phase === "resigned" ? "is yours" : "ended first"}.`);
      } else if (now.position.cube !== position.cube) this.#askResignation();
      else this.match.act("resign", { level });
    };
    const label = (level) => `${capital(WIN_KINDS[level])}, ${count(level * position.cube, "point")}`;
    const choices = levels.map((level) => [label(level), () => resign(level)]);
    this.#ask("Resign this game", "The bot declines if it expects to win more.", choices);
  }

  #askToEnd() {
    this.#ask("End here?", "The seed is then shown, so play cannot go on. The games stay in your history.", [
      ["End now", () => this.match.act("end")],
    ]);
  }

  async #summarise(state) {
    const { number, result } = state.games.at(-1);
    const title = resultText(result, state.names);
    show(this.summary, card(title, html("progress", { "aria-label": "Reviewing the game" })));
    const review = await post(`matches/${state.id}/games/${number}/review`);
    if (this.match.state !== state) return;
    const mistakes = mistakesOf(review, state.id).filter(({ player }) => player === HUMAN);
    const choose = (index) => (location.hash = `#/review/${state.id}/${number}/${index + 1}`);
    const tools = html(
      "div",
      { class: "line wrap" },
      link("Step through", `#/review/${state.id}/${number}/1`, { class: "button quiet" }),
      mistakes.length > 0 && button("Save mistakes as drills", () => saveDrills(mistakes), { class: "quiet" }),
    );
    const chart = chancesChart(review.decisions, { player: HUMAN, match: state, choose });
    const totals = totalsTable(review.players, state.names, HUMAN);
    show(this.summary, card(title, chart, totals, mistakesList(mistakes, 3), tools));
  }

  clearAdvice() {
    show(this.advice);
  }

  async showHint() {
    const { match } = this;
    const { state } = match;
    if (!match.mayHint) return;
    const advice = await post("analysis", { position: state.position.xgid, most: 5 });
    if (match.state !== state || match.busy) return;
    let chosen = advice.options[0];
    const choose = (option) => match.point(advice, (chosen = option));
    const make = match.mover && button("Make this play", () => match.retry(chosen.steps));
    show(this.advice, optionsTable(advice, { choose, name: "You" }), reasonsList(advice), make);
    announce(`Hint: ${advice.cube ? cubeVerdict(advice) : chosen.label}. ${advice.reasons.join(" ")}`);
    if (!match.hasMoved && !match.stop) choose(chosen);
  }

  /** The cost and the reasons come first, and the answer only on request, so that another try is worth something. */
  showObjection(advice) {
    const { match } = this;
    const answer = html("div", { class: "part" });
    const reveal = () => {
      const [best, made] = [advice.options[0], advice.options.find((option) => option.made)];
      const choose = (option) => match.point(advice, option);
      const make = best && button(`Play ${best.label} instead`, () => match.retry(best.steps), { class: "wrapping" });
      show(answer, optionsTable(advice, { choose, name: "You" }), make);
      match.point(advice, made, best);
      match.table.reveal();
    };
    const tools = html(
      "div",
      { class: "line wrap" },
      button("Show the best", reveal, { class: "quiet" }),
      button("Save as a drill", () => saveDrills([advice]), { class: "quiet" }),
    );
    show(this.advice, judgementLine(advice), reasonsList(advice), answer, tools);
    announce(advice.reasons.join(" "));
    // On a phone the reasons lie under the board, and get only the room that the buttons leave.
    for (const part of [this.advice, match.table.sides[0]]) part.scrollIntoView({ block: "nearest" });
  }
}
