"""Other programs as opponents, to measure and never to teach."""
