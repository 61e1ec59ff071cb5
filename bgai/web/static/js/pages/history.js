// Every saved match, and PR over time.

import { get, remove } from "../api.js";
import { bookmark, changeBookmark, keepScroll } from "../bookmark.js";
import { button, card, confirmLoss, grid, html, link, row, select, show } from "../dom.js";
import { count, day, matchTitle, rating } from "../format.js";
import { progressChart } from "../parts/chart.js";
import { filePicker, importReport } from "../parts/importer.js";
import { playersOf, seatOf, usersAmong } from "../parts/players.js";
import { reviewAll } from "../parts/reviewing.js";
import { playerName } from "../parts/summary.js";
import { forget } from "../settings.js";

const byDateOfPlay = (a, b) => a.date.localeCompare(b.date) || a.id - b.id;

/** A player's PR in each of his wholly reviewed matches, oldest first. */
function progress({ who, matches }) {
  return matches.toSorted(byDateOfPlay).flatMap((match) => {
    const totals = match.unreviewed.length ? null : match.players?.[seatOf(who, match)];
    return totals?.pr == null ? [] : [{ ...totals, day: day(match.date) }];
  });
}

/** It is about the player who was `chosen`, and until then about the user. */
function progressCard(page, matches, chosen, choose) {
  const players = playersOf(matches);
  if (!players.length) return null;
  const player = players.find(({ who }) => who === chosen) ?? usersAmong(players)[0];
  const points = progress(player);
  const decisions = points.reduce((sum, point) => sum + point.decisions, 0);
  const overall = points.reduce((sum, point) => sum + point.pr * point.decisions, 0) / decisions;
  const verdict = points.length ? `PR ${rating(overall)} in ${count(decisions, "decision")}` : "No PR yet";
  const options = players.map(({ who, name }) => [who, name]);
  const picker = select(options, player.who, {
    "aria-label": "Player",
    onchange: ({ target }) => choose(target.value),
  });
  const key = "A dot for each match, by the date of play, and a line for the last ten together. Lower is better.";
  return card(
    "PR over time",
    html("div", { class: "line wrap" }, html("p", { class: "verdict" }, verdict), players.length > 1 && picker),
    points.length > 0 && [progressChart(points, page.clientWidth - 60), html("p", { class: "muted small" }, key)],
  );
}

function matchRow(match, deleted) {
  const { id, names, score, length, over, imported, players, date, dated, games, unreviewed, same_as, damaged } = match;
  const title = [1, 0].map((player) => playerName(names, player)).join(" – ");
  const erase = async () => {
    await remove(`matches/${id}`);
    for (const kind of ["dice", "seat"]) forget("localStorage", `bgai.${kind}.${id}.`);
    await deleted();
  };
  const confirm = () => confirmLoss("Delete this match?", title, "Delete for good", erase);
  const about = [
    matchTitle(length),
    dated ? day(date) : `imported on ${day(date)}`,
    !over && "in progress",
    damaged && "damaged file",
    same_as && "a second copy, counted once",
  ].filter(Boolean);
  const partly = unreviewed.length > 0 && `so far: ${games - unreviewed.length} of ${games} games`;
  const quiet = { class: "button quiet" };
  return row([
    [
      link(title, over && games ? `#/review/${id}` : `#/match/${id}`),
      html("small", { class: "muted" }, about.join(" · ")),
    ],
    `${score[1]}–${score[0]}`,
    players ? [`${rating(players[1].pr)} / ${rating(players[0].pr)}`, html("small", { class: "note" }, partly)] : "–",
    html(
      "div",
      { class: "line wrap end" },
      games > 0 && link("Review", `#/review/${id}`, quiet),
      games > 0 && link(".mat", `/api/matches/${id}/mat`, { ...quiet, download: "" }),
      button("Delete", confirm, quiet),
    ),
  ]);
}

export async function historyPage(page, _address, signal) {
  let matches = [];
  const [chart, list] = [html("div", { class: "part" }), html("div", { class: "part" })];
  show(page, importReport(), chart, card("Matches", list), card("Import", filePicker()));

  function draw() {
    if (signal.aborted) return;
    const rows = matches.toSorted((a, b) => byDateOfPlay(b, a)).map((match) => matchRow(match, load));
    const choose = (who) => (changeBookmark({ who }), draw());
    show(chart, progressCard(page, matches, bookmark().who, choose));
    show(list, rows.length ? grid(["Match", "Score", "PR", "Actions"], rows, { class: "matches" }) : "No matches yet.");
  }

  async function load() {
    ({ matches } = await get("matches"));
    draw();
  }

  await load();
  keepScroll(signal);
  await reviewAll(matches, signal, load);
}
