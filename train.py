"""`python train.py ...` is `bgai train ...`."""

import sys

from bgai.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
