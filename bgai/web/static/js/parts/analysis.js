// The advice on one position, with the tools that look further: deeper levels, a rollout, other scores, the rolls.

import { ApiError, post, stream } from "../api.js";
import { button, html, select, show } from "../dom.js";
import { capital, count, decider } from "../format.js";
import { arrowsFor, judgementLine, optionsTable, reasonsList } from "./advice.js";
import { cubePoints, scoreGrid, temperatureMap } from "./surveys.js";

const USUAL_LEVEL = "standard";
const ROLLOUTS = [
  [1296, 0],
  [10368, 0],
  [1296, 1],
  [1296, 2],
];

/** A part of the panel that is filled by one piece of work at a time. Leaving the page stops the work. */
class Slot {
  status = html("div", { class: "part" });
  result = html("div", { class: "part" });
  #work = null;
  /** The last words of the work whose result is on show. */
  #caption = "";

  constructor(signal) {
    signal.addEventListener("abort", () => this.#work?.abort());
  }

  clear() {
    this.#work?.abort();
    this.#work = null;
    this.#caption = "";
    [this.status, this.result].forEach((part) => show(part));
  }

  /**
   * `work` gets a signal, and a function to report `[words, done, all]`. Its last words stay when it ends. Resolves to
   * whether it was stopped or refused before its first result, so that an earlier one is still on show.
   */
  async run(title, work) {
    this.#work?.abort();
    const mine = (this.#work = new AbortController());
    const [words, bar] = [html("p", { class: "muted small" }, `${title}…`), html("progress", { "aria-label": title })];
    const stop = button("Stop", () => mine.abort(), { class: "quiet" });
    show(this.status, html("div", { class: "line" }, bar, stop), words);
    let last = "";
    const report = (text, done, all) => {
      words.textContent = this.#caption = last = text;
      if (all) Object.assign(bar, { max: all, value: done });
    };
    try {
      await work(mine.signal, report);
    } catch (error) {
      if (!(error instanceof ApiError) && error.name !== "AbortError") throw error;
      if (this.#work !== mine) return false;
      this.#explain(error, last);
      return !last;
    }
    if (this.#work !== mine) return false;
    this.#caption = last;
    show(this.status, last ? words : null);
    return false;
  }

  /** An earlier result must not pass for that of the work which was cut short. */
  #explain(error, last) {
    const refusal = error instanceof ApiError && html("p", { class: "problem", role: "alert" }, error.message);
    const isEarlier = !last && this.result.hasChildNodes();
    const words = [
      !refusal && (last ? "Stopped." : "Stopped before its first result."),
      isEarlier && "Below is the earlier analysis.",
      this.#caption,
    ];
    show(this.status, refusal, html("p", { class: "note small" }, words.filter(Boolean).join(" ")));
  }
}

function progressText({ games, most_games: most, plies, clear, options, cube }) {
  if (!games) return most ? `At ${plies}-ply. A rollout follows if the decision is close.` : `At ${plies}-ply.`;
  const error = cube
    ? ` ± ${cube.error.toFixed(3)} on ${cube.available ? "the gain from doubling" : "the equity"}.`
    : "";
  const verdict =
    clear == null || options.length === 1 || cube?.available === false
      ? ""
      : clear
        ? " The decision is clear."
        : " Not yet clear.";
  return `Rolled out: ${games.toLocaleString("en")} of up to ${count(most, "game")}.${error}${verdict}`;
}

export class Analysis {
  /** `draw` is called with the arrows that belong on the board. */
  constructor({ levels }, draw, signal) {
    Object.assign(this, { draw, advice: null, main: new Slot(signal), survey: new Slot(signal) });
    const option = ({ id, description }) => [id, `${capital(id)}: ${description}`];
    this.level = select(levels.map(option), USUAL_LEVEL, { "aria-label": "Level", onchange: () => this.#search() });
    const rollout = ([games, plies], index) => [index, `${count(games, "game")}, ${plies}-ply`];
    this.size = select(ROLLOUTS.map(rollout), 0, { "aria-label": "Size of the rollout" });
    this.tools = html(
      "div",
      { class: "part tools", hidden: true },
      this.level,
      html(
        "div",
        { class: "line" },
        this.size,
        button("Roll out", () => this.#rollOut()),
      ),
      html(
        "div",
        { class: "line even" },
        button("By score", () => this.#survey("by-score", "Trying each score", scoreGrid)),
        button("Temperature map", () => this.#survey("rolls", "Trying each roll", temperatureMap)),
      ),
    );
    this.details = html("div", { class: "part" });
    const { main, survey } = this;
    // Stop stands above the results, whose height changes as they come in.
    const parts = [main.status, main.result, this.details, this.tools, survey.status, survey.result];
    this.element = html("div", { class: "part analysis" }, parts);
  }

  clear() {
    this.main.clear();
    this.survey.clear();
    show(this.details);
    Object.assign(this, { advice: null, drawSurvey: null });
    this.tools.hidden = true;
  }

  /**
   * `name(player)` gives a player's name. A decision that is `judged` already is shown as it is. `quickly` is for a
   * position that is about to change again. `xg` is what eXtreme Gammon says of it.
   */
  open(position, { name, judged, quickly, xg = judged?.xg_verdict }) {
    this.clear();
    Object.assign(this, {
      position,
      name,
      judged,
      xg,
      made: position.dice && judged?.made === "Cannot move" ? "" : judged?.made,
    });
    this.tools.hidden = false;
    if (judged || (quickly && this.#isDeep)) this.level.value = USUAL_LEVEL;
    this.draw([]);
    if (judged) this.#show(judged);
    else this.#search();
  }

  get #isDeep() {
    return this.level.selectedIndex > [...this.level.options].findIndex(({ value }) => value === USUAL_LEVEL);
  }

  /** The menu goes back to the level on show if the search gives nothing. */
  async #search() {
    const position = this.position.xgid;
    const level = this.level.value;
    const usual = async (signal) => this.#show(this.judged ?? (await post("analysis", { position }, signal)));
    const search =
      level === USUAL_LEVEL ? this.main.run("Searching", usual) : this.#follow("Searching", "search", { level });
    if ((await search) && this.advice) this.level.value = this.shownLevel;
  }

  #rollOut() {
    const [games, plies] = ROLLOUTS[this.size.value];
    this.#follow("Rolling out", "rollout", { games, plies });
  }

  #follow(title, path, wish) {
    const running = this.main.run(title, async (signal, report) => {
      for await (const advice of stream(path, { position: this.position.xgid, made: this.made, ...wish }, signal)) {
        signal.throwIfAborted();
        this.#show(advice);
        report(progressText(advice), advice.games, advice.games && advice.most_games);
      }
    });
    this.main.status.scrollIntoView({ block: "nearest" });
    return running;
  }

  #survey(path, title, picture) {
    show(this.survey.result);
    this.drawSurvey = null;
    this.survey.run(title, async (signal) => {
      const answer = await post(path, { position: this.position.xgid }, signal);
      this.drawSurvey = () => show(this.survey.result, picture(answer, this.position, this.name));
      this.drawSurvey().scrollIntoView({ block: "nearest" });
    });
  }

  /** For when the players' names or the board have changed. */
  redraw() {
    if (this.advice) this.#show(this.advice);
    this.drawSurvey?.();
  }

  #show(advice) {
    this.advice = advice;
    this.shownLevel = this.level.value;
    const name = this.name(decider(this.position));
    const [best, made] = [advice.options[0], advice.options.find((option) => option.made)];
    const drawn = !made ? [best] : advice.grade ? [made, best] : [made];
    this.draw(drawn.flatMap((option) => arrowsFor(advice, option)));
    const choose = (option) => this.draw(arrowsFor(advice, option));
    const xg = Boolean(this.xg) && html("p", { class: "xg small" }, this.xg);
    show(this.main.result, advice.made != null && judgementLine(advice), xg, optionsTable(advice, { choose, name }));
    const addressed = advice.cube && advice.reasons.length > 0 && name !== "You";
    show(
      this.details,
      addressed && html("p", { class: "muted small" }, "As ", html("bdi", {}, name), " sees it:"),
      reasonsList(advice),
      cubePoints(advice, this.name),
    );
  }
}
