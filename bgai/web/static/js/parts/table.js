// The board with what belongs around it: a strip for each player, a status line, and buttons on the felt.

import { Board, colourOf } from "../board/board.js";
import { focusPlace } from "../board/input.js";
import { html, show } from "../dom.js";
import { capital, matchTitle, rating } from "../format.js";
import { settings } from "../settings.js";
import { playerName } from "./summary.js";

export const colourNames = () => [0, 1].map((player) => capital(colourOf(player)));

function stakes({ length, crawford, post_crawford, jacoby, beavers, has_cube }) {
  const notes = [!has_cube && "no cube", post_crawford && "post-Crawford", jacoby && "Jacoby", beavers && "beavers"];
  return [
    [matchTitle(length), ...notes].filter(Boolean).join(" · "),
    crawford && html("span", { class: "badge" }, "Crawford"),
  ];
}

export class Table {
  /** The players' names, or null to call them by their colours. */
  names = null;
  /** Their PRs, in a review. */
  ratings = [];

  constructor(signal) {
    this.board = new Board(signal);
    this.seats = [html("div", { class: "seat" }), html("div", { class: "seat" })];
    this.stakes = html("p", { class: "stakes" });
    this.status = html("p", { class: "status", role: "status" });
    this.sides = [html("div", { class: "controls left" }), html("div", { class: "controls right" })];
    this.element = html(
      "div",
      { class: "table" },
      html("div", { class: "strip" }, this.seats[0], this.stakes),
      html("div", { class: "felt" }, this.board.element, this.sides),
      html("div", { class: "strip" }, this.seats[1], this.status),
    );
    window.addEventListener("settings", () => this.board.scene && this.drawSeats(), { signal });
  }

  /** Resolves when the checkers have reached their places. */
  draw(position, extras, milliseconds) {
    const arrived = this.board.draw({ ...position, hideCube: !position.has_cube, ...extras }, milliseconds);
    this.drawSeats();
    return arrived;
  }

  /** Who sits at the bottom. */
  seat(player) {
    if (player === this.board.bottom) return;
    this.board.bottom = player;
    this.board.geometry = null;
  }

  say(text) {
    if (this.status.textContent !== text) this.status.textContent = text;
  }

  /** Hand the board to `handler`, and put buttons on its two halves. Unchanged buttons stay, and keep the focus. */
  control(handler, left = [], right = []) {
    this.board.handler = handler;
    this.board.element.classList.toggle("moving", Boolean(handler?.grab));
    [left, right].forEach((buttons, side) => {
      const [wanted, shown] = [buttons.filter(Boolean), [...this.sides[side].children]];
      const same = wanted.length === shown.length && wanted.every((button, index) => button.isEqualNode(shown[index]));
      if (!same) show(this.sides[side], wanted);
    });
  }

  /** On a phone, the panel may have pushed the board off the screen. */
  reveal() {
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** Put the keyboard on the rearmost checker that can move. */
  focus() {
    focusPlace(this.board, Math.max(1, ...(this.board.scene.sources ?? [])));
  }

  drawSeats() {
    const { scene, bottom, colourOf } = this.board;
    const names = this.names ?? colourNames();
    const figure = (value, label) => html("span", { class: "figure" }, html("b", {}, value), ` ${label}`);
    [1 - bottom, bottom].forEach((player, index) => {
      const checkers = scene.checkers[player];
      const pips = checkers.reduce((sum, size, place) => sum + size * place, 0);
      const owns = scene.cube_owner === player;
      this.seats[index].classList.toggle("to-act", scene.to_act === player);
      show(
        this.seats[index],
        html("span", { class: `token ${colourOf(player)}`, role: "img", "aria-label": colourOf(player) }),
        html("bdi", { class: "name" }, playerName(names, player)),
        html("span", { class: "score" }, html("span", { class: "unseen" }, "score "), scene.score[player]),
        settings.pips && figure(pips, pips === 1 ? "pip" : "pips"),
        checkers[0] > 0 && figure(checkers[0], "off"),
        this.ratings[player] != null && figure(rating(this.ratings[player]), "PR"),
        owns && html("span", { class: "unseen" }, `owns the cube at ${scene.cube}`),
      );
    });
    show(this.stakes, stakes(scene));
  }
}
