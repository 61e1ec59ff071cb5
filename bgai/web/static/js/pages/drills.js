// Saved mistakes, asked again.

import { get, post, remove } from "../api.js";
import { Mover, turnButtons } from "../board/mover.js";
import { Turn } from "../board/turn.js";
import { button, card, html, link, show } from "../dom.js";
import { analysisLink, count, date } from "../format.js";
import { onKeys } from "../gestures.js";
import { arrowsFor, judgementLine, optionsTable, reasonsList } from "../parts/advice.js";
import { Table } from "../parts/table.js";
import { moveByKey } from "../parts/typing.js";
import { drillListPage } from "./drill-list.js";

const CUBE_KEYS = { d: "Double", n: "No double", t: "Take", p: "Pass", b: "Beaver", r: "Raccoon" };

const listLink = () => link("All drills", "#/drills/all", { class: "button quiet" });

/** What to ask about the cube, and the answers to offer. */
function cubeQuestion({ doubled, beavered, beavers, cube, max_cube }) {
  if (beavered) return [`You are beavered to ${cube}.`, ["Roll", cube < max_cube && "Raccoon", "Pass"]];
  if (doubled) return [`You are doubled to ${2 * cube}.`, ["Take", "Pass", beavers && "Beaver"]];
  return ["Do you double?", ["No double", "Double"]];
}

/** The address may list the drills that are left to practise, due or not, as in `#/drills/3,5,8`. */
export async function drillsPage(page, address, signal) {
  if (address === "all") return drillListPage(page, signal);
  const table = new Table(signal);
  const panel = html("aside");
  let mover = null;
  let practice = address.split(",").filter(Boolean).map(Number);

  function setPractice(numbers) {
    practice = numbers;
    if (!signal.aborted) history.replaceState(null, "", numbers.length ? `#/drills/${numbers}` : "#/drills");
  }

  async function next() {
    const { drills } = await get("drills");
    setPractice(practice.filter((id) => drills.some((drill) => drill.id === id)));
    const { drill: first, due, total } = await get("drills/next");
    const drill = practice.length ? await get(`drills/${practice[0]}`) : due > 0 && first;
    page.className = drill ? "page drills" : "page";
    if (!drill) return rest(first, drills);
    const forget = button("Forget this drill", () => remove(`drills/${drill.id}`).then(next), { class: "quiet" });
    const left = practice.length ? `${practice.length} to practise` : `${due} due`;
    const about = `${left} of ${total} saved. You once went wrong here, at a cost of ${drill.error.toFixed(3)}.`;
    const tools = html("div", { class: "line wrap" }, forget, listLink());
    show(page, table.element, show(panel, card("Drill", html("p", {}, about), tools)));
    ask(drill);
  }

  function rest(drill, drills) {
    const words = drill
      ? `You have ${count(drills.length, "drill")}. The next is due on ${date(drill.due)}. A right answer before then does not put it off.`
      : "Save a mistake from the tutor or from a review, and it comes back here until you get it right.";
    const practise = () => (setPractice(drills.map(({ id }) => id)), next());
    const tools = drill && [button("Practise anyway", practise, { class: "primary" }), listLink()];
    table.control(null);
    show(
      page,
      card(drill ? "Nothing is due" : "No drills yet", html("p", {}, words), html("div", { class: "line" }, tools)),
    );
  }

  function ask(drill) {
    const { position, turn: graph } = drill;
    table.seat(position.to_act);
    table.names = position.to_act === 1 ? ["Opponent", "You"] : ["You", "Opponent"];
    table.control(null);
    mover = graph && new Mover(new Turn(position, graph), drawTurn, () => answer(drill, mover.turn.play));

    function drawTurn() {
      table.draw(position, mover.scene);
      table.control(
        mover,
        turnButtons(() => mover),
      );
    }

    if (mover) {
      table.say(`How do you play ${position.dice.join("-")}?`);
      return drawTurn();
    }
    const [question, choices] = cubeQuestion(position);
    table.say(question);
    table.draw(position);
    table.control(
      null,
      choices.map((label) => label && button(label, () => answer(drill, label))),
    );
  }

  async function answer(drill, made) {
    table.control(null);
    const answered = post(`drills/${drill.id}/answer`, { made, version: drill.version });
    answered.catch(() => next().catch(() => ask(drill)));
    const { advice, right, due } = await answered;
    setPractice(practice.filter((id) => id !== drill.id));
    const draw = (option) => table.draw(drill.position, { arrows: arrowsFor(advice, option) });
    draw(advice.options[0]);
    table.say(right ? "Right." : `Better is ${advice.best}.`);
    mover = null;
    table.control(null, [button("Next", next, { class: "primary" })]);
    const again = html("p", { class: "muted small" }, `You first chose ${drill.made}. Due again on ${date(due)}.`);
    const analyse = link("Analyse", analysisLink(drill.position), { class: "button quiet" });
    show(
      panel,
      card(
        right ? "Right" : "Not yet",
        judgementLine(advice),
        optionsTable(advice, { choose: draw, name: "You" }),
        reasonsList(advice),
        again,
        analyse,
      ),
    );
  }

  onKeys(signal, (key) => {
    const buttons = [...table.element.querySelectorAll(".controls button")];
    const wanted = (each) =>
      key === " " || key === "Enter" ? each.matches(".primary") : each.textContent === CUBE_KEYS[key];
    buttons.find(wanted)?.click();
    return buttons.some(wanted) || moveByKey(table, mover, key);
  });
  await next();
}
