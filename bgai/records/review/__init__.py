"""Judging the decisions of a match, and adding them up."""
