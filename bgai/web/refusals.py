"""Requests that the server turns down, each with its HTTP status."""

from bgai.errors import BgaiError


class Refusal(BgaiError):
    status = 400


class Foreign(Refusal):
    """From another site, or addressed to another name than this machine's."""

    status = 403


class Missing(Refusal):
    status = 404


class Stale(Refusal):
    """Based on a state that has since changed."""

    status = 409


class TooLarge(Refusal):
    status = 413


class Busy(Refusal):
    status = 429
