"""Tables of figures as plain lines, since a table that is squeezed into the terminal loses digits."""

from collections.abc import Iterable, Sequence


def columns(heads: Sequence[str], rows: Iterable[Sequence[object]], *, left: int | None = None) -> list[str]:
    """Every column is aligned to the right, except number `left`."""
    cells = [[str(cell) for cell in row] for row in (heads, *rows)]
    aligned = [
        [(cell.ljust if number == left else cell.rjust)(max(map(len, column))) for cell in column]
        for number, column in enumerate(zip(*cells, strict=True))
    ]
    return ["  ".join(row).rstrip() for row in zip(*aligned, strict=True)]
