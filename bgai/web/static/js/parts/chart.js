// Line charts: winning chances through a game, and PR over time.

import { html, svg } from "../dom.js";
import { gradeClass, percent, rating } from "../format.js";
import { playerName } from "./summary.js";

const MARGIN = { left: 38, right: 10, top: 10, bottom: 10 };
const DATE = { width: 130, height: 18 }; // the room that one takes under a chart

/** `below` is room to leave under the chart. */
function axes({ width, height, below = 0, size, ticks, label, describe }) {
  const x = (index) => MARGIN.left + (width - MARGIN.left - MARGIN.right) * (size > 1 ? index / (size - 1) : 0.5);
  const y = (value) =>
    height - MARGIN.bottom - ((height - MARGIN.top - MARGIN.bottom) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
  const rule = (tick) => [
    svg("path", { class: "rule", d: `M${MARGIN.left} ${y(tick)}H${width - MARGIN.right}` }),
    svg("text", { x: MARGIN.left - 6, y: y(tick) }, describe(tick)),
  ];
  const attributes = { class: "chart", viewBox: `0 0 ${width} ${height + below}`, role: "img", "aria-label": label };
  const path = (values) => `M${values.map((value, index) => `${x(index)} ${y(value)}`).join("L")}`;
  return { x, y, path, element: svg("svg", attributes, ticks.map(rule)) };
}

/** `player`'s winning chances after each of a game's decisions. A click calls `choose` with the nearest one. */
export function chancesChart(decisions, { player, match, current, choose }) {
  const values = decisions.map(({ chance }) => (player === 0 ? chance : 1 - chance));
  const title = `${playerName(match.names, player)}: chances to win the ${match.length ? "match" : "game"}`;
  // One game of a long match moves its chances only a little.
  const low = Math.max(0, Math.floor(10 * Math.min(...values, 0.9) - 0.2) / 10);
  const high = Math.min(1, Math.ceil(10 * Math.max(...values, 0.1) + 0.2) / 10);
  const label = `${title}, from ${percent(values[0] ?? 0.5)} to ${percent(values.at(-1) ?? 0.5)}`;
  const describe = (tick) => `${Math.round(100 * tick)}%`;
  const [width, height, size] = [360, 120, values.length];
  const { x, y, path, element } = axes({ width, height, size, ticks: [low, (low + high) / 2, high], label, describe });
  if (!size) return null;
  element.append(
    svg("path", { class: "area", d: `${path(values)}V${y(low)}H${x(0)}Z` }),
    svg("path", { class: "line", d: path(values) }),
  );
  if (current != null) element.append(svg("path", { class: "cursor", d: `M${x(current)} ${y(low)}V${y(high)}` }));
  decisions.forEach((decision, index) => {
    const classes = `dot ${gradeClass(decision.grade)} ${decision.player === player ? "" : "theirs"}`;
    if (decision.grade) element.append(svg("circle", { class: classes, cx: x(index), cy: y(values[index]), r: 4 }));
  });
  element.addEventListener("click", (event) => {
    const spot = new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());
    const distances = values.map((_, index) => Math.abs(x(index) - spot.x) - (decisions[index].grade ? 4 : 0));
    choose(distances.indexOf(Math.min(...distances)));
  });
  return html("figure", {}, html("figcaption", { class: "muted small" }, title), element);
}

/** The points that have their day written under them: the first, the last, and as many between as there is room for. */
function datedIndexes(size, width) {
  const last = size - 1;
  const stride = Math.max(1, Math.ceil((last * DATE.width) / (width - MARGIN.left - MARGIN.right)));
  const indexes = Array.from({ length: size }, (_, index) => index);
  return indexes.filter((index) => index === 0 || index === last || (index % stride === 0 && index + stride <= last));
}

/** `points` are {pr, decisions, day}, oldest first. The line is the PR of the last ten matches together. */
export function progressChart(points, width) {
  const top = 10 * Math.ceil(Math.max(1, ...points.map(({ pr }) => pr)) / 10);
  const title = ({ day, pr }) => `${day}: PR ${rating(pr)}`;
  const label = `From ${title(points[0])} to ${title(points.at(-1))}`;
  const [height, size] = [170, points.length];
  const shape = { width, height, below: DATE.height, size, ticks: [0, top / 2, top], label, describe: String };
  const { x, y, path, element } = axes(shape);
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const trend = points.map((_, index) => {
    const recent = points.slice(Math.max(0, index - 9), index + 1);
    return sum(recent.map(({ pr, decisions }) => pr * decisions)) / sum(recent.map(({ decisions }) => decisions));
  });
  const dot = (point, index) =>
    svg("circle", { class: "dot", cx: x(index), cy: y(point.pr), r: 4 }, svg("title", {}, title(point)));
  const date = (index) => {
    const edge = size === 1 ? "" : index === 0 ? "first" : index === size - 1 ? "last" : "";
    return svg("text", { class: `date ${edge}`, x: x(index), y: height + DATE.height / 3 }, points[index].day);
  };
  element.append(...datedIndexes(size, width).map(date));
  element.append(svg("path", { class: "line", d: path(trend) }), ...points.map(dot));
  return element;
}
