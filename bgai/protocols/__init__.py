"""bgai as an engine for other programs."""
