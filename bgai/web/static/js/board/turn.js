// A turn in progress. The page knows no rules: it walks the graph of legal steps that the server sent.

import { BAR, OFF } from "./geometry.js";

/** The checkers after one step, with a blot on its landing point sent to the bar. */
export function applyStep(checkers, player, [from, to]) {
  const after = checkers.map((side) => [...side]);
  const [mine, theirs] = [after[player], after[1 - player]];
  mine[from] -= 1;
  mine[to] += 1;
  if (to !== OFF && theirs[25 - to] === 1) [theirs[25 - to], theirs[BAR]] = [0, theirs[BAR] + 1];
  return after;
}

export const applySteps = (checkers, player, steps) =>
  steps.reduce((board, step) => applyStep(board, player, step), checkers);

export class Turn {
  /** Each entry is what one gesture did: a list of [from, to, die, next node]. */
  gestures = [];

  /** `graph[node]` holds the steps that may follow, and is empty at the end of a legal play. */
  constructor(position, graph) {
    Object.assign(this, { position, graph, player: position.turn });
    const [high, low] = [Math.max(...position.dice), Math.min(...position.dice)];
    this.dice = high === low ? [high, high, high, high] : [high, low];
  }

  get steps() {
    return this.gestures.flat();
  }

  get #node() {
    return this.graph[this.steps.at(-1)?.[3] ?? 0];
  }

  get checkers() {
    return applySteps(this.position.checkers, this.player, this.steps);
  }

  get complete() {
    return this.#node.length === 0;
  }

  get play() {
    const name = (place) => (place === BAR ? "bar" : place === OFF ? "off" : place);
    return this.steps.map(([from, to]) => `${name(from)}/${name(to)}`).join(" ");
  }

  get sources() {
    return new Set(this.#node.map(([from]) => from));
  }

  /** For each die as shown, whether it is used up or cannot be played. */
  get spent() {
    const used = this.steps.map(([, , die]) => die);
    return this.dice.map(
      (die) => this.complete || (used.includes(die) && used.splice(used.indexOf(die), 1).length > 0),
    );
  }

  #leaving(node, from) {
    const order = (step) => this.dice.indexOf(step[2]);
    return node.filter((step) => step[0] === from).sort((a, b) => order(a) - order(b));
  }

  /** Every place that the checker on `from` can reach, with the steps that take it there. The left die comes first. */
  routes(from) {
    const theirs = this.checkers[1 - this.player];
    const hits = (route) => route.filter(([, to]) => to !== OFF && theirs[25 - to] === 1).length;
    const found = new Map();
    let routes = this.#leaving(this.#node, from).map((step) => [step]);
    while (routes.length) {
      for (const route of routes) {
        const known = found.get(route.at(-1)[1]);
        // A checker sent the whole way in one gesture hits on the way only if it must.
        if (!known || (known.length === route.length && hits(route) < hits(known))) found.set(route.at(-1)[1], route);
      }
      routes = routes.flatMap((route) => {
        const [, to, , next] = route.at(-1);
        return this.#leaving(this.graph[next], to).map((step) => [...route, step]);
      });
    }
    return found;
  }

  /** What a click on a landing place means: two checkers that make the point, or the only one that can get there. */
  landing(to) {
    const arrivals = (node) => node.filter((step) => step[1] === to);
    for (const first of arrivals(this.#node)) {
      const [second] = arrivals(this.graph[first[3]]);
      if (second) return [first, second];
    }
    const routes = [...this.sources].map((from) => this.routes(from).get(to)).filter(Boolean);
    const direct = routes.filter((route) => route.length === 1);
    return direct.length === 1 ? direct[0] : routes.length === 1 ? routes[0] : null;
  }

  /** Start again, with the steps [from, to, die] of a play. */
  follow(steps) {
    this.gestures = [];
    for (const wanted of steps) {
      this.gestures.push([this.#node.find((step) => wanted.every((value, index) => value === step[index]))]);
    }
  }
}
