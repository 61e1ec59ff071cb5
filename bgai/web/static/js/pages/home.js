// Starting a match, or going back to one.

import { get, post } from "../api.js";
import { button, card, checkbox, chips, field, html, link, select, show } from "../dom.js";
import { date, decider, matchTitle } from "../format.js";
import { filePicker } from "../parts/importer.js";
import { netPicker } from "../parts/nets.js";
import { colourNames } from "../parts/table.js";
import { changeSettings, settings } from "../settings.js";

const LENGTHS = Array.from({ length: 26 }, (_, length) => [length, matchTitle(length)]);
const SWITCHES = ["cube", "jacoby", "beavers", "nackgammon"];

function sidePicker(position) {
  const { doubled, dice, xgid } = position;
  const task = doubled ? "who is doubled" : dice ? `to play ${dice.join("-")}` : "on roll";
  const side = (player) => [player, `${colourNames()[player]}${player === decider(position) ? `, ${task}` : ""}`];
  return [chips("You play", "side", [1, 0].map(side), decider(position)), html("code", {}, xgid)];
}

/** `position` is one to start from, which brings its own score and rules. */
function newMatchForm({ levels, default_level, default_net, checkpoints }, position, signal) {
  const last = settings.newMatch;
  const about = html("p", { class: "muted small about" });
  const rule = (label, name) => checkbox(label, { name, checked: last[name] });
  const form = html(
    "form",
    { class: "stack", onchange: adjust, onsubmit: start },
    chips(
      "Opponent",
      "level",
      levels.map(({ id, name }) => [id, name]),
      last.level ?? default_level,
    ),
    about,
    netPicker(default_net, checkpoints, last.checkpoint, signal),
    html(
      "div",
      { class: "pair" },
      field("Your name", html("input", { name: "player", value: last.name, maxlength: 40, autocomplete: "nickname" })),
      !position && field("Play", select(LENGTHS, last.length, { name: "points" })),
    ),
    position
      ? sidePicker(position)
      : html(
          "div",
          { class: "line wrap" },
          rule("Doubling cube", "cube"),
          rule("Jacoby rule", "jacoby"),
          rule("Beavers", "beavers"),
          rule("Nackgammon", "nackgammon"),
        ),
    button("Start the match", null, { type: "submit", class: "primary large" }),
  );
  const inputs = form.elements;

  function adjust() {
    about.textContent = levels.find(({ id }) => id === inputs.level.value)?.description ?? "";
    if (!position)
      inputs.jacoby.disabled = inputs.beavers.disabled = inputs.points.value !== "0" || !inputs.cube.checked;
  }

  async function start(event) {
    event.preventDefault();
    const values = new FormData(form);
    const who = {
      name: values.get("player"),
      level: values.get("level"),
      checkpoint: values.get("checkpoint") || null,
    };
    const rulesBy = (isOn) =>
      !position && {
        length: Number(values.get("points")),
        ...Object.fromEntries(SWITCHES.map((name) => [name, isOn(name)])),
      };
    // A box that is greyed out does not count for this match, but stays ticked for the next money game.
    changeSettings({ newMatch: { ...settings.newMatch, ...who, ...rulesBy((name) => inputs[name].checked) } });
    const rules = rulesBy((name) => values.has(name));
    const from = position && { position: position.xgid, side: Number(values.get("side")) };
    event.submitter.disabled = true;
    try {
      location.hash = `#/match/${(await post("matches", { ...who, ...rules, ...from })).id}`;
    } finally {
      event.submitter.disabled = false;
    }
  }

  adjust();
  return form;
}

function unfinished(matches) {
  const item = ({ id, names, score, length, updated }) => {
    const words = [
      html("bdi", {}, names[0]),
      html("small", { class: "muted" }, `${matchTitle(length)} · ${date(updated)}`),
    ];
    return html("li", {}, link([html("span", {}, words), html("b", {}, `${score[1]}–${score[0]}`)], `#/match/${id}`));
  };
  const open = matches
    .filter(({ over }) => !over)
    .sort((a, b) => b.updated.localeCompare(a.updated))
    .slice(0, 5);
  return open.length > 0 && card("Go on with a match", html("ul", { class: "resume" }, open.map(item)));
}

export async function homePage(page, id, signal) {
  const start = id ? post("position", { position: id }) : null;
  const [opponents, { matches }, position] = await Promise.all([get("opponents"), get("matches"), start]);
  if (signal.aborted) return;
  show(
    page,
    card(position ? "Play on from a position" : "New match", newMatchForm(opponents, position, signal)),
    html("aside", {}, unfinished(matches), card("Review one of your own matches", filePicker())),
  );
}
