"""Opponents, duels and their statistics."""

from bgai.arena.agents import Agent, GreedyAgent, NetAgent, RandomAgent
from bgai.arena.decisions import Decisions, Rating, judge_decisions, rate, read_decisions
from bgai.arena.duel import duel
from bgai.arena.games import Games
from bgai.arena.results import DuelResult, Estimate, log_duel

__all__ = [
    "Agent",
    "Decisions",
    "DuelResult",
    "Estimate",
    "Games",
    "GreedyAgent",
    "NetAgent",
    "RandomAgent",
    "Rating",
    "duel",
    "judge_decisions",
    "log_duel",
    "rate",
    "read_decisions",
]
