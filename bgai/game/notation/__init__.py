"""Plays as people write them."""
