"""Small things that every message needs."""

import os
import re
import shlex
import sys
import unicodedata


def plain_text(text: str) -> str:
    """`text` without the control characters that a terminal would obey."""
    return "".join("?" if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)


def shell_word(word: str | os.PathLike[str]) -> str:
    """A name for a command that we print, quoted for the shell that the user will paste it into."""
    word = plain_text(os.fspath(word))
    if sys.platform != "win32" or "MSYSTEM" in os.environ:  # Git Bash sets that
        return shlex.quote(word)
    if re.fullmatch(r"[\w\\/:.=+-]+", word):
        return word
    if re.search("[$`“”„]", word) and "PROMPT" not in os.environ:  # which cmd sets, and PowerShell does not
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word).replace('"', '""') + '"'  # both read this alike


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
