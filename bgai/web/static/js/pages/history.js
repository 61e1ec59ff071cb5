// Every saved match, and PR over time.

import { get, post, remove } from "../api.js";
import { button, card, dialog, grid, html, link, row, select, show } from "../dom.js";
import { count, date, matchTitle, rating } from "../format.js";
import { progressChart } from "../parts/chart.js";
import { filePicker } from "../parts/importer.js";
import { HUMAN } from "../parts/playback.js";
import { playerName } from "../parts/summary.js";

const HERE = "";

/** The PR in each match of the player called `who`, or of whoever played the bot here. Oldest first. */
function progress(matches, who) {
  return matches.toReversed().flatMap(({ imported, names, players, created }) => {
    const totals = players?.[who === HERE ? (imported ? -1 : HUMAN) : names.indexOf(who)];
    return totals?.pr == null ? [] : [{ ...totals, title: `${date(created)}: PR ${rating(totals.pr)}` }];
  });
}

function progressCard(page, matches, chosen, choose) {
  const names = new Set(matches.filter(({ imported }) => imported).flatMap((match) => match.names));
  const players = [[HERE, "You, against the bot"], ...[...names].filter(Boolean).map((name) => [name, name])]
    .map(([who, label]) => [who, label, progress(matches, who)])
    .filter(([, , points]) => points.length);
  if (!players.length) return null;
  const [who, , points] =
    players.find(([each]) => each === chosen) ?? players.toSorted((a, b) => b[2].length - a[2].length)[0];
  const decisions = points.reduce((sum, point) => sum + point.decisions, 0);
  const overall = points.reduce((sum, point) => sum + point.pr * point.decisions, 0) / decisions;
  const picker = select(players, who, { "aria-label": "Player", onchange: ({ target }) => choose(target.value) });
  return card(
    "PR over time",
    html(
      "div",
      { class: "line wrap" },
      html("p", { class: "verdict" }, `PR ${rating(overall)} in ${count(decisions, "decision")}`),
      players.length > 1 && picker,
    ),
    progressChart(points, page.clientWidth - 60),
    html("p", { class: "muted small" }, "A dot for each match, and a line for the last ten together. Lower is better."),
  );
}

function matchRow(match, deleted) {
  const { id, names, score, length, over, imported, players, created, games } = match;
  const title = [1, 0].map((player) => playerName(names, player)).join(" – ");
  const confirm = () => {
    const erase = () => remove(`matches/${id}`).then(() => (box.close(), deleted()));
    const keep = button("Keep it", () => box.close(), { class: "primary", autofocus: true });
    const box = dialog(
      "Delete this match?",
      html("div", { class: "stack" }, title, button("Delete for good", erase), keep),
    );
  };
  const about = [matchTitle(length), date(created), imported ? "imported" : !over && "in progress"].filter(Boolean);
  const quiet = { class: "button quiet" };
  return row([
    [
      link(title, over && games ? `#/review/${id}` : `#/match/${id}`),
      html("small", { class: "muted" }, about.join(" · ")),
    ],
    `${score[1]}–${score[0]}`,
    players ? `${rating(players[1].pr)} / ${rating(players[0].pr)}` : "–",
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
  let [matches, who] = [[], null];

  function draw() {
    const rows = matches.map((match) => matchRow(match, load));
    const list = rows.length
      ? grid(["Match", "Score", "PR", "Actions"], rows, { class: "matches" })
      : "No matches yet.";
    const choose = (name) => ((who = name), draw());
    show(page, progressCard(page, matches, who, choose), card("Matches", list), card("Import", filePicker()));
  }

  async function load() {
    ({ matches } = await get("matches"));
    draw();
  }

  await load();
  for (const { id, unreviewed } of matches.filter((match) => match.unreviewed.length)) {
    for (const number of unreviewed) {
      // A match may be deleted while it waits here.
      if (!signal.aborted && matches.some((match) => match.id === id))
        await post(`matches/${id}/games/${number}/review`);
    }
    if (!signal.aborted) await load();
  }
}
