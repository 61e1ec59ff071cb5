// Dice, the cube, and the marks that show a play.

import { svg } from "../dom.js";
import { motion } from "../settings.js";
import { BAR, OFF, RADIUS, translate } from "./geometry.js";
import { applyStep } from "./turn.js";

// Pips by their cell in a three-by-three grid.
const FACES = [[], [4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

function placed(element, spot) {
  element.style.transform = translate(spot);
  return element;
}

export function drawDie(value, classes, spot) {
  const pip = (cell) => svg("circle", { cx: 14 * ((cell % 3) - 1), cy: 14 * (Math.floor(cell / 3) - 1), r: 5.2 });
  const square = { x: -26, y: -26, width: 52, height: 52, rx: 10 };
  const body = svg(
    "g",
    {},
    svg("rect", { ...square, class: "shadow", y: -23 }),
    svg("rect", { ...square, class: "face" }),
    FACES[value].map(pip),
  );
  return placed(svg("g", { class: `die ${classes}` }, body), spot);
}

export function tumble(die, index) {
  const start = `translate(${70 - 30 * index}px, ${index % 2 ? 46 : -40}px) rotate(${260 + 70 * index}deg) scale(1.3)`;
  const frames = { transform: [start, "translate(0, 0) rotate(0deg) scale(1)"], opacity: [0, 1, 1, 1] };
  return die.firstChild.animate(frames, { duration: motion(420), easing: "cubic-bezier(.2, .7, .3, 1)" }).finished;
}

export function drawCube(value, offered, spot) {
  const square = svg("rect", { x: -26, y: -26, width: 52, height: 52, rx: 8 });
  const classes = `cube ${offered ? "offered" : ""} ${value > 99 ? "long" : ""}`;
  return placed(svg("g", { class: classes }, square, svg("text", {}, value)), spot);
}

function drawArrow(from, to, classes) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const angle = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  const neck = length - 26;
  return svg("path", {
    class: `arrow ${classes}`,
    d: `M0 -3A3 3 0 0 0 0 3L${neck} 5.5V14L${length - 3} 0L${neck} -14V-5.5Z`,
    transform: `translate(${from.x} ${from.y}) rotate(${angle})`,
  });
}

/** Where each step of a play lifts its checker and puts it down. */
function paths(geometry, checkers, player, steps) {
  return steps.map(([from, to]) => {
    const start = geometry.checker(player, from, checkers[player][from] - 1);
    checkers = applyStep(checkers, player, [from, to]);
    return [start, geometry.checker(player, to, checkers[player][to] - 1)];
  });
}

/** A play as arrows, from the position `checkers` before it. */
export function drawArrows(geometry, { checkers, player, steps, kind }) {
  return paths(geometry, checkers, player, steps).map(([from, to]) => drawArrow(from, to, kind));
}

/** A play that has been made: a ring where each checker was, and a dot on it where it is now. */
export function drawTrail(geometry, { checkers, player, steps }) {
  const change = Array(BAR + 1).fill(0);
  for (const [from, to] of steps) [change[from], change[to]] = [change[from] - 1, change[to] + 1];
  return change.flatMap((gained, place) =>
    Array.from({ length: Math.abs(gained) }, (_, index) => {
      const level = checkers[player][place] + Math.min(gained, 0) + index;
      if (gained < 0 && level >= geometry.capacity(place) && -gained < checkers[player][place]) return null;
      const { x: cx, y: cy } = geometry.checker(player, place, level);
      if (gained < 0) return svg("circle", { class: "vacated", cx, cy, r: RADIUS - 5 });
      return svg("circle", { class: "arrived", cx, cy, r: place === OFF ? 4 : RADIUS - 9 });
    }),
  );
}
