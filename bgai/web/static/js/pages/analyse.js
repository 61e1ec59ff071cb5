// Any position: pasted as an ID or set up by hand, with its ranked plays or its cube decision.
//
// Each position that is shown is an entry in the browser's history, and a set-up in progress is kept in its entry.

import { ApiError, get, post } from "../api.js";
import { bookmark } from "../bookmark.js";
import { button, card, html, link, show, toast, visit } from "../dom.js";
import { WIN_KINDS, analysisLink, capital, playOnLink } from "../format.js";
import { Analysis } from "../parts/analysis.js";
import { xgKey } from "../parts/importer.js";
import { Table, colourNames } from "../parts/table.js";
import { recall } from "../settings.js";
import { Editor, setupOf } from "./editor.js";

const OPENING = "XGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10";
const USUAL_LIMIT = 1024;

export async function analysePage(page, id, signal) {
  const draft = bookmark().setup;
  const analysis = new AnalysePage(await get("levels"), signal);
  if (!(await analysis.read({ position: id || OPENING }))) {
    // The address was no position: keep the message, and show a board to start from.
    const { textContent } = analysis.problem;
    if (!(await analysis.read({ position: OPENING }))) return show(page, card("That did not work", analysis.problem));
    analysis.problem.textContent = textContent;
  }
  if (draft) analysis.resume(draft);
  show(page, analysis.table.element, analysis.panel);
}

/** What a GNUbg ID has no room for, so that it would read back as another position. */
function gnubgCaveat({ has_cube, beavers, max_cube }) {
  const lost = has_cube
    ? [beavers && "that beavers are allowed", max_cube < USUAL_LIMIT && `that the cube stops at ${max_cube}`]
    : ["that the game has no cube"];
  const words = lost.filter(Boolean).join(", or ");
  return words && `A GNUbg ID cannot say ${words}. The XGID and the link do.`;
}

function resignationNote({ resignation, to_act }) {
  if (!resignation) return "";
  return `${colourNames()[1 - to_act]} offers to resign a ${WIN_KINDS[resignation]}. The analysis is of playing on.`;
}

class AnalysePage {
  /** The last position that the server accepted. */
  position = null;
  editor = null;
  /** Resolves to whether `position` is what the board shows. */
  #current = Promise.resolve(false);
  #latest = null;
  #address = location.hash;

  constructor(levels, signal) {
    Object.assign(this, { signal, table: new Table(signal) });
    this.analysis = new Analysis(levels, (arrows) => this.editor || this.#draw(arrows), signal);
    this.setup = html("div", { class: "part" });
    this.problem = html("p", { class: "problem", role: "alert" });
    this.note = html("p", { class: "note small", role: "status" });
    this.toggle = button("Set up by hand", () => (this.editor ? this.#finish() : this.#edit(setupOf(this.position))));
    this.discard = button("Discard", () => this.#discard(), { hidden: true });
    const tools = html("div", { class: "line even" }, this.toggle, this.discard);
    this.panel = html(
      "aside",
      {},
      card("Position", this.#pasteForm(), tools, this.problem, this.note, this.setup),
      card("Analysis", this.analysis.element),
      card("Share", this.#share()),
    );
    window.addEventListener("settings", () => this.#recolour(), { signal });
    // Between two entries with one address, the browser says nothing else.
    window.addEventListener("popstate", () => location.hash === this.#address && visit(location.hash), { signal });
  }

  #pasteForm() {
    const input = html("textarea", {
      "aria-label": "GNUbg ID or XGID",
      placeholder: "Paste an ID, or text with one",
      rows: 1,
      spellcheck: "false",
      onkeydown: (event) => event.key === "Enter" && !event.shiftKey && onsubmit(event),
    });
    const onsubmit = async (event) => {
      event.preventDefault();
      if (!input.value.trim()) this.problem.textContent = "Paste an ID into the box first.";
      else if (await this.read({ position: input.value }, { asNew: true })) input.value = "";
    };
    return html("form", { class: "line", onsubmit }, input, button("Show", null, { type: "submit", class: "primary" }));
  }

  /** These stay in place, so that no click on them is lost to a change of position. */
  #share() {
    const texts = {
      XGID: ({ xgid }) => xgid,
      "GNUbg ID": ({ gnubg_id }) => gnubg_id,
      Link: (position) => new URL(analysisLink(position), location.href).href,
    };
    const withPosition = (use) => async (event) => {
      event.preventDefault();
      if (await this.#settled()) use(this.position);
      else toast("This set-up is not a possible position yet.", "error");
    };
    const copy = (label) => (position) =>
      navigator.clipboard.writeText(texts[label](position)).then(
        () => toast(`${label} copied. ${label === "GNUbg ID" ? gnubgCaveat(position) : ""}`),
        () => toast("The browser does not allow copying: select the text instead.", "error"),
      );
    const lines = Object.keys(texts).map((label) => {
      const attributes = { class: "quiet", "aria-label": `Copy ${label}` };
      return html("div", { class: "line" }, html("code"), button("Copy", withPosition(copy(label)), attributes));
    });
    const caveat = html("p", { class: "note small" });
    const onclick = withPosition((position) => visit(playOnLink(position)));
    const playOn = link("Play on from here", "#/", { class: "button quiet", onclick });
    this.showIds = (position) => {
      Object.values(texts).forEach((text, index) => show(lines[index].firstChild, position ? text(position) : "–"));
      show(caveat, position && gnubgCaveat(position));
      if (position) playOn.href = playOnLink(position);
    };
    return [lines[0], lines[1], caveat, lines[2], playOn];
  }

  async #settled() {
    for (let awaited, good; ;) {
      good = await (awaited = this.#current);
      if (awaited === this.#current) return good;
    }
  }

  #keep(method, setup) {
    history[method](setup ? { setup } : null, "", analysisLink(this.position));
    this.#address = location.hash;
  }

  /** Show and analyse a place, if the server accepts it. Resolves to whether it did. */
  read(place, { asNew = false } = {}) {
    const before = this.#current;
    const reading = this.#read((this.#latest = place), asNew);
    // A paste that is refused leaves the board as it was.
    this.#current = reading.then((good) => good || (!place.setup && before));
    return reading;
  }

  async #read(place, asNew) {
    const answer = await post("position", place).catch((error) => error);
    if (answer instanceof Error && !(answer instanceof ApiError)) throw answer;
    if (place !== this.#latest || this.signal.aborted) return false;
    this.problem.textContent = answer instanceof Error ? answer.message : "";
    if (answer instanceof Error) {
      if (place.setup) [this.analysis.clear(), this.showIds(null)];
      return false;
    }
    const isNew = asNew && (this.editor || answer.xgid !== this.position.xgid);
    this.position = answer;
    this.note.textContent = answer.note ? capital(answer.note) : resignationNote(answer);
    if (!place.setup) this.#edit(null);
    this.#keep(isNew ? "pushState" : "replaceState", place.setup);
    this.showIds(answer);
    this.analysis.open(answer, {
      name: (player) => colourNames()[player],
      quickly: Boolean(place.setup),
      xg: recall("sessionStorage", xgKey(answer)),
    });
    return true;
  }

  /** Go on with a set-up that was left. */
  resume(setup) {
    this.#edit(setup);
    this.edited = true;
    this.#changed(setup);
  }

  /** Open the editor on a setup, or with null close it. */
  #edit(setup) {
    this.editor = setup && new Editor(this.table.board, setup, (changed) => this.#changed(changed));
    this.edited = false;
    this.toggle.textContent = setup ? "Done" : "Set up by hand";
    this.toggle.ariaExpanded = String(Boolean(setup));
    this.discard.hidden = !setup;
    this.table.element.classList.toggle("editing", Boolean(setup));
    this.table.control(this.editor);
    show(this.setup, this.editor?.element);
    if (setup) this.table.reveal();
    this.#draw();
  }

  #changed(setup) {
    this.#keep(this.edited ? "replaceState" : "pushState", setup);
    this.edited = true;
    this.#draw();
    this.read({ setup });
  }

  async #finish() {
    if (!(await this.#settled())) return toast("This set-up is impossible: mend it, or discard it.", "error");
    this.#edit(null);
    this.#keep("replaceState", null);
    this.analysis.redraw();
  }

  /** A set-up's entry in the history follows that of the position it began from. Forward undoes a slip. */
  #discard() {
    return this.edited ? history.back() : this.#finish();
  }

  #recolour() {
    this.editor?.drawForm();
    if (this.position) this.#draw();
    this.analysis.redraw();
  }

  #draw(arrows = []) {
    const position = this.editor ? { ...this.editor.setup, to_act: this.editor.setup.turn } : this.position;
    const name = colourNames()[position.turn];
    const offer = position.doubled ? "has doubled" : position.beavered && "is beavered";
    this.table.say(`${name} ${position.dice ? `to play ${position.dice.join("-")}` : offer || "on roll"}.`);
    this.table.draw(structuredClone(position), { arrows, numbering: position.turn });
  }
}
