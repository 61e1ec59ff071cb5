// Every drill, to practise or forget several at once.

import { get, remove } from "../api.js";
import { keepScroll } from "../bookmark.js";
import { button, card, confirmLoss, grid, html, link, row, show, toast, visit } from "../dom.js";
import { analysisLink, count, day } from "../format.js";
import { playText } from "../parts/summary.js";

function drillRow({ id, position: xgid, made, error, streak, due }) {
  const dice = xgid.split(":")[4].match(/[1-6]/g);
  const box = html("input", { type: "checkbox", name: "drill", value: id });
  const when = new Date(due) <= new Date() ? "now" : `on ${day(due)}`;
  const about = `Cost ${error.toFixed(3)} · due ${when}${streak ? ` · ${streak} right in a row` : ""}`;
  const words = html("span", {}, playText(dice, made), html("small", { class: "muted" }, about));
  return row([
    html("label", { class: "check" }, box, words),
    link("Analyse", analysisLink({ xgid }), { class: "button quiet" }),
  ]);
}

/** `changed` is called once drills have been forgotten. */
function drillsForm(drills, changed) {
  const boxes = () => [...form.querySelectorAll("[name=drill]")];
  const ticked = () => boxes().flatMap((box) => (box.checked ? [box.value] : []));
  const all = html("input", { type: "checkbox" });
  const practise = button("Practise", () => visit(`#/drills/${ticked()}`), { class: "primary", disabled: true });
  const forget = button("Forget", askToForget, { disabled: true });

  function onchange({ target }) {
    if (target === all) boxes().forEach((box) => (box.checked = all.checked));
    const { length } = ticked();
    all.checked = length === drills.length;
    all.indeterminate = length > 0 && !all.checked;
    practise.disabled = forget.disabled = length === 0;
  }

  function askToForget() {
    const numbers = ticked();
    const those = count(numbers.length, "drill");
    confirmLoss(`Forget ${those}?`, "Their progress goes too. The matches stay.", "Forget for good", async () => {
      try {
        for (const number of numbers) await remove(`drills/${number}`);
      } finally {
        await changed();
      }
      toast(`Forgot ${those}.`);
    });
  }

  const tools = html("div", { class: "line pinned" }, html("label", { class: "check" }, all, "All"), practise, forget);
  const headings = ["Your mistake", html("span", { class: "unseen" }, "Analysis")];
  const form = html("form", { onchange }, tools, grid(headings, drills.map(drillRow), { class: "saved" }));
  return form;
}

/** The newest come first, so that those which were saved together stand together. */
export async function drillListPage(page, signal) {
  async function draw() {
    const drills = (await get("drills")).drills.sort((a, b) => b.id - a.id);
    const back = link("Back to the drills", "#/drills");
    show(page, card(count(drills.length, "drill"), drills.length > 0 && drillsForm(drills, draw), back));
  }

  page.className = "page";
  await draw();
  keepScroll(signal);
}
