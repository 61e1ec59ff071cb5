"""Jellyfish .mat text."""
