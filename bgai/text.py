"""Small things that every message needs."""

import unicodedata


def plain_text(text: str) -> str:
    """`text` without the control characters that a terminal would obey."""
    return "".join("?" if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
