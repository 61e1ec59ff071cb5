// Setting up a position by hand: the checkers on the board, and the rest in a form.

import { BAR, OFF, RADIUS } from "../board/geometry.js";
import { button, checkbox, chips, field, html, select } from "../dom.js";
import { matchTitle } from "../format.js";
import { colourNames } from "../parts/table.js";

const START = { 24: 2, 13: 5, 8: 3, 6: 5 };
const ROLLS = [1, 2, 3, 4, 5, 6].flatMap((high) => Array.from({ length: high }, (_, low) => `${high}${low + 1}`));

function side(piles) {
  const checkers = Array.from({ length: 26 }, (_, place) => piles[place] ?? 0);
  checkers[OFF] = 15 - checkers.reduce((sum, size) => sum + size);
  return checkers;
}

export class Editor {
  /** `changed` gets the whole setup, in the form that the API takes. */
  constructor(board, position, changed) {
    Object.assign(this, { board, changed, checkers: position.checkers.map((piles) => [...piles]) });
    const [top, bottom] = colourNames();
    const players = [
      [1, bottom],
      [0, top],
    ];
    const score = (name, player) =>
      html("input", { type: "number", name, min: 0, max: 9999, value: position.score[player] });
    const lengths = Array.from({ length: Math.max(25, position.length) + 1 }, (_, length) => [
      length,
      matchTitle(length),
    ]);
    const turns = [
      ["", "Before the roll"],
      ["doubled", "Has doubled"],
      ...ROLLS.map((roll) => [roll, `Rolled ${roll}`]),
    ];
    const cubes = [
      ["", "Centred"],
      ["none", "No cube"],
    ];
    for (let value = 2; value <= Math.max(64, position.cube); value *= 2) {
      cubes.push(...players.map(([owner, name]) => [`${value} ${owner}`, `${name} owns ${value}`]));
    }
    const cube = !position.has_cube
      ? "none"
      : position.cube_owner == null
        ? ""
        : `${position.cube} ${position.cube_owner}`;
    const rule = (label, name) => checkbox(label, { name, checked: position[name] });
    const layout = (label, piles) => button(label, () => this.#lay(piles), { class: "quiet" });
    this.element = html(
      "form",
      { class: "stack", onchange: () => this.#report(), onsubmit: (event) => event.preventDefault() },
      html(
        "div",
        { class: "line wrap base" },
        chips("Place", "brush", players, 1),
        layout("Clear", {}),
        layout("Opening", START),
      ),
      html(
        "p",
        { class: "muted small" },
        "Click a point at the height that its pile should reach. " +
          "A click on the top checker takes it away, and on a pile of five adds one.",
      ),
      html(
        "div",
        { class: "pair" },
        field("On roll", select(players, position.turn, { name: "turn" })),
        field("Dice", select(turns, position.doubled ? "doubled" : (position.dice?.join("") ?? ""), { name: "dice" })),
        field("Cube", select(cubes, cube, { name: "cube" })),
        field("Stakes", select(lengths, position.length, { name: "points" })),
        field(`${bottom}'s score`, score("bottom", 1)),
        field(`${top}'s score`, score("top", 0)),
      ),
      html(
        "div",
        { class: "line wrap" },
        rule("Crawford game", "crawford"),
        rule("Jacoby", "jacoby"),
        rule("Beavers", "beavers"),
      ),
    );
    this.#enableRules();
  }

  get #brush() {
    return Number(this.element.elements.brush.value);
  }

  #enableRules() {
    const { points, crawford, jacoby, beavers } = this.element.elements;
    crawford.disabled = points.value === "0";
    jacoby.disabled = beavers.disabled = !crawford.disabled;
  }

  #report() {
    this.#enableRules();
    const values = new FormData(this.element);
    const [dice, cube] = [values.get("dice"), values.get("cube")];
    const [value, owner] = cube.includes(" ") ? cube.split(" ").map(Number) : [1, null];
    this.changed({
      checkers: this.checkers.map((piles) => [...piles]),
      turn: Number(values.get("turn")),
      dice: ROLLS.includes(dice) ? [...dice].map(Number) : null,
      doubled: dice === "doubled",
      cube: value,
      cube_owner: owner,
      has_cube: cube !== "none",
      length: Number(values.get("points")),
      score: [Number(values.get("top")), Number(values.get("bottom"))],
      ...Object.fromEntries(["crawford", "jacoby", "beavers"].map((name) => [name, values.has(name)])),
    });
  }

  #lay(piles) {
    this.checkers = [side(piles), side(piles)];
    this.#report();
  }

  /** Give `player` the number of checkers that `resize` wants on a place of the board, as far as his tray allows. */
  #set(player, place, resize) {
    if (place === OFF) return;
    const own = place === BAR || player === this.board.player ? place : 25 - place;
    const [mine, theirs] = [this.checkers[player], this.checkers[1 - player]];
    const size = Math.max(0, Math.min(resize(mine[own], own), mine[own] + mine[OFF]));
    [mine[OFF], mine[own]] = [mine[OFF] + mine[own] - size, size];
    if (size && own !== BAR) [theirs[OFF], theirs[25 - own]] = [theirs[OFF] + theirs[25 - own], 0];
    this.#report();
  }

  /** The right mouse button places the other colour. */
  pick(place, { spot, other }) {
    const player = other ? 1 - this.#brush : this.#brush;
    const { geometry } = this.board;
    this.#set(player, place, (size, own) => {
      if (!spot) return size + 1;
      const near = (index) => Math.abs(geometry.checker(player, own, index).y - spot.y) <= RADIUS + 1;
      const capacity = geometry.capacity(own);
      const height = Array.from({ length: capacity }, (_, index) => near(index)).indexOf(true) + 1;
      if (!height || (height === capacity && size >= capacity)) return size + 1;
      return height === size ? size - 1 : height;
    });
  }

  key(place, key) {
    const change = { "+": 1, "=": 1, "-": -1 }[key];
    if (change) this.#set(this.#brush, place, (size) => size + change);
    else if (/^\d$/.test(key)) this.#set(this.#brush, place, () => Number(key));
    else return false;
    return true;
  }
}
