"""Opponents, duels and their statistics."""

from bgai.arena.agents import Agent, CubePlayer, GreedyAgent, NetAgent, RandomAgent
from bgai.arena.bot_agent import BotAgent
from bgai.arena.decisions import Decisions, Rating, judge_decisions, rate, read_decisions
from bgai.arena.duels import duel, duel_with_cube, play_matches
from bgai.arena.games import Games
from bgai.arena.opponents.gnubg import Gnubg
from bgai.arena.results import DuelResult, MatchesResult, log_duel
from bgai.estimates import Estimate

__all__ = [
    "Agent", "BotAgent", "CubePlayer", "Decisions", "DuelResult", "Estimate", "Games", "Gnubg", "GreedyAgent",
    "MatchesResult", "NetAgent", "RandomAgent", "Rating", "duel", "duel_with_cube", "judge_decisions", "log_duel",
    "play_matches", "rate", "read_decisions",
]  # fmt: skip
