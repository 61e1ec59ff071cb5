// Preferences, kept in this browser.

const KEY = "bgai.settings.1";
const DEFAULTS = {
  home: "right",
  colour: "white",
  pace: 1,
  oneClick: false,
  autoRoll: true,
  pips: true,
  tutor: 0,
  /** The names under which the user plays elsewhere, as the server folds them. "" stands for play against the bot. */
  me: [""],
  followOne: false,
  newMatch: { name: "You", length: 5, cube: true, jacoby: false, beavers: false },
};

/** A browser may refuse storage, or hold something unreadable: the page then does without. */
export function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

export function remember(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
  } catch {
    // As above.
  }
}

export function forget(storage, prefix) {
  try {
    for (const key of Object.keys(window[storage])) if (key.startsWith(prefix)) window[storage].removeItem(key);
  } catch {
    // As above.
  }
}

export const settings = { ...DEFAULTS, ...recall("localStorage", KEY) };

/** What is stored may be newer than what this tab holds, so only `changes` are laid over it. */
export function changeSettings(changes) {
  remember("localStorage", KEY, Object.assign(settings, recall("localStorage", KEY), changes));
  window.dispatchEvent(new Event("settings"));
}

window.addEventListener("storage", ({ key }) => {
  if (key !== KEY) return;
  Object.assign(settings, recall("localStorage", KEY));
  window.dispatchEvent(new Event("settings"));
});

/** How long something that normally takes `milliseconds` should take to move. */
export const motion = (milliseconds) =>
  matchMedia("(prefers-reduced-motion: reduce)").matches || document.hidden ? 0 : milliseconds * settings.pace;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds * settings.pace));
