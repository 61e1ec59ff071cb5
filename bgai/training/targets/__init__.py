"""The ways of making a round's targets. Each is a function from a worker's `Experience` to his `Lessons`."""
