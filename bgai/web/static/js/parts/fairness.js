// The promise that the dice were fixed before the match, and the page's own check of it afterwards.

import { html } from "../dom.js";
import { count } from "../format.js";

const sha256 = async (text) => new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));

async function agrees({ hash, seed, throws }, promised) {
  const actual = [...(await sha256(seed))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const derive = async (_, index) => (await sha256(`${seed}:${index}`)).filter((byte) => byte < 252).slice(0, 2);
  const derived = await Promise.all(throws.map(derive));
  const same = derived.every((bytes, index) => bytes.every((byte, die) => (byte % 6) + 1 === throws[index][die]));
  return actual === hash && actual === promised && same;
}

/** `promised` is the hash that this page saw first. */
export function fairness(dice, promised) {
  const line = (label, value) => html("p", { class: "small" }, `${label} `, html("code", {}, value));
  const hash = line("SHA-256 of the seed", dice.hash);
  if (!dice.seed) {
    return [hash, html("p", { class: "muted small" }, "The seed fixes every roll. It is shown when the match ends.")];
  }
  const verdict = html("p", { class: "small" });
  agrees(dice, promised).then((good) => {
    verdict.textContent = good
      ? `✓ Checked in this browser: the seed gives that hash and all ${count(dice.throws.length, "throw")}.`
      : "✗ The seed does not give that hash and these throws.";
  });
  return [hash, line("Seed", dice.seed), verdict];
}
