// What the engine thinks of a decision: ranked plays or cube actions, and the reasons.

import { post } from "../api.js";
import { button, grid, html, row, toast } from "../dom.js";
import { capital, count, gradeClass, percent, signed } from "../format.js";

function chancesText(name, [win, gammon, backgammon, loseGammon, loseBackgammon]) {
  const s = name === "You" ? "" : "s";
  return (
    `${name} win${s} ${percent(win)} of games (gammon ${percent(gammon)}, backgammon ${percent(backgammon)}) ` +
    `and lose${s} ${percent(1 - win)} (gammon ${percent(loseGammon)}, backgammon ${percent(loseBackgammon)}).`
  );
}

/** A play as arrows on the position that the advice is about. */
export function arrowsFor({ position }, option, kind) {
  if (!option?.steps) return [];
  const colour = kind ?? (option.loss === 0 ? "best" : option.made ? "mistake" : "other");
  return [{ checkers: position.checkers, player: position.turn, steps: option.steps, kind: colour }];
}

function playsTable(advice, { choose, name }) {
  const line = (option, index) => {
    const onclick = () => {
      rows.forEach((other) => other.classList.toggle("chosen", other === rows[index]));
      chances.textContent = chancesText(name, option.outcomes);
      choose?.(option);
    };
    const [win, gammon, , loseGammon] = option.outcomes.map((chance) => (100 * chance).toFixed(1));
    const [depth, deepest] = [option, advice.options[0]].map(({ games, plies }) =>
      games ? count(games, "game") : `${plies}-ply`,
    );
    const shallower = depth !== deepest && html("small", { class: "muted" }, depth);
    const error = option.games && html("small", { class: "muted error" }, `± ${option.error.toFixed(3)}`);
    const label = [button(option.label || "No move", null, { class: "bare", "data-repeats": "option" }), shallower];
    const worth = index === 0 ? signed(option.equity) : html("span", { class: "loss" }, `(${signed(-option.loss)})`);
    const classes = `${index === 0 ? "chosen" : ""} ${option.made ? `made ${gradeClass(advice.grade)}` : ""}`;
    return row([label, win, gammon, loseGammon, [worth, error]], { class: classes, onclick });
  };
  const rows = advice.options.map(line);
  const chances = html("p", { class: "muted small" }, chancesText(name, advice.options[0].outcomes));
  const gammons = (text, title) => html("abbr", { title }, text);
  const headings = ["Play", "Win", gammons("+G", "Wins a gammon"), gammons("−G", "Loses a gammon"), "Equity"];
  return [grid(headings, rows, { class: "options plays" }), chances];
}

/** Each answer to a double, with its equity for the doubler. */
function answers({ cube: { double_take, double_pass }, position }) {
  const beaver = position.beavers && (position.doubled || double_take < 0) ? [["beaver", 2 * double_take]] : [];
  return [["take", double_take], ["pass", double_pass], ...beaver];
}

/** The player who is doubled needs only his own half of the verdict. */
export const cubeVerdict = ({ cube, position }) =>
  position.doubled && cube.verdict.includes(", ") ? capital(cube.verdict.split(", ").at(-1)) : cube.verdict;

/** The `choices` of the player who must decide, as [label, his equity], and his equity with `best` play. */
function cubeChoices(advice) {
  const { cube, position } = advice;
  const freely = (choices) => ({ choices, best: Math.max(...choices.map(([, equity]) => equity)) });
  if (position.beavered) return freely(Object.entries(cube.replies).map(([reply, equity]) => [capital(reply), equity]));
  const doubles = answers(advice);
  if (position.doubled) return freely(doubles.map(([answer, equity]) => [capital(answer), -equity]));
  if (cube.available === false) return freely([["Roll", cube.no_double]]);
  return {
    choices: [["No double", cube.no_double], ...doubles.map(([answer, equity]) => [`Double, ${answer}`, equity])],
    best: Math.max(cube.no_double, Math.min(...doubles.map(([, equity]) => equity))),
  };
}

function cubeTable(advice, { name }) {
  const { choices, best } = cubeChoices(advice);
  const line = ([label, equity]) => {
    const difference = html("span", { class: "loss" }, equity === best ? "" : signed(equity - best));
    return row([label, signed(equity), difference], { class: equity === best && "chosen" });
  };
  const headings = [html("bdi", {}, `For ${name === "You" ? "you" : name}`), "Equity", "Difference"];
  return [
    html("p", { class: "verdict" }, cubeVerdict(advice)),
    grid(headings, choices.map(line), { class: "options" }),
  ];
}

const SOURCES = {
  table: "From the bearoff tables, not the net.",
  "race model": "The winning chances are the race model's, not the net's.",
  certain: "No dice can change who wins.",
};

function sourceLine({ cube, options }) {
  const source = cube?.source ?? options[0]?.source;
  return source && html("p", { class: "muted small source" }, SOURCES[source]);
}

/** `name` is that of the player who must decide, and `choose` is called with a play when its row is picked. */
export function optionsTable(advice, { name, choose }) {
  if (advice.cube) return [...cubeTable(advice, { name }), sourceLine(advice)];
  return advice.options.length > 0 && [...playsTable(advice, { choose, name }), sourceLine(advice)];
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

/** Resolves to the drills. */
export async function saveDrills(mistakes) {
  const drills = [];
  for (const { xgid, made, error } of mistakes) drills.push(await post("drills", { position: xgid, made, error }));
  const added = drills.filter((drill) => drill.new).length;
  const kept = added < drills.length ? " Those saved before keep their progress." : "";
  if (drills.length > 1) toast(`Saved ${count(added, "new drill")}.${kept}`);
  else toast(added ? "Saved as a drill." : "That is a drill already, and keeps its progress.");
  return drills;
}
