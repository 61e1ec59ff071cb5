// "My game": where one player loses equity, over all his stored matches. Each topic opens to its positions.

import { get, post } from "../api.js";
import { bookmark, changeBookmark, keepScroll } from "../bookmark.js";
import { button, card, checkbox, grid, html, link, row, show, visit } from "../dom.js";
import { capital, count, rating } from "../format.js";
import { saveDrills } from "../parts/advice.js";
import { playersOf, usersAmong } from "../parts/players.js";
import { reviewAll } from "../parts/reviewing.js";
import { mistakesList } from "../parts/summary.js";
import { changeSettings } from "../settings.js";

const NAMES_ON_SHOW = 6;
const WORST = 10;
const REFRESH_MILLISECONDS = 5000;

const withInterval = (pr) => [
  rating(pr?.mean),
  pr?.low != null && html("small", { class: "muted" }, `${rating(Math.max(0, pr.low))} to ${rating(pr.high)}`),
];

function drillButton(label, mistakes, attributes) {
  const drill = async () => visit(`#/drills/${(await saveDrills(mistakes)).map(({ id }) => id)}`);
  return mistakes.length > 0 && button(label, drill, { class: "quiet", ...attributes });
}

/** `opened` holds the topics whose positions are on show. */
function topicsTable(heading, topics, mistakes, opened) {
  const rows = ({ topic, decisions, mistakes: errors, error, share, pr, enough }) => {
    const positions = mistakes.filter((mistake) => mistake.topics.includes(topic));
    const list = html("td", { colspan: 5 }, mistakesList(positions, positions.length));
    const details = html("tr", { class: "positions", hidden: !opened.has(topic) }, list);
    const toggle = ({ currentTarget }) => {
      details.hidden = opened.delete(topic) || !opened.add(topic);
      currentTarget.ariaExpanded = String(!details.hidden);
      changeBookmark({ opened: [...opened] });
    };
    const name = button(capital(topic), toggle, { class: "bare opens", "aria-expanded": String(!details.hidden) });
    const about = `${count(errors, "mistake")} in ${count(decisions, "decision")}${enough ? "" : ": too few to judge"}`;
    const cells = [
      [name, html("small", { class: "muted" }, about)],
      [error.toFixed(2), html("meter", { value: share, title: `${Math.round(100 * share)}% of all that was lost` })],
      withInterval(pr),
      drillButton("Drill", positions, { "aria-label": `Drill ${topic}` }),
    ];
    return [row(cells), details];
  };
  const headings = [heading, "Equity lost", "PR", html("span", { class: "unseen" }, "Drills")];
  return grid(headings, topics.map(rows), { class: "topics" });
}

function overview({ matches, totals, pr, trend, advice, study_first, mistakes }) {
  const interval = pr?.low == null ? "" : `95% interval ${rating(Math.max(0, pr.low))} to ${rating(pr.high)}. `;
  const size = `${count(totals.decisions, "decision")} in ${matches} match${matches === 1 ? "" : "es"}`;
  const period = ({ label, decisions, pr }) => row([label, decisions, withInterval(pr)]);
  const first = mistakes.filter(({ topics }) => topics.includes(study_first));
  return [
    card(
      "Overall",
      html("p", { class: "verdict" }, `PR ${rating(totals.pr)}${totals.rating ? `: ${totals.rating}` : ""}`),
      html(
        "p",
        { class: "muted" },
        `${interval}${size}. Checkers ${rating(totals.checker_pr)}, cube ${rating(totals.cube_pr)}.`,
      ),
      trend.periods.length > 1 && grid(["Period", "Decisions", "PR"], trend.periods.map(period)),
      html("p", {}, trend.text),
    ),
    card(
      "What to study",
      advice.map((sentence) => html("p", {}, sentence)),
      html("div", { class: "line" }, drillButton(`Drill ${study_first}`, first, { class: "primary" })),
    ),
  ];
}

function reportCards(report, opened) {
  const { kinds, cube, mistakes } = report;
  const worst = mistakes.slice(0, WORST);
  return [
    overview(report),
    card("Kinds of position", topicsTable("Kind", kinds, mistakes, opened)),
    card("The cube", topicsTable("Error", cube, mistakes, opened)),
    card(
      "Worst decisions",
      mistakesList(worst, WORST),
      html("div", { class: "line" }, drillButton("Drill these", worst)),
    ),
  ];
}

function namesCard(players, mine, changed) {
  const box = ({ who, name, matches }) =>
    checkbox(html("bdi", {}, `${name} (${matches.length})`), { value: who, checked: mine.includes(who) });
  const boxes = (some) => html("div", { class: "line wrap" }, some.map(box));
  const ordered = players.toSorted((a, b) => mine.includes(b.who) - mine.includes(a.who));
  const others = ordered.splice(Math.max(NAMES_ON_SHOW, mine.length));
  const onchange = () => changed([...form.querySelectorAll(":checked")].map(({ value }) => value));
  const more = others.length > 0 && html("details", {}, html("summary", {}, `${others.length} more`), boxes(others));
  const form = html("form", { onchange }, boxes(ordered), more);
  return card("Which of these are you?", form);
}

export async function weaknessesPage(page, _address, signal) {
  const players = playersOf((await get("matches")).matches);
  if (!players.length) {
    const words = html("p", {}, "Play a game or import some matches, and this page says what to study.");
    return show(page, card("No games yet", words, link("Play or import", "#/")));
  }
  const [progress, results] = [html("div", { class: "part" }), html("div", { class: "part" })];
  const opened = new Set(bookmark().opened);
  let choice = new AbortController();
  signal.addEventListener("abort", () => choice.abort());

  /** `onShow` is called once the first report is drawn. */
  async function follow(names, onShow) {
    choice.abort();
    const { signal: chosen } = (choice = new AbortController());
    let drawnAt = 0;
    async function draw() {
      const report = await post("weaknesses", { names });
      if (chosen.aborted) return;
      const waiting = `So far: ${count(report.unreviewed, "game")} still to be judged.`;
      show(progress, report.unreviewed > 0 && [html("p", { class: "note" }, waiting), html("progress")]);
      show(results, report.matches > 0 ? reportCards(report, opened) : !names.length && "Tick at least one name.");
      drawnAt = Date.now();
    }
    await draw();
    onShow?.();
    const { matches } = await get("matches");
    const theirs = playersOf(matches).flatMap((player) => (names.includes(player.who) ? player.matches : []));
    if (!theirs.some(({ unreviewed }) => unreviewed.length)) return;
    await reviewAll(theirs, chosen, () => Date.now() - drawnAt > REFRESH_MILLISECONDS && draw());
    if (!chosen.aborted) await draw();
  }

  const mine = usersAmong(players).map(({ who }) => who);
  const changed = (me) => (changeSettings({ me }), follow(me));
  show(page, namesCard(players, mine, changed), progress, results);
  await follow(mine, () => keepScroll(signal));
}
