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

export const gradeClass = (grade) => (grade ? `grade-${grade.replace(" ", "-")}` : "");

export const analysisLink = (position) => `#/analyse/${position.xgid}`;

export const WIN_KINDS = { 1: "single game", 2: "gammon", 3: "backgammon" };
