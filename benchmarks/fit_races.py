"""Fit the one-sided net of `bgai.engine.race`, and write its weights.

A side's target is one roll more than the mix of what it needs after its best play of each roll: by the table if that is
home, and else by the net itself. Half the sides are random, and half come from the races of the bot's own games.
"""

import argparse

import numpy as np
import torch
from safetensors.numpy import save_file

from bgai.arena import Games, NetAgent
from bgai.engine import race
from bgai.engine.choice import best_of
from bgai.net import load_net
from bgai.rules import CHECKERS, HOME_POINTS, ROLL_COUNTS, ROLLS, distinct, flip, has_contact, legal_plays

WIDTH, HIDDEN = 48, 48
FRESH, KEPT, STEPS, BATCH = 1400, 24, 300, 192  # sides a round, rounds remembered, steps a round, sides a step
COUNTS = torch.arange(race.MOST_ROLLS, dtype=torch.float32)
PIPS = np.arange(1, race.POINTS + 1)


def with_total(sides):
    return np.column_stack([sides, sides.sum(axis=1)])


def lumps_of(sides):
    """[N, LUMPS] the numbers of rolls that have corrections. No side needs 0, so those below 1 go there."""
    return ((sides.sum(axis=1, keepdims=True) + 1) // 2 + race.FIRST_LUMP + np.arange(race.LUMPS)).clip(min=0)


def inputs_by_count():
    """[point, count, input]. The total counts as a last point. Inputs add up, so a layer folds into a table."""
    counts = np.arange(CHECKERS + 1)
    own = np.column_stack([*(counts > least for least in range(4)), counts / 4])
    outside = np.maximum(PIPS - HOME_POINTS, 0)
    shared = np.column_stack(
        [PIPS / 100, np.ones(race.POINTS) / 8, outside / 30, (outside > 0) / 3, (outside + 5) // 6 / 6]
    )
    each = np.einsum("pq,ci->pcqi", np.eye(race.POINTS), own).reshape(race.POINTS, len(counts), -1)
    points = torch.tensor(np.concatenate([each, counts[:, None] * shared[:, None]], axis=2), dtype=torch.float32)
    total = torch.tensor(np.column_stack([np.eye(len(counts)), counts % 2]), dtype=torch.float32)
    return torch.block_diag(points.flatten(0, 1), total).unflatten(0, (race.POINTS + 1, -1))


class Net(torch.nn.Module):
    """Gives the curve's peak, two steepnesses and the corrections, and last the mean, by which plays are chosen."""

    def __init__(self):
        super().__init__()
        self.inputs = inputs_by_count()
        self.first = torch.nn.Linear(self.inputs.shape[2], WIDTH)
        self.second, self.head = torch.nn.Linear(WIDTH, HIDDEN), torch.nn.Linear(HIDDEN, 4 + race.LUMPS)

    def table(self):
        return self.inputs @ self.first.weight.T + self.first.bias / len(self.inputs)

    def forward(self, first, sides):
        out = self.head(self.second(first.relu()).relu())
        return out + torch.tensor(sides @ PIPS / race.PIPS_A_ROLL, dtype=torch.float32)[:, None] * torch.tensor(
            [1, 0, 0, *[0] * race.LUMPS, 1]
        )


def looked_up(table, sides):
    rows = torch.tensor(with_total(sides) + np.arange(race.POINTS + 1) * (CHECKERS + 1))
    return torch.nn.functional.embedding_bag(rows, table.flatten(0, 1), mode="sum")


def curves(out, sides):
    beyond = COUNTS - out[:, :1]
    exponents = (beyond * torch.where(beyond < 0, out[:, 1:2], out[:, 2:3]).exp()) ** 2
    exponents = exponents.scatter_add(1, torch.tensor(lumps_of(sides)), out[:, 3:-1])
    return (-exponents.clamp(max=1e4) - 1e5 * (COUNTS == 0)).softmax(dim=1)


def random_sides(rng, count):
    rear = rng.choice(np.arange(7, race.POINTS + 1), (count, 1), p=(odds := 0.85 ** np.arange(17)) / odds.sum())
    checkers = np.where(rng.random(count) < 0.55, CHECKERS, rng.integers(1, CHECKERS + 1, count))
    outside = 1 + ((checkers - 1) * rng.random(count) ** 2.5).round().astype(int)
    liking = rng.gamma(rng.choice([0.3, 1, 5], (count, 1)), size=(count, race.POINTS)) + 1e-9
    liking[:, :HOME_POINTS] *= PIPS[:HOME_POINTS] ** rng.uniform(-3, 3, (count, 1))
    away, home = liking * ((PIPS > HOME_POINTS) & (rear >= PIPS)), liking * (PIPS <= HOME_POINTS)
    parts = (
        rng.multinomial(n, p / p.sum(axis=1, keepdims=True)) for n, p in ((outside, away), (checkers - outside, home))
    )
    return sum(parts).astype(np.int8)


def both_sides(boards):
    """Those on roll in these races, then their opponents."""
    return np.concatenate([boards, flip(boards)])[:, 1 : race.POINTS + 1].clip(min=0)


def movers(after):
    return both_sides(after)[len(after) :]


def played_boards(games, seed):
    """The boards of the bare net's games, shuffled. A bot would need the weights that are being fitted."""
    agent = NetAgent(load_net())
    table = Games(games, seed=seed)
    turns = []
    while not table.over:
        turns.append(table.boards)
        table.step(agent(table.boards, table.rolls))
    boards = np.concatenate(turns)
    return boards[np.random.default_rng(seed).permutation(len(boards))]


def varied(rng, sides):
    """Each side after a random play or two, as a search meets them, unless that brings it home."""
    for _ in range(2):
        after, offsets = legal_plays(race.alone(sides), ROLLS[rng.integers(len(ROLLS), size=len(sides))])
        moved = movers(after[rng.integers(offsets[:-1], offsets[1:])])
        sides = np.where((moved[:, HOME_POINTS:].any(axis=1) & (rng.random(len(sides)) < 0.5))[:, None], moved, sides)
    return sides


@torch.no_grad()
def targets(net, sides):
    after, offsets = legal_plays(race.alone(sides).repeat(len(ROLLS), axis=0), np.tile(ROLLS, (len(sides), 1)))
    unique, inverse = distinct(after)
    children = movers(unique)
    out = net(looked_up(net.table(), children), children)
    means, home = out[:, -1].numpy().copy(), np.flatnonzero(~children[:, HOME_POINTS:].any(axis=1))
    exact = np.empty((len(home), race.MOST_ROLLS), np.float32)
    race.fill_in_homes(race.alone(children[home]), exact)
    means[home] = exact @ COUNTS.numpy()
    best = inverse[best_of(-means[inverse], offsets)]
    chances = curves(out[best], children[best]).numpy()
    race.fill_in_homes(race.alone(children[best]), chances)
    mixed = np.einsum("nrk,r->nk", chances.reshape(len(sides), len(ROLLS), -1), ROLL_COUNTS / 36)
    return torch.tensor(np.pad(mixed[:, :-1], ((0, 0), (1, 0))), dtype=torch.float32)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=64)
    parser.add_argument("--out", default=race.WEIGHTS, help="default: the weights that the engine uses")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    rng, net, memory = np.random.default_rng(0), Net(), []
    boards = played_boards(400, seed=7)
    seen = both_sides(boards[~has_contact(boards)])
    seen = seen[seen[:, HOME_POINTS:].any(axis=1)]
    optimiser = torch.optim.Adam(net.parameters(), betas=(0.9, 0.99), fused=True)
    for number in range(options.rounds):
        sides = np.concatenate([random_sides(rng, FRESH // 2), varied(rng, rng.choice(seen, FRESH // 2))])
        memory = [*memory, (torch.tensor(sides), looked_up(net.inputs, sides), targets(net, sides))]
        memory = memory[-min(KEPT, 1 + number // 3) :]
        kept, inputs, wanted = map(torch.cat, zip(*memory, strict=True))
        with torch.no_grad():
            errors = (curves(net(net.first(memory[-1][1]), sides), sides) - memory[-1][2]) @ COUNTS * race.PIPS_A_ROLL
        print(f"round {number}: off by {errors.abs().mean():.3f} pips on new sides", flush=True)
        optimiser.param_groups[0]["lr"] = 4e-3 * (1 - number / options.rounds) ** 2
        for _ in range(STEPS):
            rows = torch.randint(len(kept), (BATCH,))
            out = net(net.first(inputs[rows]), kept[rows].numpy())
            gaps = (curves(out, kept[rows].numpy()) - wanted[rows]).cumsum(dim=1)
            misses = torch.cat(
                [gaps, gaps.sum(dim=1, keepdim=True), out[:, -1:] - wanted[rows] @ COUNTS[:, None]], dim=1
            )
            optimiser.zero_grad()
            (misses.square().sum(dim=1) + 1e-4).sqrt().mean().backward()
            optimiser.step()
    weights = {"first": net.table(), "second": net.second.weight, "second.bias": net.second.bias}
    weights |= {"head": net.head.weight[:-1], "head.bias": net.head.bias[:-1]}
    save_file({name: each.detach().numpy() for name, each in weights.items()}, options.out)


if __name__ == "__main__":
    main()
