// The pieces of a review: both players' figures, the worst mistakes, and the list of plays.

import { grid, html, link, row } from "../dom.js";
import { WIN_KINDS, count, gradeClass, rating, shortened, signed } from "../format.js";

export const playerName = (names, player) => names[player] || `Player ${player + 1}`;

export function resultText({ winner, points, level, how }, names) {
  const manner = how === "dropped" ? "on a pass" : how === "resigned" ? "by resignation" : "";
  const name = playerName(names, winner);
  const wins = name === "You" ? "win" : "wins";
  return [name, wins, count(points, "point"), level > 1 && `with a ${WIN_KINDS[level]}`, manner]
    .filter(Boolean)
    .join(" ");
}

export function totalsTable(players, names, first) {
  const line = (player) => {
    const { pr, checker_pr, cube_pr, luck, rating: word } = players[player];
    const name = [html("bdi", {}, playerName(names, player)), html("small", { class: "muted" }, word ?? "")];
    return row([name, html("b", {}, rating(pr)), rating(checker_pr), rating(cube_pr), signed(luck, 2)]);
  };
  const pr = html("abbr", { title: "Performance rating: 500 times the mean error. Lower is better." }, "PR");
  return grid(["Player", pr, "Checkers", "Cube", "Luck"], [first, 1 - first].map(line), { class: "totals" });
}

/** The graded decisions in a reviewed game of the match numbered `match`, each knowing where it is. */
export const mistakesOf = (review, match) =>
  review.decisions.flatMap((each, index) => (each.grade ? [{ ...each, match, game: review.number, index }] : []));

/** The decisions that only eXtreme Gammon's stored analysis calls mistakes, in the same form and with its figures. */
export const xgMistakesOf = (review, match) =>
  review.decisions.flatMap((each, index) =>
    each.xg_grade && !each.grade
      ? [{ ...each, ...each.xg, grade: each.xg_grade, match, game: review.number, index }]
      : [],
  );

export function mistakesList(mistakes, most) {
  if (!mistakes.length) return html("p", { class: "muted" }, "No mistakes.");
  const item = ({ match, opponent, game, index, dice, made, best, error, grade }) => {
    const words = [
      html("span", { class: `badge ${gradeClass(grade)}`, title: grade }, error.toFixed(3)),
      html("span", {}, dice ? `${dice.join("")}: ` : "", made, html("small", { class: "muted" }, `Best: ${best}`)),
      html("small", { class: "muted" }, opponent ? `v ${shortened(opponent, 16)}` : `Game ${game}`),
    ];
    return html("li", {}, link(words, `#/review/${match}/${game}/${index + 1}`));
  };
  return html(
    "ol",
    { class: "mistakes" },
    mistakes
      .toSorted((a, b) => b.error - a.error)
      .slice(0, most)
      .map(item),
  );
}

/** A score sheet. `cell` draws one entry; entries have a `player`, and `left` is the player of the left column. */
export function playsList(entries, names, left, cell) {
  const rows = [];
  entries.forEach((entry, index) => {
    const column = entry.player === left ? 0 : 1;
    if (!rows.length || rows.at(-1).slice(column).some(Boolean)) rows.push(["", ""]);
    rows.at(-1)[column] = cell(entry, index);
  });
  const headings = ["#", ...[left, 1 - left].map((player) => html("bdi", {}, playerName(names, player)))];
  const sheet = grid(
    headings,
    rows.map((cells, index) => row([index + 1, ...cells])),
  );
  return html("div", { class: "sheet", tabindex: 0, role: "group", "aria-label": "List of plays" }, sheet);
}

export const playText = (dice, text) => [dice && html("span", { class: "roll" }, dice.join("")), text || "no move"];
