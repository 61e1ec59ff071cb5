// A match against the bot: the state from the server, the turn in progress, and what the player may do now.

import { ApiError, get, post } from "../api.js";
import { Mover, turnButtons } from "../board/mover.js";
import { Turn } from "../board/turn.js";
import { button, html, link, show, toast } from "../dom.js";
import { WIN_KINDS, count } from "../format.js";
import { onKeys } from "../gestures.js";
import { arrowsFor } from "../parts/advice.js";
import { DiceWitness } from "../parts/fairness.js";
import { BOT, lastPlayMarks, playBack } from "../parts/playback.js";
import { resultText } from "../parts/summary.js";
import { Table } from "../parts/table.js";
import { moveByKey } from "../parts/typing.js";
import { pause, recall, remember, settings } from "../settings.js";
import { MatchPanel } from "./match-panel.js";

const SHORTCUTS = { d: "double", t: "take", p: "drop", b: "beaver", r: "raccoon" };
const RESULT_MILLISECONDS = 1200; // for which a game's result is safe from a Space pressed by habit
const otherTabs = new BroadcastChannel("bgai.matches");

export async function matchPage(page, id, signal) {
  const state = await get(`matches/${encodeURIComponent(id)}`);
  if (signal.aborted) return;
  if (state.imported) return location.replace(`#/review/${state.id}`);
  const match = new MatchPage(state, signal);
  show(page, match.table.element, match.panel.element);
  match.accept(state);
}

class MatchPage {
  /** The action that is on its way to the server, or whose answer is being shown. */
  busy = false;
  mover = null;
  /** The tutor's objection, with the request that it stopped. */
  stop = null;
  arrows = [];
  /** Whether the board shows advice on the position before the turn, in place of the checkers moved so far. */
  previewing = false;
  /** How many callers wait for the bot's turn to end. */
  #waiting = 0;
  #exchange = null;
  #shownAt = 0;

  constructor(state, signal) {
    Object.assign(this, { state, signal, table: new Table(signal), draftKey: `bgai.draft.${state.dice.hash}` });
    this.table.names = state.names;
    this.table.board.side = state.side;
    this.witness = new DiceWitness(state);
    this.panel = new MatchPanel(this);
    onKeys(signal, (key) => this.#pressKey(key));
    otherTabs.addEventListener("message", ({ data }) => data === state.id && this.#catchUp(), { signal });
    document.addEventListener("visibilitychange", () => document.hidden || this.#catchUp(), { signal });
  }

  /** Take `state` as the truth. A tab that only follows another leaves the automatic steps to that one. */
  accept(state, { following = false } = {}) {
    Object.assign(this, { state, stop: null, arrows: [], previewing: false, mover: null, busy: false });
    this.#shownAt = Date.now();
    this.witness.see(state);
    if (state.turn) {
      const turn = new Turn(state.position, state.turn);
      const draft = recall("sessionStorage", this.draftKey);
      if (draft?.turn === this.#turnName) turn.gestures = draft.gestures;
      this.mover = new Mover(
        turn,
        () => this.#moved(),
        () => this.act("play"),
      );
    }
    this.panel.update();
    this.draw();
    if (!following) this.#goOn();
  }

  async #catchUp() {
    if (this.busy) return;
    const state = await get(`matches/${this.state.id}`);
    if (!this.busy && state.version > this.state.version) this.accept(state, { following: true });
  }

  /** Do what needs no decision. */
  async #goOn() {
    const { state } = this;
    if (this.signal.aborted || this.#waiting) return;
    if (this.can("continue")) return this.act("continue");
    if (!settings.autoRoll) return;
    const cannotMove = this.#cannotMove;
    if (!cannotMove && !(state.phase === "roll" && !this.can("double") && !this.can("drop"))) return;
    await pause(cannotMove ? 1300 : 150);
    if (this.state === state && !this.signal.aborted) await this.act(cannotMove ? "play" : "roll");
  }

  /** Unlike the match's version, it outlasts a resignation that is declined. */
  get #turnName() {
    const { id, dice, position } = this.state;
    return `${id} ${dice.rolls.length} ${position.xgid}`;
  }

  get #cannotMove() {
    return this.state.turn?.[0].length === 0;
  }

  can = (action) => this.state.allowed.includes(action);

  #moved() {
    const { turn } = this.mover;
    remember("sessionStorage", this.draftKey, { turn: this.#turnName, gestures: turn.gestures });
    this.draw();
  }

  /** Send an action. `details` may hold `level`, or `tutor: null` to overrule the tutor. */
  async act(action, details) {
    if (!this.busy && this.can(action)) await (this.#exchange = this.#send(action, details));
  }

  /** Resolves when an action can be sent. The bot's turn, if it is on show, is cut short. */
  async settled() {
    this.#waiting += 1;
    try {
      while (this.busy) await this.#exchange;
    } finally {
      this.#waiting -= 1;
    }
  }

  async #send(action, details) {
    const play = action === "play" ? this.mover.turn.play : undefined;
    const request = { version: this.state.version, action, play, tutor: settings.tutor || null, ...details };
    Object.assign(this, { busy: action, arrows: [], previewing: false });
    if (this.stop) this.table.reveal();
    this.draw();
    let answer;
    try {
      answer = await post(`matches/${this.state.id}/actions`, request);
    } catch (error) {
      return this.#recover(error);
    }
    if (answer.stopped) {
      Object.assign(this, { busy: false, stop: { action, advice: answer.stopped } });
      this.draw();
      return this.panel.showObjection(answer.stopped);
    }
    this.witness.see(answer, this.state);
    otherTabs.postMessage(this.state.id);
    this.panel.clearAdvice();
    if (answer.events.some(({ kind, player }) => kind === "reject" && player === BOT)) {
      toast(`${answer.names[BOT]} declines: it can still win more than that.`);
    }
    await playBack(this.table, answer.events, this.state.last_play, () => this.signal.aborted || this.#waiting);
    this.accept(answer);
  }

  /** After a refusal or a lost answer, show what the server has. The turn in progress is kept if it still applies. */
  async #recover(error) {
    if (!(error instanceof ApiError)) throw error;
    toast(error.message, "error");
    this.accept(await get(`matches/${this.state.id}`).catch(() => this.state), { following: true });
  }

  /** Start the turn again, or set the board to the play `steps`. */
  retry(steps = []) {
    Object.assign(this, { stop: null, arrows: [], previewing: false });
    this.table.reveal();
    if (this.mover) this.mover.follow(steps);
    else this.draw();
  }

  get hasMoved() {
    return this.mover?.turn.steps.length > 0;
  }

  /** Draw advised plays as arrows on the position before them. The checkers moved so far are kept for later. */
  point(advice, ...options) {
    this.arrows = options.flatMap((option) => arrowsFor(advice, option));
    this.previewing = this.hasMoved && this.arrows.length > 0;
    this.draw();
  }

  get mayHint() {
    return !this.busy && ["play", "double", "drop"].some(this.can) && !this.#cannotMove;
  }

  draw() {
    const { state, mover, table, stop } = this;
    const scene = { ...lastPlayMarks(state.last_play), ...mover?.scene, arrows: this.arrows };
    if (mover) {
      const { turn } = mover;
      const untouched = turn.steps.length === 0 && !turn.complete;
      if (untouched) scene.throws.push(...(lastPlayMarks(state.last_play).throws ?? []));
      if (turn.checkers[BOT].some((size, place) => size !== state.position.checkers[BOT][place])) scene.trail = null;
      if (!this.previewing && !untouched) scene.arrows = [];
    } else if (state.phase !== "roll") {
      scene.throws = [];
    }
    if (stop) Object.assign(scene, { sources: [], throws: mover ? mover.scene.throws : [] });
    if (this.previewing) {
      const throws = [{ player: mover.turn.player, dice: mover.turn.dice }];
      Object.assign(scene, { checkers: state.position.checkers, throws, sources: [], targets: [], selected: null });
    }
    table.draw(state.position, { ...scene, score: state.score });
    const [status, handler, left, right] = this.#choices();
    table.say(status);
    table.control(handler, left, right);
    table.element.dataset.waiting = this.busy ? "server" : stop ? "tutor" : state.phase;
    table.element.dataset.version = state.version;
  }

  /** The status line, the board's handler, and the buttons for its left and right halves. */
  #choices() {
    const { state, mover } = this;
    const [bot, { cube, resignation }] = [state.names[BOT], state.position];
    const offer = (label, action, kind) => this.can(action) && button(label, () => this.act(action), { class: kind });
    if (this.busy) return [this.busy === "roll" ? "Rolling…" : `${bot} is thinking…`];
    if (this.stop) {
      const again = button("Try again", () => this.retry(), { class: "primary" });
      const { action, advice } = this.stop;
      const label = ["Go ahead ", html("small", {}, `with ${advice.made}`)];
      const anyway = button(label, () => this.act(action, { tutor: null }));
      return [`The tutor stops you: that costs ${advice.error.toFixed(3)}.`, null, [again, anyway]];
    }
    if (this.previewing) {
      const back = () => this.point();
      const buttons = [button("Back to my play", back, { class: "primary" })];
      return [`Your ${mover.turn.play} is kept.`, { pick: back, dice: back, cancel: back }, buttons];
    }
    if (this.can("continue")) return [`${bot} is to play.`, null, [], [offer("Continue", "continue", "primary")]];
    if (state.phase === "over") {
      const review = state.games.length > 0 && link("Review", `#/review/${state.id}`, { class: "button" });
      const ending =
        state.winner == null ? "This match has ended." : `${state.winner ? "You win" : `${bot} wins`} the match.`;
      return [ending, null, [review], [link("New match", "#/", { class: "button primary" })]];
    }
    const double = ({ finger }) => (finger ? this.panel.askToDouble() : this.act("double"));
    const rolling = { dice: () => this.act("roll"), cube: this.can("double") ? double : null };
    if (state.phase === "opening") {
      const result = state.games.at(-1)?.result;
      const status = result ? `${resultText(result, state.names)}.` : "Each side throws one die. The higher starts.";
      return [status, result ? null : rolling, [], [offer(result ? "Next game" : "Start", "roll", "primary")]];
    }
    if (state.phase === "roll") {
      const status = this.can("drop")
        ? `${bot} beavers to ${cube}.`
        : this.can("double")
          ? "Roll or double."
          : "Your roll.";
      const toBeaver = [offer("Raccoon", "raccoon"), offer("Pass", "drop")];
      return [status, rolling, toBeaver, [offer("Double", "double"), offer("Roll", "roll", "primary")]];
    }
    if (state.phase === "doubled") {
      const buttons = [offer("Take", "take", "primary"), offer("Pass", "drop"), offer("Beaver", "beaver")];
      return [`${bot} doubles to ${2 * cube}.`, null, buttons];
    }
    if (state.phase === "resigned") {
      const status = `${bot} resigns a ${WIN_KINDS[resignation]}, ${count(cube * resignation, "point")}.`;
      return [status, null, [offer("Play on", "reject")], [offer("Accept", "accept", "primary")]];
    }
    if (this.#cannotMove) return ["You have no legal move.", mover, [offer("Continue", "play", "primary")]];
    const { turn } = mover;
    const status = turn.complete ? `Confirm ${turn.play}?` : `You have ${state.position.dice.join("-")} to play.`;
    return [status, mover, turnButtons(() => this.mover)];
  }

  #pressKey(key) {
    if (key === " " || key === "Enter") {
      // Space must never answer an offer, or pass over a result, by habit.
      const { phase, games } = this.state;
      const isNews = ["opening", "resigned"].includes(phase) && games.length > 0;
      const safe = phase !== "doubled" && !(isNews && Math.abs(Date.now() - this.#shownAt) < RESULT_MILLISECONDS);
      if (safe) this.table.element.querySelector(".controls button.primary")?.click();
    } else if (key === "h") this.panel.showHint();
    else if (Object.hasOwn(SHORTCUTS, key)) this.act(SHORTCUTS[key]);
    else return moveByKey(this.table, this.mover, key);
    return true;
  }
}
