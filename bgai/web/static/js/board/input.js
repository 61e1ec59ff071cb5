// Turns pointer and key events on the board into calls on its handler.

import { BAR, OFF, PLACES, POINTS, contains } from "./geometry.js";

const DRAG_PIXELS = 7;

export function listen(board) {
  listenToPointer(board);
  board.element.addEventListener("keydown", (event) => {
    if (event.target.dataset.place && !event.ctrlKey && !event.metaKey && !event.altKey) {
      if (pressKey(board, Number(event.target.dataset.place), event.key)) event.preventDefault();
    }
  });
}

function locate(board, event) {
  const spot = new DOMPoint(event.clientX, event.clientY).matrixTransform(board.element.getScreenCTM().inverse());
  const { geometry, player } = board;
  const onBar = contains(geometry.area(1 - player, BAR), spot) ? BAR : undefined;
  return { spot, place: PLACES.find((place) => contains(geometry.area(player, place), spot)) ?? onBar };
}

function listenToPointer(board) {
  const { element } = board;
  let press = null;

  function click({ place, spot }, event) {
    const { geometry, handler, scene } = board;
    const cube = geometry.cube(scene.cube_owner);
    if (handler?.cube && Math.hypot(spot.x - cube.x, spot.y - cube.y) < 34) handler.cube();
    else if (place !== undefined) handler?.pick?.(place, { spot, other: event.button === 2 });
    else if (geometry.halves().some((half) => contains(half, spot))) handler?.dice?.();
    else handler?.cancel?.();
  }

  element.addEventListener("pointerdown", (event) => {
    if (!board.geometry || !event.isPrimary) return;
    press = { ...locate(board, event), x: event.clientX, y: event.clientY, checker: null };
    element.setPointerCapture(event.pointerId);
  });
  // The mouse leaves no focus behind, so that the page's keys work next.
  element.addEventListener("mousedown", (event) => {
    event.preventDefault();
    document.activeElement?.blur();
  });
  element.addEventListener("pointermove", (event) => {
    if (!board.geometry || !event.isPrimary) return;
    const { spot, place } = locate(board, event);
    if (!press) return event.pointerType === "mouse" && board.handler?.hover?.(place);
    const far = Math.hypot(event.clientX - press.x, event.clientY - press.y) > DRAG_PIXELS;
    if (!press.checker && far && board.handler?.grab?.(press.place)) {
      press.checker = board.checkers.top(board.player, press.place);
    }
    if (press.checker) board.checkers.carry(press.checker, spot);
  });
  element.addEventListener("pointerup", (event) => {
    const ended = press;
    press = null;
    if (ended?.checker) board.handler?.drop?.(locate(board, event).place);
    else if (ended) click(ended, event);
  });
  element.addEventListener("pointercancel", () => {
    press = null;
    board.handler?.cancel?.();
  });
  element.addEventListener("pointerleave", () => board.handler?.hover?.(undefined));
  element.addEventListener("contextmenu", (event) => board.handler && event.preventDefault());
  // A screen reader activates a place with a click that no pointer made.
  element.addEventListener("click", (event) => {
    if (event.detail === 0 && event.target.dataset.place) board.handler?.pick?.(Number(event.target.dataset.place), {});
  });
}

export function focusPlace(board, place) {
  board.places.forEach((element, index) => element.setAttribute("tabindex", index === place ? 0 : -1));
  board.places[place].focus({ preventScroll: true });
}

/** The place beside or across from `place`. Left and right stop only where something can be done, if anywhere. */
function neighbour(board, place, key) {
  const { geometry, player, scene } = board;
  if (key === "ArrowUp" || key === "ArrowDown") return POINTS.includes(place) ? 25 - place : place === BAR ? OFF : BAR;
  const useful = scene.selected == null ? [...(scene.sources ?? [])] : [scene.selected, ...scene.targets];
  const centre = (which) => {
    const { x, y, width, height } = geometry.area(player, which);
    return { x: x + width / 2, lower: y + height / 2 > geometry.middle.y };
  };
  const stops = [...new Set([place, ...(useful.length ? useful : PLACES)])];
  stops.sort((a, b) => centre(a).lower - centre(b).lower || centre(a).x - centre(b).x);
  return stops.at((stops.indexOf(place) + (key === "ArrowRight" ? 1 : -1)) % stops.length);
}

function pressKey(board, place, key) {
  if (key.startsWith("Arrow")) focusPlace(board, neighbour(board, place, key));
  else if (key === "Escape") board.handler?.cancel?.();
  else if (key === "Enter" && board.handler?.pick && board.scene.sources?.size !== 0) board.handler.pick(place, {});
  else return board.handler?.key?.(place, key);
  return true;
}
