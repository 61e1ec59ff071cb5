// Numbers and terms as players write them.

export const percent = (chance) => `${(100 * chance).toFixed(1)}%`;

export function signed(value, digits = 3) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : `${value < 0 ? "−" : "+"}${size}`;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const rating = (pr) => (pr == null ? "–" : pr.toFixed(1));

export const matchTitle = (length) => (length ? `Match to ${length}` : "Money game");

export const date = (iso) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** A day with no time, such as 2024-05-11, is the same day in every time zone. */
export const day = (iso) =>
  new Date(iso.length > 10 ? iso : `${iso}T12:00`).toLocaleDateString([], { dateStyle: "medium" });

/** Names of runs and checkpoints differ at their ends as often as at their starts. */
export const shortened = (text, most) =>
  text.length <= most ? text : `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}`;

export const gradeClass = (grade) => (grade ? `grade-${grade.replace(" ", "-")}` : "");

/** In a match the user is always player 1. If he took `side` 0 of a position, an ID has to hand that seat back. */
function seated(xgid, side) {
  if (side === 1) return xgid;
  const [board, cube, owner, turn, dice, bottom, top, ...rules] = xgid.replace("XGID=", "").split(":");
  const otherColour = (mark) => (mark === mark.toLowerCase() ? mark.toUpperCase() : mark.toLowerCase());
  const turned = [...board].reverse().map(otherColour).join("");
  return `XGID=${[turned, cube, -owner, -turn, dice, top, bottom, ...rules].join(":")}`;
}

export const analysisLink = (position, side = 1) => `#/analyse/${seated(position.xgid, side)}`;

export const playOnLink = (position, side = 1) => `#/home/${seated(position.xgid, side)}`;

/** Whose decision an analysis is about. Unlike `to_act`, it passes over a resignation on offer. */
export const decider = ({ turn, doubled }) => (doubled ? 1 - turn : turn);

export const WIN_KINDS = { 1: "single game", 2: "gammon", 3: "backgammon" };
