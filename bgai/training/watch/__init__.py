"""Watching a run: measuring its strength, TensorBoard and the progress bar. Nothing here reaches the learner."""
