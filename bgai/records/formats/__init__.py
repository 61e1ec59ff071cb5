"""Reading and writing match files. Each reader gives a transcript, which is then played through the rules."""
