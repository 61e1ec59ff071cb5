"""Every feature of one board, computed the obvious way: with lists, sets and loops over the 36 rolls."""

from itertools import product
from math import sqrt

BAR = 25


def clip(value, low, high):
    return max(low, min(high, value))


def longest_row(points):
    return max(n for n in range(7) for start in range(1, 25) if set(range(start, start + n)) <= points)


class Player:
    def __init__(self, board):
        self.board = board
        self.checkers = [point for point in range(1, 26) for _ in range(max(board[point], 0))]
        self.theirs = [point for point in range(25) for _ in range(max(-board[point], 0))]  # in my numbering
        self.on_bar = self.checkers.count(BAR)
        self.held = set(self.checkers) - {BAR}
        self.points = {point for point in self.held if board[point] > 1}
        self.blots = self.held - self.points
        self.spares = {point for point in self.held if board[point] != 2}
        self.targets = {point for point in range(1, 25) if board[point] == -1}
        self.bearing_off = all(point <= 6 for point in self.checkers)

    def moved(self, sources, die):
        return {point - die for point in sources if point > die and self.board[point - die] >= -1}

    def first_moves(self, die):
        return self.moved({BAR} if self.on_bar else self.held, die)

    def second_moves(self, first, second):
        if not self.first_moves(first):
            return set()
        return self.moved({BAR} if self.on_bar > 1 else self.held | self.first_moves(first), second)

    def reach(self, a, b):
        if a != b:
            return self.first_moves(a) | self.first_moves(b) | self.second_moves(a, b) | self.second_moves(b, a)
        reached = self.first_moves(a)
        if reached:
            for _ in range(
                4 - self.on_bar
            ):  # with nobody on the bar this is one move too many, as nets have learned it
                reached |= self.moved(self.held | reached, a)
        return reached

    def pairs_moved(self, die):
        can_move = self.on_bar == 0 or (self.on_bar < 3 and self.first_moves(die))
        return self.moved(self.points, die) if can_move else set()

    def built(self, a, b):
        if a == b:
            further = self.moved(self.pairs_moved(a), a) if self.on_bar == 0 else set()
            return self.pairs_moved(a) | further | (self.first_moves(a) if self.on_bar > 1 else set())
        first, second = {BAR} if self.on_bar else self.spares, {BAR} if self.on_bar > 1 else self.spares
        return (self.moved(first, a) & self.moved(second, b)) | (self.moved(first, b) & self.moved(second, a))

    def made(self, a, b):
        return (self.built(a, b) | (self.reach(a, b) & self.blots)) - self.points

    def hit(self, a, b):
        return self.reach(a, b) & self.targets

    def hits_two(self, a, b):
        if a == b:
            return len(self.hit(a, b)) > 1
        return any(
            one != other
            for first, second in ((a, b), (b, a))
            for one in self.first_moves(first) & self.targets
            for other in self.second_moves(first, second) & self.targets
        )

    def safe_sources(self, sources, die):
        return {point for point in sources if point - die in self.held or (self.bearing_off and point <= die)}

    def safe(self, a, b):
        if a == b:
            return self.pairs_moved(a) or self.safe_sources(self.held if self.bearing_off else self.spares, a)
        pairs = self.held - self.spares
        return (
            (self.safe_sources(self.spares, a) and self.safe_sources(self.spares, b))
            or self.safe_sources(pairs, a) & self.safe_sources(pairs, b)
            or self.built(a, b)
            or self.moved(self.spares, a + b) & self.held & self.reach(a, b)
        )

    def escapes(self, point):
        def free(pips):
            return point <= pips or self.board[point - pips] >= -1

        return sum((free(a) or free(b)) and free(a + b) for a, b in DICE)


DICE = list(product(range(1, 7), repeat=2))


def slow_features(board, on_roll):
    """For the player whose 26 counts these are."""
    me = Player(board)
    checkers, points, blots = me.checkers, me.points, me.blots
    count, pips, their_pips = len(checkers), sum(checkers), sum(BAR - point for point in me.theirs)
    rear, their_rear = max(checkers, default=0), min(me.theirs, default=26)
    crossovers, closed = sum((point - 1) // 6 for point in checkers), sum(point <= 6 for point in points)
    anchors = [point for point in points if point >= 18]
    reach, made, hit = ([find(*dice) for dice in DICE] for find in (me.reach, me.made, me.hit))
    escapes = {point: me.escapes(point) for point in range(7, 26)}
    here, hits = checkers.count, sum(map(bool, hit))
    gammon_lead = (len(me.theirs) - crossovers - 1) / sqrt(len(me.theirs) + crossovers + 1)
    return {
        "points": [unit for n in map(here, range(1, 25)) for unit in (n >= 1, n >= 2, n >= 3, max(n - 3, 0) / 2)],
        "bar": me.on_bar / 2,
        "off": (15 - count) / 15,
        "on_roll": on_roll,
        "hits": hits / 18,
        "double_hits": sum(me.hits_two(*dice) for dice in DICE) / 9,
        "strong_hits": sum(any(p > 6 or p in me.built(*dice) for p in on) for dice, on in zip(DICE, hit, strict=True))
        / 18,
        "pips_hit": sum(max(on, default=0) for on in hit) / 250,
        "stuck": 0 if me.bearing_off else sum(not landings for landings in reach) / 24,
        "safe_rolls": sum(bool(me.safe(*dice)) for dice in DICE) / 36,
        "making_rolls": sum(map(bool, made)) / 24,
        "hit_threat": hits * closed**2 / 300,
        "rear_blocked": (36 - escapes.get(rear, 36)) / 18,
        "worst_blocked": (36 - min(escapes[point] for point in range(16, 26))) / 18,
        "mobility": sum(escapes[point] * (point - 6) for point in checkers if point > 6) / 2400,
        "pips": pips / 120,
        "lead": clip((their_pips - pips) / sqrt(their_pips + pips + 1), -6, 6) / 2,
        "rearmost": rear / 20,
        "crossovers_off": (crossovers + count) / 30,
        "crossovers_home": min(crossovers, 8) / 8,
        "pips_home": sum(point - 6 for point in checkers if point > 6) / 60,
        "none_off": count == 15,
        "odd_checkers": count % 2,
        "gammon_race": clip(gammon_lead / 2, -1, 1) if count == 15 else 1,
        "spare_pips": (
            sum(point - 4 for point in checkers if 6 < point < 18)
            + sum((here(point) - 2) * (point - 1) for point in points if point <= 6)
        )
        / 60,
        "contact_pips": sum(point + 1 - their_rear for point in checkers if point > their_rear) / 120,
        "home_board": closed**2 / 18,
        "prime": longest_row(points) / 4,
        "blocking_prime": longest_row({point for point in points if point > their_rear}) / 4,
        "home_blots": sum(point <= 6 for point in blots) / 2,
        "exposed_blots": sum(point > their_rear for point in blots) / 3,
        "anchors": sum(point >= 19 for point in points),
        "best_anchor": (BAR - min(anchors, default=BAR)) / 5,
        "attack": min(me.theirs.count(0), 4) * closed**2 / 25,
        "zone": sum(3 <= point <= 11 for point in checkers) / 10,
        "buried": (2 * here(1) + here(2) + sum(max(here(point) - 3, 0) for point in range(1, 26))) / 8,
        "back_checkers": sum(point >= 18 for point in checkers) / 3,
        "overlap": max(rear - their_rear, 0) / 20,
        "shots": [sum(point in landings for landings in reach) / 24 for point in range(1, 25)],
        "makes": [sum(point in new for new in made) / 18 for point in (*range(2, 12), 18, 20, 21, 22, 23)],
    }
