// Any position: pasted as an ID or set up by hand, with its ranked plays or its cube decision.

import { ApiError, post } from "../api.js";
import { button, card, html, link, select, show, toast } from "../dom.js";
import { analysisLink } from "../format.js";
import { arrowsFor, optionsTable, reasonsList } from "../parts/advice.js";
import { Table, colourNames } from "../parts/table.js";
import { Editor } from "./editor.js";

const OPENING = "XGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10";
const DEPTHS = [0, 1, 2, 3].map((plies) => [plies, `${plies}-ply`]);

export async function analysePage(page, id, signal) {
  const analysis = new AnalysePage(signal);
  show(page, analysis.table.element, analysis.panel);
  await analysis.open({ position: id || OPENING });
  if (analysis.position) return;
  // The address was no position: keep the message, and show a board to start from.
  const { textContent } = analysis.problem;
  await analysis.open({ position: OPENING });
  analysis.problem.textContent = textContent;
}

function copyLine(label, text) {
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => toast(`${label} copied.`),
      () => toast("The browser does not allow copying: select the text instead.", "error"),
    );
  return html(
    "div",
    { class: "line" },
    html("code", {}, text),
    button("Copy", copy, { class: "quiet", "aria-label": `Copy ${label}` }),
  );
}

class AnalysePage {
  constructor(signal) {
    Object.assign(this, { signal, table: new Table(signal), editor: null, latest: null });
    for (const part of ["setup", "advice", "ids"]) this[part] = html("div", { class: `part ${part}` });
    this.problem = html("p", { class: "problem", role: "alert" });
    this.depth = select(DEPTHS, 2, {
      "aria-label": "Depth",
      onchange: () => this.open({ position: this.position.xgid }),
    });
    this.toggle = button("Set up by hand", () => this.#edit(!this.editor), { "aria-expanded": "false" });
    const input = html("input", {
      "aria-label": "GNUbg ID or XGID",
      placeholder: "Paste a GNUbg ID or an XGID",
      maxlength: 200,
      spellcheck: "false",
    });
    const onsubmit = async (event) => {
      event.preventDefault();
      this.#edit(false);
      await this.open({ position: input.value.trim() });
    };
    const form = html(
      "form",
      { class: "line", onsubmit },
      input,
      button("Show", null, { type: "submit", class: "primary" }),
    );
    const tools = html("div", { class: "line even" }, this.toggle, this.depth);
    this.panel = html(
      "aside",
      {},
      card("Position", form, tools, this.problem, this.setup),
      card("Analysis", this.advice),
      card("Share", this.ids),
    );
  }

  #edit(on) {
    const changed = (setup) => {
      this.table.draw({ ...setup, to_act: setup.turn, numbering: setup.turn });
      this.open({ setup });
    };
    this.editor = on ? new Editor(this.table.board, this.position, changed) : null;
    this.toggle.textContent = on ? "Done" : "Set up by hand";
    this.toggle.ariaExpanded = String(on);
    this.table.element.classList.toggle("editing", on);
    this.table.control(this.editor);
    show(this.setup, this.editor?.element);
    this.#draw();
  }

  /** Show and analyse a position. While one search runs, only the newest request waits behind it. */
  async open(request) {
    const running = this.latest;
    this.latest = request;
    if (running) return;
    for (let done = null; done !== this.latest && !this.signal.aborted;) {
      done = this.latest;
      try {
        await this.#analyse(done);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        this.problem.textContent = error.message;
        if (done.setup || this.advice.querySelector("progress")) show(this.advice);
      }
    }
    this.latest = null;
  }

  async #analyse(request) {
    const position = await post("position", request);
    if (request !== this.latest || this.signal.aborted) return;
    this.position = position;
    this.problem.textContent = "";
    history.replaceState(null, "", analysisLink(position));
    this.#draw();
    show(this.advice, html("progress", { "aria-label": "Searching" }));
    const playOn = link("Play on from here", `#/home/${position.xgid}`, { class: "button quiet" });
    show(
      this.ids,
      copyLine("XGID", position.xgid),
      copyLine("GNUbg ID", position.gnubg_id),
      copyLine("Link", location.href),
      playOn,
    );
    const advice = await post("analysis", { position: position.xgid, plies: Number(this.depth.value), most: 10 });
    if (request !== this.latest) return;
    const choose = (option) => this.#draw(arrowsFor(advice, option));
    show(this.advice, optionsTable(advice, choose), reasonsList(advice));
    if (!this.editor) choose(advice.options[0]);
  }

  #draw(arrows = []) {
    const { position } = this;
    const name = colourNames()[position.turn];
    const state = position.dice ? `to play ${position.dice.join("-")}` : position.doubled ? "has doubled" : "on roll";
    this.table.say(`${name} ${state}.`);
    this.table.draw(position, { arrows, numbering: position.turn });
  }
}
