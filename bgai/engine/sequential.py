from bgai.estimates import Tally

__all__ = ["Tally"]
