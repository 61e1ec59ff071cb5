"""Random games a CPU second in bgai.env, pgx and OpenSpiel, one after another on one core.

Each decision builds the observation and the mask, and draws one allowed action. The batched ones try several batch
sizes, and pgx also tries several ways to compile its loop. Compiling is not timed.

    pip install pgx open_spiel
    taskset -c 0 python benchmarks/environments.py [CPU seconds for each measurement] [--vector]

With --vector it needs neither, and times our Gymnasium vector environment against Gymnasium's SyncVectorEnv.
"""

import argparse
import random
import sys
import time
from functools import partial
from importlib.metadata import version

import gymnasium
import numpy as np

import bgai.env
from bgai.env.actions import random_actions
from bgai.files import available_cores

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("seconds", type=float, nargs="?", default=5.0)
parser.add_argument("--vector", action="store_true")
args = parser.parse_args()

WARM_UP = 600  # steps, after which the games of a batch no longer end together


def one_checker(batch):
    env = bgai.env.Env(batch, seed=1)

    def advance():
        assert len(env.observations) == len(env.mask)
        return batch, int(env.step(env.sample())[1].sum())

    return advance


def whole_plays(batch):
    env = bgai.env.PlayEnv(batch, seed=1)

    def advance():
        assert len(env.observations) == batch
        return batch, int(env.step(env.sample())[1].sum())

    return advance


def in_gymnasium(batch, mode):
    envs = gymnasium.make_vec("bgai/Backgammon-v0", batch, mode, opponent="greedy")
    info, rng = envs.reset(seed=1)[1], np.random.default_rng(1)

    def advance():
        nonlocal info
        _, _, ended, _, info = envs.step(random_actions(info["action_mask"], rng))
        return batch, int(ended.sum())

    return advance


def in_turn(function):
    """In place of vmap, which takes both sides of every branch."""
    import jax

    return lambda *batches: jax.lax.map(lambda each: function(*each), batches)


def in_pgx(batch, steps_a_call, over_batch=None):
    import jax
    import jax.numpy as jnp
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("backgammon")
    step = (over_batch or jax.vmap)(auto_reset(env.step, env.init))

    def one_step(state, key):
        draw, dice = jax.random.split(key)
        # One random number a game, where pgx's own act_randomly draws one for every action.
        allowed = jnp.cumsum(state.legal_action_mask, axis=1)
        actions = jnp.argmax(allowed > jax.random.uniform(draw, (batch, 1)) * allowed[:, -1:], axis=1)
        state = step(state, actions, jax.random.split(dice, batch))
        return state, state.terminated.sum()

    @jax.jit
    def run(state, key):
        keys = jax.random.split(key, steps_a_call + 1)
        state, ended = jax.lax.scan(one_step, state, keys[1:])
        return state, keys[0], ended.sum()

    key = jax.random.PRNGKey(1)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, batch))

    def advance():
        nonlocal state, key
        state, key, ended = run(state, key)
        return batch * steps_a_call, int(ended)

    return advance


def in_open_spiel():
    import pyspiel

    game, rng = pyspiel.load_game("backgammon", {"scoring_type": "full_scoring"}), random.Random(1)

    def advance():
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                actions, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(rng.choices(actions, chances)[0])
            else:
                # Its list of legal actions stands for the mask, which is slower to ask for.
                assert state.observation_tensor()
                state.apply_action(rng.choice(state.legal_actions()))
                steps += 1
        return steps, 1

    return advance


def measure(make, batch, warm_up=WARM_UP):
    """Games and steps a CPU second."""
    advance, steps = make(), 0
    while steps < warm_up * batch:
        steps += advance()[0]
    started, steps, games = time.process_time(), 0, 0
    while (seconds := time.process_time() - started) < args.seconds:
        stepped, ended = advance()
        steps, games = steps + stepped, games + ended
    return games / seconds, steps / seconds


def compare_vectors(batch=256):
    # Only the learner's steps count here, so games end sooner and a short warm-up will do.
    ours, sync = (measure(partial(in_gymnasium, batch, mode), batch, 100)[1] for mode in ("vector_entry_point", "sync"))
    print(f"{batch} games against greedy: {ours:,.0f} steps a second, and {sync:,.0f} in SyncVectorEnv.")
    print(f"The vector environment is {ours / sync:.1f} times as fast.")


def compare_libraries():
    trials = [("bgai Env", "", n, partial(one_checker, n)) for n in (64, 256, 1024, 4096)]
    trials += [("bgai PlayEnv", "", n, partial(whole_plays, n)) for n in (256, 1024)]
    trials += [("pgx", "vmap, scan", n, partial(in_pgx, n, 50)) for n in (16, 64, 256, 1024)]
    trials += [("pgx", "map, scan", n, partial(in_pgx, n, 50, in_turn)) for n in (16, 64, 256)]
    trials += [("pgx", "vmap", 256, partial(in_pgx, 256, 1)), ("OpenSpiel", "", 1, in_open_spiel)]
    print(", ".join(f"{name} {version(name)}" for name in ("pgx", "jax", "open_spiel")))
    best = {}
    for name, way, batch, make in trials:
        games, steps = measure(make, batch)
        best[name] = max(games, best.get(name, 0))
        print(f"{name:13} {way:14} batch {batch:5}: {games:7,.0f} games, {steps:10,.0f} steps a second", flush=True)
    print(f"Env is {best['bgai Env'] / max(best['pgx'], best['OpenSpiel']):.1f} times as fast as the faster other.")


if __name__ == "__main__":
    if available_cores() > 1:
        sys.exit("Run this on one core, as with: taskset -c 0")
    (compare_vectors if args.vector else compare_libraries)()
