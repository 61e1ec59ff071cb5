"""Dice that anyone can check: a secret seed fixes every throw, and its hash is published before the first."""

import hashlib
import secrets

_UNBIASED = 252  # the largest multiple of 6 that a byte can count to


def new_seed() -> str:
    return secrets.token_hex(16)


def seed_hash(seed: str) -> str:
    return hashlib.sha256(seed.encode()).hexdigest()


def throw(seed: str, number: int) -> tuple[int, int]:
    """A match's throw `number`, from 0. At the start of a game, the dice are those of players 0 and 1."""
    digest = hashlib.sha256(f"{seed}:{number}".encode()).digest()
    first, second, *_ = (byte % 6 + 1 for byte in digest if byte < _UNBIASED)
    return first, second
