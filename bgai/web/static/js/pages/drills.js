// Saved mistakes, asked again.

import { get, post, remove } from "../api.js";
import { Mover, turnButtons } from "../board/mover.js";
import { Turn } from "../board/turn.js";
import { button, card, html, link, onKeys, show } from "../dom.js";
import { analysisLink, count, date } from "../format.js";
import { arrowsFor, judgementLine, optionsTable, reasonsList } from "../parts/advice.js";
import { Table } from "../parts/table.js";
import { moveByKey } from "../parts/typing.js";

const CUBE_KEYS = { d: "Double", n: "No double", t: "Take", p: "Pass", b: "Beaver" };

export async function drillsPage(page, _address, signal) {
  const table = new Table(signal);
  const panel = html("aside");
  let [mover, early] = [null, false];

  async function next() {
    const { drill, due, total } = await get("drills/next");
    const asking = drill && (due > 0 || early);
    page.className = asking ? "page drills" : "page";
    if (!asking) return rest(drill, total);
    const forget = button("Forget this drill", () => remove(`drills/${drill.id}`).then(next), { class: "quiet" });
    const about = html(
      "p",
      {},
      `${due} due of ${total} saved. You once went wrong here, at a cost of ${drill.error.toFixed(3)}.`,
    );
    show(page, table.element, show(panel, card("Drill", about, forget)));
    ask(drill);
  }

  function rest(drill, total) {
    const words = drill
      ? `You have ${count(total, "drill")}. The next is due on ${date(drill.due)}.`
      : "Save a mistake from the tutor or from a review, and it comes back here until you get it right.";
    const anyway = drill && button("Practise anyway", () => ((early = true), next()), { class: "primary" });
    table.control(null);
    show(
      page,
      card(drill ? "Nothing is due" : "No drills yet", html("p", {}, words), html("div", { class: "line" }, anyway)),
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
    const choices = position.doubled ? ["Take", "Pass", position.beavers && "Beaver"] : ["No double", "Double"];
    table.say(position.doubled ? `You are doubled to ${2 * position.cube}.` : "Do you double?");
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
    const draw = (option) => table.draw(drill.position, { arrows: arrowsFor(advice, option) });
    draw(advice.options[0]);
    table.say(right ? "Right." : `Better is ${advice.best}.`);
    table.control(null, [button("Next", next, { class: "primary" })]);
    const again = html("p", { class: "muted small" }, `You first chose ${drill.made}. Due again on ${date(due)}.`);
    const analyse = link("Analyse", analysisLink(drill.position), { class: "button quiet" });
    show(
      panel,
      card(
        right ? "Right" : "Not yet",
        judgementLine(advice),
        optionsTable(advice, draw),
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
