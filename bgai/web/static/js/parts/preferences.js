// The settings dialog.

import { checkbox, chips, dialog, html } from "../dom.js";
import { changeSettings, settings } from "../settings.js";

const KEYS = [
  ["Space", "roll, confirm, next game"],
  ["← → ↑ ↓, Enter", "choose, pick up and put down a checker"],
  ["M", "type the play, such as 8/5 6/5"],
  ["U", "undo"],
  ["H", "hint"],
  ["D, T, P, B, R", "double, take, pass, beaver, raccoon"],
];

export function openPreferences() {
  const choice = (legend, name, options) => chips(legend, name, options, settings[name]);
  const toggle = (label, name) => checkbox(label, { name, checked: settings[name] });
  const onchange = ({ target: { name, type, checked, value } }) =>
    changeSettings({ [name]: type === "checkbox" ? checked : name === "pace" ? Number(value) : value });
  dialog(
    "Settings",
    html(
      "form",
      { class: "stack", onchange },
      choice("Your home board", "home", [
        ["left", "Left"],
        ["right", "Right"],
      ]),
      choice("Your checkers", "colour", [
        ["white", "White"],
        ["black", "Black"],
      ]),
      choice("Animation", "pace", [
        [1.7, "Slow"],
        [1, "Normal"],
        [0.5, "Fast"],
        [0, "Off"],
      ]),
      toggle("One click moves a checker by the left die", "oneClick"),
      toggle("Roll and pass for me when I have no choice", "autoRoll"),
      toggle("Show pip counts", "pips"),
    ),
    html("h3", {}, "Keys"),
    html(
      "dl",
      { class: "keys" },
      KEYS.map(([key, meaning]) => [html("dt", {}, key), html("dd", {}, meaning)]),
    ),
  );
}
