"""The nets that bgai can build. Apart from `architecture` so that settings are checked before numba loads."""

KINDS = ("residual", "sigmoid")
MAX_WIDTH = 2048
MAX_BLOCKS = 32
