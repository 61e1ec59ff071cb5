// The page's own check of the dice. It trusts nothing that the server says at the end: it notes the hash when it first
// sees the match, and each roll as it is played, and holds those notes against the seed.

import { html } from "../dom.js";
import { count } from "../format.js";
import { recall, remember } from "../settings.js";

const sha256 = async (text) => new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
const hex = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** A roll is noted as four digits: the player, the higher die, the lower, and 1 if it opened a game. */
const noted = (state) => state.dice.rolls.map((roll) => roll.join(""));
const agree = (some, others) => some.every((roll, index) => index >= others.length || roll === others[index]);

/** The rolls as the page has shown them, or null if other dice were played than were rolled. */
function shownRolls(state, before) {
  const rolls = noted(before ?? state);
  const fits = (dice) => !rolls.length || rolls.at(-1).slice(1, 3) === dice.join("");
  for (const { kind, player, dice, position } of before ? state.events : []) {
    if (kind === "roll") rolls.push([player, ...dice, Number(position.opening)].join(""));
    else if (kind === "play" && !fits(dice)) return null;
  }
  return state.turn && !fits(state.position.dice) ? null : rolls;
}

/** The index of the first of `rolls` that the seed does not give, or -1. */
async function firstStranger(seed, rolls) {
  let number = 0;
  for (const [index, roll] of rolls.entries()) {
    const opening = roll[3] === "1";
    let dice;
    do {
      const bytes = await sha256(`${seed}:${number++}`);
      dice = [...bytes.filter((byte) => byte < 252).slice(0, 2)].map((byte) => (byte % 6) + 1);
    } while (opening && dice[0] === dice[1]);
    const player = opening ? Number(dice[1] > dice[0]) : roll[0];
    if (roll !== [player, Math.max(...dice), Math.min(...dice), roll[3]].join("")) return index;
  }
  return -1;
}

async function verdict({ hash, rolls, unseen, late, altered }, dice) {
  if (hex(await sha256(dice.seed)) !== hash) return "✗ The seed does not give the hash that was shown at the start.";
  const stranger = await firstStranger(dice.seed, rolls);
  if (stranger >= 0) return `✗ Roll ${stranger + 1} of this match is not the one that the seed gives.`;
  if (altered || rolls.length !== dice.rolls.length) return "✗ The server's record differs from what it showed here.";
  const facts = `the seed gives that hash and the match's ${count(rolls.length, "roll")}`;
  if (!late && !unseen) return `✓ Checked in this browser: ${facts}.`;
  const when = late ? "the match was over" : `roll ${unseen}`;
  return `Checked in part: ${facts}, but this browser first saw the hash after ${when}.`;
}

export class DiceWitness {
  constructor({ id, created }) {
    this.key = `bgai.dice.${id}.${created}`;
  }

  /** Note a state. `before` is the state that this page acted on, if the new one is the answer. */
  see(state, before) {
    const { hash, seed } = state.dice;
    const [listed, shown] = [noted(state), shownRolls(state, before)];
    const fresh = { hash, rolls: [], unseen: listed.length, late: Boolean(seed), altered: false };
    const notes = (this.notes = recall("localStorage", this.key) ?? this.notes ?? fresh);
    const rolls = shown ?? listed;
    notes.altered ||= hash !== notes.hash || String(shown) !== String(listed) || !agree(rolls, notes.rolls);
    notes.rolls.push(...rolls.slice(notes.rolls.length));
    remember("localStorage", this.key, notes);
  }

  report(dice) {
    const line = (label, value) => html("p", { class: "small" }, `${label} `, html("code", {}, value));
    const hash = line("SHA-256 of the seed", this.notes.hash);
    if (!dice.seed) {
      return [hash, html("p", { class: "muted small" }, "The seed determines every roll. It is revealed after the match.")];
    }
    const words = html("p", { class: "small" });
    verdict(this.notes, dice).then((text) => {
      words.textContent = text;
      words.classList.toggle("problem", text.startsWith("✗"));
    });
    return [hash, line("Seed", dice.seed), words];
  }
}
