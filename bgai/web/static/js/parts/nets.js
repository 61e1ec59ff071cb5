// The menu of nets to play against.

import { get } from "../api.js";
import { field, html, show } from "../dom.js";
import { count, rating, shortened, signed } from "../format.js";

const WATCH_MILLISECONDS = 4000;

function strengthText({ games, strength }) {
  const withError = ({ mean, low, high }, write) =>
    `${write(mean)}${low == null ? "" : ` (${write(low)} to ${write(high)})`}`;
  const { pr, points_per_game: points, against } = strength ?? {};
  const measures = [
    pr && `PR ${withError(pr, rating)}`,
    points && `${withError(points, (value) => signed(value, 2))} points a game against the ${against} net`,
  ].filter(Boolean);
  return `${count(games, "game")} of training. ${measures.join("; ") || "Its strength was not measured"}.`;
}

/** The checkpoints of the server's runs. The list follows training, and is hidden while it is empty. */
export function netPicker(defaultName, checkpoints, chosen, signal) {
  const about = html("p", { class: "muted small strength" });
  const picker = html("select", { name: "checkpoint", onchange: describe });
  const element = html("div", { class: "part" }, field("Net", picker), about);

  function describe() {
    const net = checkpoints.find(({ id }) => id === (chosen = picker.value));
    about.textContent = net ? `${net.run}, ${net.name}: ${strengthText(net)}` : "";
  }

  function option({ id, run, dated, games, strength }) {
    const facts = [count(games, "game"), strength?.pr && `PR ${rating(strength.pr.mean)}`].filter(Boolean);
    const label = `${shortened(run, 14)}: ${dated ? "earlier" : "latest"} (${facts.join(", ")})`;
    return html("option", { value: id, selected: id === chosen }, label);
  }

  function draw() {
    const group = (run) =>
      html("optgroup", { label: shortened(run, 40) }, checkpoints.filter((each) => each.run === run).map(option));
    const runs = new Set(checkpoints.map(({ run }) => run));
    show(picker, html("option", { value: "" }, shortened(defaultName, 40)), [...runs].map(group));
    element.hidden = !checkpoints.length;
    describe();
  }

  async function watch() {
    const latest = document.hidden ? null : await get("opponents").catch(() => null);
    if (!latest || JSON.stringify(latest.checkpoints) === JSON.stringify(checkpoints)) return;
    ({ checkpoints } = latest);
    draw();
  }

  const timer = setInterval(watch, WATCH_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
  draw();
  return element;
}
