// Where the user was on a page. It is kept in the page's entry of the browser's history, for Back and for a reload.

export const bookmark = () => history.state ?? {};

export const changeBookmark = (changes) => history.replaceState({ ...bookmark(), ...changes }, "");

/** For a long page, once it is drawn: go back to where it was scrolled to, and keep note of that until it is left. */
export function keepScroll(signal) {
  if (signal.aborted) return;
  window.scrollTo(0, bookmark().scrolled ?? 0);
  const address = location.hash;
  const note = () => location.hash === address && changeBookmark({ scrolled: window.scrollY });
  for (const type of ["scrollend", "click"]) document.addEventListener(type, note, { signal, capture: true });
}
