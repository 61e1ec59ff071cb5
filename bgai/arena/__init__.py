"""Opponents, duels and their statistics."""

# ruff: noqa: F401  (`__all__` is for users; the other names are for the rest of bgai)
from bgai.arena.agents import Agent, CubePlayer, GreedyAgent, NetAgent, RandomAgent
from bgai.arena.bot_agent import BotAgent
from bgai.arena.decisions import Decisions, judge_decisions, rate, read_decisions
from bgai.arena.duels import duel, duel_with_cube, play_matches
from bgai.arena.games import Games
from bgai.arena.opponents.gnubg import Gnubg
from bgai.arena.results import log_duel

__all__ = [
    "BotAgent", "CubePlayer", "Games", "Gnubg", "GreedyAgent", "NetAgent", "RandomAgent", "duel", "duel_with_cube",
    "judge_decisions", "log_duel", "play_matches", "rate", "read_decisions",
]  # fmt: skip
