// Making a play without the pointer.

import { ApiError, post } from "../api.js";
import { button, dialog, field, html } from "../dom.js";

/** Ask for a play in notation. The server reads it, and it is set up on the board, ready to confirm. */
function askForPlay(mover) {
  const input = html("input", { autocomplete: "off", spellcheck: "false", maxlength: 100, placeholder: "8/5 6/5" });
  const problem = html("p", { class: "problem", role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    try {
      mover.follow((await post("play", { position: mover.turn.position.xgid, play: input.value })).steps);
      box.close();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      problem.textContent = error.message;
    }
  }
  const label = `Your play of ${mover.turn.position.dice.join("-")}`;
  const submit = button("Move", null, { type: "submit", class: "primary" });
  const box = dialog("Type a play", html("form", { class: "stack", onsubmit }, field(label, input), problem, submit));
}

/** The keys of any page on which checkers are moved. Returns whether `key` was one of them. */
export function moveByKey(table, mover, key) {
  if (!mover || table.board.handler !== mover) return false;
  if (key === "m") askForPlay(mover);
  else if (key === "u" || key === "Backspace") mover.undo();
  else if (key === "Escape") mover.cancel();
  else if (key === "ArrowLeft" || key === "ArrowRight") table.focus();
  else return false;
  return true;
}
