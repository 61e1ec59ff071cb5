// A match against the bot: the state from the server, the turn in progress, and what the player may do now.

import { ApiError, get, post } from "../api.js";
import { Mover, turnButtons } from "../board/mover.js";
import { Turn } from "../board/turn.js";
import { button, link, onKeys, show, toast } from "../dom.js";
import { WIN_KINDS, count } from "../format.js";
import { arrowsFor } from "../parts/advice.js";
import { BOT, lastPlayMarks, playBack } from "../parts/playback.js";
import { resultText } from "../parts/summary.js";
import { Table } from "../parts/table.js";
import { moveByKey } from "../parts/typing.js";
import { pause, recall, remember, settings } from "../settings.js";
import { MatchPanel } from "./match-panel.js";

const SHORTCUTS = { d: "double", t: "take", p: "drop", b: "beaver" };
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

  constructor(state, signal) {
    Object.assign(this, { state, signal, table: new Table(signal), draftKey: `bgai.draft.${state.dice.hash}` });
    this.table.names = state.names;
    this.panel = new MatchPanel(this);
    onKeys(signal, (key) => this.#pressKey(key));
    otherTabs.addEventListener("message", ({ data }) => data === state.id && this.#catchUp(), { signal });
    document.addEventListener("visibilitychange", () => document.hidden || this.#catchUp(), { signal });
  }

  /** Take `state` as the truth. A tab that only follows another leaves the automatic steps to that one. */
  accept(state, { following = false } = {}) {
    Object.assign(this, { state, stop: null, arrows: [], mover: null, busy: false });
    if (state.turn) {
      const turn = new Turn(state.position, state.turn);
      const draft = recall("sessionStorage", this.draftKey);
      if (draft?.version === state.version) turn.gestures = draft.gestures;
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
    if (this.signal.aborted) return;
    if (this.can("continue")) return this.act("continue");
    if (!settings.autoRoll) return;
    const cannotMove = this.#cannotMove;
    if (!cannotMove && !(state.phase === "roll" && !this.can("double") && !this.can("drop"))) return;
    await pause(cannotMove ? 1300 : 150);
    if (this.state === state && !this.signal.aborted) await this.act(cannotMove ? "play" : "roll");
  }

  get #cannotMove() {
    return this.state.turn?.[0].length === 0;
  }

  can = (action) => this.state.allowed.includes(action);

  #moved() {
    const { turn } = this.mover;
    remember("sessionStorage", this.draftKey, { version: this.state.version, gestures: turn.gestures });
    this.draw();
  }

  /** Send an action. `details` may hold `level`, or `tutor: null` to overrule the tutor. */
  async act(action, details) {
    if (this.busy || !this.can(action)) return;
    const play = action === "play" ? this.mover.turn.play : undefined;
    const request = { version: this.state.version, action, play, tutor: settings.tutor || null, ...details };
    Object.assign(this, { busy: action, arrows: [] });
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
      this.panel.showObjection(answer.stopped);
      return this.draw();
    }
    otherTabs.postMessage(this.state.id);
    this.panel.clearAdvice();
    if (answer.events.some(({ kind, player }) => kind === "reject" && player === BOT)) {
      toast(`${answer.names[BOT]} declines: it can still win more than that.`);
    }
    await playBack(this.table, answer.events, this.state.last_play, this.signal);
    this.accept(answer);
  }

  /** After a refusal or a lost answer, show what the server has. The turn in progress is kept if it still applies. */
  async #recover(error) {
    if (!(error instanceof ApiError)) throw error;
    toast(error.message, "error");
    this.accept(await get(`matches/${this.state.id}`).catch(() => this.state), { following: true });
  }

  retry() {
    Object.assign(this, { stop: null, arrows: [] });
    this.table.reveal();
    if (this.mover) this.mover.follow([]);
    else this.draw();
  }

  /** Draw one of the advised plays as arrows on the position before it. */
  point(advice, option) {
    this.arrows = arrowsFor(advice, option);
    if (this.mover && !this.stop) this.mover.follow([]);
    else this.draw();
  }

  get mayHint() {
    return !this.busy && ["play", "double", "take"].some(this.can) && !this.#cannotMove;
  }

  draw() {
    const { state, mover, table, stop } = this;
    const scene = { ...lastPlayMarks(state.last_play), ...mover?.scene, arrows: this.arrows };
    if (mover) {
      const { turn } = mover;
      const untouched = turn.steps.length === 0 && !turn.complete;
      if (untouched) scene.throws.push(...(lastPlayMarks(state.last_play).throws ?? []));
      if (turn.checkers[BOT].some((size, place) => size !== state.position.checkers[BOT][place])) scene.trail = null;
      if (stop && this.arrows.length) scene.checkers = state.position.checkers;
      else if (!untouched) scene.arrows = [];
    } else if (state.phase !== "roll") {
      scene.throws = [];
    }
    if (stop) Object.assign(scene, { sources: [], throws: mover ? mover.scene.throws : [] });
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
      const anyway = button("Go ahead", () => this.act(this.stop.action, { tutor: null }));
      return [`The tutor stops you: that costs ${this.stop.advice.error.toFixed(3)}.`, null, [again, anyway]];
    }
    if (this.can("continue")) return [`${bot} is to play.`, null, [], [offer("Continue", "continue", "primary")]];
    if (state.phase === "over") {
      const review = state.games.length > 0 && link("Review", `#/review/${state.id}`, { class: "button" });
      const ending =
        state.winner == null ? "This match has ended." : `${state.winner ? "You win" : `${bot} wins`} the match.`;
      return [ending, null, [review], [link("New match", "#/", { class: "button primary" })]];
    }
    const rolling = { dice: () => this.act("roll"), cube: this.can("double") ? () => this.act("double") : null };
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
      // Space must never answer a double by habit.
      if (this.state.phase !== "doubled") this.table.element.querySelector(".controls button.primary")?.click();
    } else if (key === "h") this.panel.showHint();
    else if (Object.hasOwn(SHORTCUTS, key)) this.act(SHORTCUTS[key]);
    else return moveByKey(this.table, this.mover, key);
    return true;
  }
}
