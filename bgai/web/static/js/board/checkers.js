// The thirty checkers. Each keeps its element, so that any change of position can be shown as movement.

import { svg } from "../dom.js";
import { motion } from "../settings.js";
import { OFF, PLACES, RADIUS, translate } from "./geometry.js";

function drawChecker(colour, compact) {
  const [width, height] = compact ? [19, 42] : [54, 15];
  return svg(
    "g",
    { class: `checker ${colour}` },
    svg("circle", { class: "shadow", r: RADIUS, cx: 1, cy: 2.5 }),
    svg("circle", { class: "face", r: RADIUS - 0.5 }),
    svg("circle", { class: "groove", r: RADIUS - 9 }),
    svg("rect", { class: "edge", x: -width / 2, y: -height / 2, width, height, rx: 4 }),
    svg("text"),
  );
}

export class Checkers {
  #spots = new Map();

  constructor(layer, geometry, colours, counts) {
    Object.assign(this, { layer, geometry });
    const pile = (player, size) => Array.from({ length: size }, () => drawChecker(colours[player], geometry.compact));
    this.piles = counts.map((side, player) => side.map((size) => pile(player, size)));
    layer.replaceChildren(...this.piles.flat(2));
    this.#settle(0);
  }

  top = (player, place) => this.piles[player][place].at(-1);

  /** Move as few checkers as will give `counts`. Resolves when they have arrived. */
  arrange(counts, milliseconds) {
    this.piles.forEach((piles, player) => {
      const lifted = piles.flatMap((pile, place) => pile.splice(counts[player][place]));
      for (const place of PLACES) {
        piles[place].push(...lifted.splice(0, counts[player][place] - piles[place].length));
      }
    });
    return this.#settle(motion(milliseconds));
  }

  /** Carry a checker under the pointer, until the next `arrange`. */
  carry(checker, spot) {
    if (checker !== this.layer.lastChild) this.layer.append(checker);
    checker.lastChild.textContent = "";
    this.#put(checker, spot);
  }

  #put(checker, spot) {
    this.#spots.set(checker, spot);
    checker.style.transform = translate(spot);
  }

  #settle(duration) {
    const flights = [];
    this.piles.forEach((piles, player) =>
      piles.forEach((pile, place) =>
        pile.forEach((checker, index) => {
          const hidesOthers = index === pile.length - 1 && pile.length > this.geometry.capacity(place);
          checker.lastChild.textContent = hidesOthers ? pile.length : "";
          checker.classList.toggle("off", place === OFF);
          checker.classList.toggle("piled", index >= this.geometry.capacity(place));
          const [from, to] = [this.#spots.get(checker), this.geometry.checker(player, place, index)];
          const moves = from && (from.x !== to.x || from.y !== to.y);
          if (moves || hidesOthers) this.layer.append(checker);
          this.#put(checker, to);
          if (moves && duration) flights.push(fly(checker, from, to, duration));
        }),
      ),
    );
    return Promise.allSettled(flights);
  }
}

function fly(checker, from, to, duration) {
  const halfway = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
  const frames = [`${translate(from)} scale(1)`, `${translate(halfway)} scale(1.14)`, `${translate(to)} scale(1)`];
  return checker.animate({ transform: frames }, { duration, easing: "ease-in-out" }).finished;
}
