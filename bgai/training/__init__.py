"""Settings, self-play, the learner, the run folder and TensorBoard. The way in is `bgai train`."""
