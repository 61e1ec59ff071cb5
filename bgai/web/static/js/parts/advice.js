// What the engine thinks of a decision: ranked plays or cube actions, and the reasons.

import { post } from "../api.js";
import { button, grid, html, row, toast } from "../dom.js";
import { capital, gradeClass, percent, signed } from "../format.js";

const chancesText = ([win, gammon, backgammon, loseGammon, loseBackgammon]) =>
  `Wins ${percent(win)} (gammon ${percent(gammon)}, backgammon ${percent(backgammon)}). ` +
  `Loses ${percent(1 - win)} (gammon ${percent(loseGammon)}, backgammon ${percent(loseBackgammon)}).`;

/** A play as arrows on the position that the advice is about. */
export function arrowsFor({ position }, option, kind) {
  if (!option?.steps) return [];
  const colour = kind ?? (option.loss === 0 ? "best" : option.made ? "mistake" : "other");
  return [{ checkers: position.checkers, player: position.turn, steps: option.steps, kind: colour }];
}

function playsTable(advice, choose) {
  const line = (option, index) => {
    const onclick = () => {
      rows.forEach((other) => other.classList.toggle("chosen", other === rows[index]));
      chances.textContent = chancesText(option.outcomes);
      choose?.(option);
    };
    const [win, gammon, , loseGammon] = option.outcomes.map((chance) => (100 * chance).toFixed(1));
    const shallower =
      option.plies < advice.options[0].plies && html("small", { class: "muted" }, `${option.plies}-ply`);
    const label = [button(option.label || "No move", null, { class: "bare" }), shallower];
    const worth = index === 0 ? signed(option.equity) : html("span", { class: "loss" }, `(${signed(-option.loss)})`);
    const classes = `${index === 0 ? "chosen" : ""} ${option.made ? `made ${gradeClass(advice.grade)}` : ""}`;
    return row([label, win, gammon, loseGammon, worth], { class: classes, onclick });
  };
  const rows = advice.options.map(line);
  const chances = html("p", { class: "muted small" }, chancesText(advice.options[0].outcomes));
  const gammons = (text, title) => html("abbr", { title }, text);
  const headings = ["Play", "Win", gammons("+G", "Wins a gammon"), gammons("−G", "Loses a gammon"), "Equity"];
  return [grid(headings, rows, { class: "options plays" }), chances];
}

function cubeTable({ cube: { no_double, double_take, double_pass, verdict, available } }) {
  const best = Math.max(no_double, Math.min(double_take, double_pass));
  const line = ([label, equity]) => {
    const difference = html("span", { class: "loss" }, equity === best ? "" : signed(equity - best));
    return row([label, signed(equity), difference], { class: equity === best && "chosen" });
  };
  const rows = [
    ["No double", no_double],
    ["Double, take", double_take],
    ["Double, pass", double_pass],
  ].map(line);
  return [
    html("p", { class: "verdict" }, verdict),
    available !== false && grid(["For the doubler", "Equity", "Difference"], rows, { class: "options" }),
  ];
}

/** `choose` is called with a play when its row is picked. */
export function optionsTable(advice, choose) {
  if (advice.cube) return cubeTable(advice);
  return advice.options.length > 0 && playsTable(advice, choose);
}

export const reasonsList = ({ reasons }) =>
  reasons.length > 0 &&
  html(
    "ul",
    { class: "reasons" },
    reasons.map((reason) => html("li", {}, reason)),
  );

/** One line on a decision that was made. */
export function judgementLine({ made, grade, error }) {
  const word = grade ? capital(grade) : error < 0.0005 ? "Best" : "Close";
  return html(
    "p",
    { class: "judgement" },
    html("span", { class: `badge ${gradeClass(grade) || "good"}` }, word),
    html("b", {}, made || "No move"),
    error >= 0.0005 && ` costs ${error.toFixed(3)}`,
  );
}

export async function saveDrills(mistakes) {
  for (const { xgid, made, error } of mistakes) await post("drills", { position: xgid, made, error });
  toast(mistakes.length === 1 ? "Saved as a drill." : `Saved ${mistakes.length} drills.`);
}
