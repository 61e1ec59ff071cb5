"""The torch side of training: the learner, its optimisers, the int16 kernels and the replay buffer."""
