// Who plays in the stored matches, and which of them is the user. Every page takes the answer from here.

import { settings } from "../settings.js";
import { HUMAN } from "./playback.js";

/** Stands for whoever played the bot here, among the folded names of imported players. */
const HERE = "";

/** The seat of `who` in a match, or -1. */
export function seatOf(who, { imported, people }) {
  if (who === HERE) return imported ? -1 : HUMAN;
  return imported ? people.indexOf(who) : -1;
}

/** Everyone in a list of matches, as {who, name, matches}, the most active first. Letter case makes no difference. */
export function playersOf(matches) {
  const players = new Map();
  for (const match of matches.filter(({ same_as, games }) => !same_as && games > 0)) {
    const seats = match.imported
      ? [1, 0].map((seat) => [match.people[seat], match.names[seat]]).filter(([who]) => who)
      : [[HERE, "You, against the bot"]];
    for (const [who, name] of seats) {
      if (!players.has(who)) players.set(who, { who, name, matches: [] });
      players.get(who).matches.push(match);
    }
  }
  return [...players.values()].sort((a, b) => b.matches.length - a.matches.length);
}

/** Those of `players` whom the user has ticked, or else the most active one. */
export function usersAmong(players) {
  const ticked = players.filter(({ who }) => settings.me.includes(who));
  return ticked.length ? ticked : players.slice(0, 1);
}

/** Where the user sat in `match`, which is one of `matches`. */
export function usersSeat(match, matches) {
  const [user] = usersAmong(playersOf(matches).filter(({ who }) => seatOf(who, match) >= 0));
  return user ? seatOf(user.who, match) : HUMAN;
}
