"""Spreading work over the cores. Nothing here is about backgammon."""
