// Builds elements. Strings always become text nodes, so nothing a user typed is ever read as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return show(element, children);
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace an element's children. Arrays are flattened, and false, null and undefined are left out. */
export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const button = (label, onclick, attributes) => html("button", { type: "button", onclick, ...attributes }, label);

export const link = (label, href, attributes) => html("a", { href, ...attributes }, label);

export const card = (title, ...children) =>
  html("section", { class: "card", "aria-label": title }, html("h2", {}, title), children);

export const field = (label, control) => html("label", { class: "field" }, html("span", {}, label), control);

export function checkbox(label, attributes) {
  return html("label", { class: "check" }, html("input", { type: "checkbox", ...attributes }), label);
}

/** `options` are [value, label] pairs. */
export function select(options, chosen, attributes) {
  const option = ([value, label]) => html("option", { value, selected: String(value) === String(chosen) }, label);
  return html("select", attributes, options.map(option));
}

/** Radio buttons drawn as a row of chips. */
export function chips(legend, name, options, chosen) {
  const chip = ([value, label]) =>
    html(
      "label",
      {},
      html("input", { type: "radio", name, value, checked: String(value) === String(chosen) }),
      html("span", {}, label),
    );
  return html("fieldset", { class: "chips" }, html("legend", {}, legend), options.map(chip));
}

export function grid(headings, rows, attributes) {
  const head = html(
    "tr",
    {},
    headings.map((heading) => html("th", { scope: "col" }, heading)),
  );
  return html("table", attributes, html("thead", {}, head), html("tbody", {}, rows));
}

export const row = (cells, attributes) =>
  html(
    "tr",
    attributes,
    cells.map((cell) => html("td", {}, cell)),
  );

/** Open a modal dialog. It leaves the page when it closes. */
export function dialog(title, ...children) {
  const close = button("×", () => element.close(), { class: "close", "aria-label": "Close" });
  const element = html("dialog", { "aria-label": title, onclose: () => element.remove() });
  document.body.append(show(element, html("h2", {}, title), children, close));
  element.showModal();
  return element;
}

/** Ask before something that cannot be undone. The safe answer has the focus. */
export function confirmLoss(title, words, label, act) {
  const goAhead = button(label, () => (box.close(), act()));
  const cancel = button("Cancel", () => box.close(), { class: "primary", autofocus: true });
  const box = dialog(title, html("div", { class: "stack" }, words, goAhead, cancel));
}

/** Say something to screen readers. */
export function announce(text) {
  const log = document.getElementById("announcements");
  log.append(html("p", {}, text));
  while (log.children.length > 6) log.firstChild.remove();
}

export function toast(text, kind = "plain") {
  const element = html("p", { class: `toast ${kind}`, role: kind === "error" ? "alert" : "status" }, text);
  show(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), kind === "error" ? 8000 : 3000);
}

/** Go to an address, or load it again if it is the present one. */
export function visit(address) {
  if (location.hash === address) window.dispatchEvent(new Event("hashchange"));
  else location.hash = address;
}
