"""What a net sees of a board."""
