"""The server: its routes, and what it accepts and shows."""
