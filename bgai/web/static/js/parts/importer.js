// Match files: chosen with a button, or dropped anywhere on the page.

import { ApiError, post } from "../api.js";
import { html, toast } from "../dom.js";

const MAX_BYTES = 10_000_000;

async function importFiles(files) {
  const [opened, problems] = [[], []];
  for (const file of files) {
    toast(`Reading ${file.name}…`);
    try {
      if (file.size > MAX_BYTES) throw new ApiError(413, "a match file is at most 10 MB");
      opened.push(await post("imports", file));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      problems.push(`${file.name}: ${error.message}`);
    }
  }
  if (problems.length) toast(problems.join("\n"), "error");
  else document.getElementById("toasts").replaceChildren();
  if (!opened.length) return;
  const address = opened.length === 1 ? `#/review/${opened[0].id}` : "#/history";
  if (location.hash === address) window.dispatchEvent(new Event("hashchange"));
  else location.hash = address;
}

export function filePicker() {
  const onchange = ({ target }) => importFiles([...target.files]).finally(() => (target.value = ""));
  return html(
    "label",
    { class: "drop-zone" },
    html("input", { type: "file", multiple: true, class: "unseen", onchange }),
    html("strong", {}, "Choose a match file, or drop it on the page"),
    html("span", { class: "muted" }, ".mat, .txt or .sgf, from Galaxy, Backgammon Studio, XG or gnubg"),
  );
}

export function acceptDroppedFiles() {
  const highlight = (on) => document.body.classList.toggle("dropping", on);
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  document.addEventListener("drop", (event) => {
    highlight(false);
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    importFiles([...event.dataTransfer.files]);
  });
}
