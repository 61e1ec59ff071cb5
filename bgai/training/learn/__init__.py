"""The torch side of training: the learner, its optimisers, the integer kernels and the replay buffer."""
