// The parts of the board that never move: frame, felt, points, trays and numbers.

import { svg } from "../dom.js";
import { POINTS, POINT_WIDTH } from "./geometry.js";

const stops = (colours) =>
  colours.map((colour, index) => svg("stop", { offset: index / (colours.length - 1), "stop-color": colour }));
const linear = (id, colours, direction) => svg("linearGradient", { id, ...direction }, stops(colours));
const radial = (id, colours, centre) => svg("radialGradient", { id, ...centre }, stops(colours));

function paints() {
  const lit = { cx: 0.36, cy: 0.3, r: 0.85 };
  return svg(
    "defs",
    {},
    linear("wood", ["#5d3d27", "#4a2f1e", "#573823", "#422a1b"], { x2: 1, y2: 1 }),
    linear("bar", ["#3b2517", "#5f3f29", "#65442c", "#3b2517"]),
    radial("felt", ["#2f6a5a", "#2a6052", "#1f4b40"], { r: 0.8 }),
    radial("white", ["#fffdf6", "#f1e9d6", "#cfc3a6"], lit),
    radial("black", ["#525a68", "#272c35", "#111318"], lit),
  );
}

function triangle(geometry, point) {
  const { x, y, direction } = geometry.point(geometry.bottom, point);
  const half = POINT_WIDTH / 2 - 1;
  const tip = y + direction * geometry.fieldHeight * 0.41;
  return svg("path", {
    class: point % 2 ? "point odd" : "point even",
    d: `M${x - half} ${y}H${x + half}L${x} ${tip}Z`,
  });
}

export function drawSurface(geometry) {
  const { width, height, middle, barWidth, top, fieldHeight } = geometry;
  const hinge = (y) => svg("rect", { class: "hinge", x: middle.x - 6, y: y - 20, width: 12, height: 40, rx: 2 });
  return [
    paints(),
    svg("rect", { class: "frame", x: 1, y: 1, width: width - 2, height: height - 2, rx: 14 }),
    svg("rect", { fill: "url(#bar)", x: middle.x - barWidth / 2, y: top, width: barWidth, height: fieldHeight }),
    svg("path", { class: "seam", d: `M${middle.x} 2V${height - 2}` }),
    [top + 110, top + fieldHeight - 110].map(hinge),
    geometry.halves().map((half) => svg("rect", { fill: "url(#felt)", ...half })),
    POINTS.map((point) => triangle(geometry, point)),
    geometry.halves().map((half) => svg("rect", { class: "lip", rx: 2, ...half })),
    [0, 1].map((player) => svg("rect", { class: "tray", rx: 6, ...geometry.tray(player) })),
  ];
}

/** The points' numbers as `player` counts them. */
export function drawNumbers(geometry, player) {
  return POINTS.map((point) => {
    const { x, y, direction } = geometry.point(player, point);
    return svg("text", { class: "number", x, y: y - direction * 14 }, point);
  });
}
