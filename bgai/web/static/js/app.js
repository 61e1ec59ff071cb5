// Shows the page that the address names.

import { ApiError } from "./api.js";
import { card, html, link, show, toast } from "./dom.js";
import { capital } from "./format.js";
import { watchGestures } from "./gestures.js";
import { analysePage } from "./pages/analyse.js";
import { drillsPage } from "./pages/drills.js";
import { historyPage } from "./pages/history.js";
import { homePage } from "./pages/home.js";
import { matchPage } from "./pages/match.js";
import { reviewPage } from "./pages/review.js";
import { weaknessesPage } from "./pages/weaknesses.js";
import { acceptDroppedFiles } from "./parts/importer.js";
import { openPreferences } from "./parts/preferences.js";

// Each page is called with its container, the rest of its address, and a signal that fires when it is left.
const PAGES = new Map([
  ["home", homePage],
  ["match", matchPage],
  ["review", reviewPage],
  ["analyse", analysePage],
  ["history", historyPage],
  ["weaknesses", weaknessesPage],
  ["drills", drillsPage],
]);
let visit = new AbortController();

async function route() {
  visit.abort();
  visit = new AbortController();
  const [, first, ...rest] = location.hash.split("/");
  const name = PAGES.has(first) ? first : "home";
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.dataset.pages.split(" ").includes(name) ? "page" : null;
  }
  document.title = name === "home" ? "bgai" : `${name === "weaknesses" ? "My game" : capital(name)} · bgai`;
  document.querySelector("dialog")?.close();
  const page = html("div", { class: `page ${name}` });
  show(document.querySelector("main"), page).focus({ preventScroll: true });
  window.scrollTo(0, 0);
  try {
    await PAGES.get(name)(page, unescaped(rest.join("/")), visit.signal);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    page.className = "page";
    show(page, card("That did not work", html("p", { role: "alert" }, error.message), link("Back to the start", "#/")));
  }
}

function unescaped(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

// Any request may be refused, and the server's message is written for the user.
window.addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof ApiError)) return;
  event.preventDefault();
  toast(event.reason.message, "error");
});
window.addEventListener("hashchange", ({ newURL }) => {
  // The event comes a moment late, and the page being left may have written its own address since.
  if (newURL && newURL !== location.href) history.replaceState(null, "", newURL);
  route();
});
document.getElementById("settings").addEventListener("click", openPreferences);
// The browser would try before a page has its content, so pages do it themselves.
history.scrollRestoration = "manual";
watchGestures();
acceptDroppedFiles();
route();
