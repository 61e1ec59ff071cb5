// Where everything lies, in SVG units. A place is numbered as its player counts: 1..24, BAR, or OFF.

export const BAR = 25;
export const OFF = 0;
export const POINT_WIDTH = 60;
export const RADIUS = 28.5;
const STACK = 5;
const BAR_STACK = 2;
const RIM = 28;
const HALF = 6 * POINT_WIDTH;

export class Geometry {
  /** A compact board, for upright phones, has its trays above and below, so that the points get all the width. */
  constructor({ compact, mirrored, bottom }) {
    Object.assign(this, { compact, mirrored, bottom });
    this.side = compact ? 8 : 88;
    this.barWidth = compact ? 58 : 66;
    this.fieldHeight = compact ? 730 : 660;
    this.top = compact ? RIM + 58 : RIM;
    this.width = 2 * (this.side + HALF) + this.barWidth;
    this.height = 2 * this.top + this.fieldHeight;
    this.middle = { x: this.width / 2, y: this.height / 2 };
  }

  #x = (x) => (this.mirrored ? this.width - x : x);
  #y = (lower, fromTop) => (lower ? this.height - fromTop : fromTop);

  #box(x, lower, fromTop, width, height) {
    return { x: this.#x(x) - width / 2, y: this.#y(lower, fromTop + height / 2) - height / 2, width, height };
  }

  halves() {
    const half = (x) => ({ x, y: this.top, width: HALF, height: this.fieldHeight });
    return [half(this.side), half(this.side + HALF + this.barWidth)];
  }

  #column(player, place) {
    const point = player === this.bottom ? place : 25 - place;
    const column = point <= 12 ? 12 - point : point - 13;
    return { x: this.side + (column + 0.5) * POINT_WIDTH + (column >= 6 ? this.barWidth : 0), lower: point <= 12 };
  }

  /** A point's centre line, its base, and the direction in which checkers pile up. */
  point(player, place) {
    const { x, lower } = this.#column(player, place);
    return { x: this.#x(x), y: this.#y(lower, this.top), direction: lower ? -1 : 1 };
  }

  tray(player) {
    const lower = player === this.bottom;
    if (this.compact) return this.#box(this.width - this.side - HALF / 2, lower, 8, HALF, 50);
    return this.#box(this.width - this.side / 2, lower, this.top, 62, 280);
  }

  /** The area that answers to a click on a place. */
  area(player, place) {
    if (place === OFF) return this.tray(player);
    const height = this.fieldHeight / 2;
    if (place === BAR) return this.#box(this.middle.x, player !== this.bottom, this.top, this.barWidth, height);
    const { x, lower } = this.#column(player, place);
    return this.#box(x, lower, this.top - RIM, POINT_WIDTH, height + RIM - 36);
  }

  /** How many checkers are drawn apart on a place; more are piled on the last, under a number. */
  capacity = (place) => (place === OFF ? 15 : place === BAR ? BAR_STACK : STACK);

  /** The centre of the checker at `index`, from 0, of a player's pile. */
  checker(player, place, index) {
    const level = Math.min(index, this.capacity(place) - 1);
    const lower = player === this.bottom;
    if (place === BAR) {
      return { x: this.middle.x, y: this.#y(!lower, this.middle.y - 76 - 2 * RADIUS * level) };
    }
    if (place === OFF) {
      const along = 12 + 17.6 * level + 4 * Math.floor(level / 5);
      if (this.compact) return { x: this.#x(this.width - this.side - 1.28 * along), y: this.#y(lower, 33) };
      return { x: this.#x(this.width - this.side / 2), y: this.#y(lower, this.top + along) };
    }
    const { x, y, direction } = this.point(player, place);
    return { x, y: y + direction * (1 + RADIUS * (1 + 2 * level)) };
  }

  /** The centre of the half on a player's right, where he throws. */
  throwing(player) {
    const offset = (HALF + this.barWidth) / 2;
    return { x: this.middle.x + (player === this.bottom ? offset : -offset), y: this.middle.y };
  }

  cube(owner) {
    const x = this.compact ? this.middle.x : this.#x(this.side / 2);
    return { x, y: owner == null ? this.middle.y : this.#y(owner === this.bottom, this.top + 32) };
  }
}

export const contains = (box, { x, y }) =>
  x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;

export const translate = ({ x, y }) => `translate(${x}px, ${y}px)`;

export const PLACES = Array.from({ length: 26 }, (_, place) => place);
export const POINTS = PLACES.slice(1, 25);
