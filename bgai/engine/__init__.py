"""Everything that uses an evaluator: choosing plays, search, bearoffs, the cube and rollouts."""
