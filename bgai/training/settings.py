"""Every setting of a training run, with its meaning and its limits."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, TypeAdapter, ValidationError

from bgai.errors import InputError

INTEGER_PRECISIONS = ("int16", "int8")
STRIP = 32  # columns that their kernels sum at a time, with the widest registers

# A user's module has five outputs and no hidden layer that we know of, and runs through torch.
FOR_CUSTOM = {"kind": "custom", "luck_weight": 0.0, "cube_weight": 0.0, "first_blocks": 0, "actor": "torch"}
_OF_OUR_NETS = ("width", "hidden", "blocks")
ARGUMENT = "model."  # starts the name of a setting that is an argument of the user's module
# Plain gradient descent takes far longer steps than the others, and the decay is for each unit of rate.
FOR_SGD = {"td_rate": 0.1, "exact_rate": 0.05, "grown_rate": 0.05, "weight_decay": 0.0}


class SettingsError(InputError):
    """A config or setting that cannot be used."""


def _setting(default: Any, meaning: str, low: float = 0, high: float | None = None) -> Any:
    allow_inf = False if isinstance(default, float) else None  # pydantic before 2.11 refuses this for whole numbers
    limits = Field(ge=low, le=high, allow_inf_nan=allow_inf) if type(default) in (int, float) else None
    return field(default=default, metadata={"meaning": meaning, "limits": limits})


@dataclass(frozen=True)
class Settings:
    games: int = _setting(0, "Stop after this many games (0: no limit).", high=10**12)
    minutes: float = _setting(0.0, "Stop after this many minutes of training (0: no limit).")
    seed: int = _setting(0, "Seed of the first weights and of all dice.", high=2**63 - 1)
    workers: int = _setting(
        0, "Processes that play and learn together (0: one for each core, or fewer for a small run).", high=1024
    )
    device: str = _setting("cpu", "Where the net learns: cpu, cuda, cuda:N, or mps for Apple's GPUs.")
    precision: Literal["auto", "float32", "bfloat16", "int16", "int8"] = _setting(
        "auto", "Number format of the hidden layers' products in learning; auto takes the fastest."
    )
    actor: Literal["auto", "int16", "torch"] = _setting(
        "auto", "What evaluates boards in self-play: the int16 kernel, or torch; auto times both."
    )
    checkpoint_seconds: float = _setting(60.0, "The longest time between saves.", low=0.01)
    dated_checkpoints: int = _setting(10, "Checkpoints kept along the way, evenly spaced.", 1, 1000)
    eval_share: float = _setting(0.08, "Share of the time to spend on measuring strength (0: none).", high=0.09)
    eval_games: int = _setting(0, "Games against each baseline at each measurement (0: rising to 1,000).", high=10**6)

    kind: Literal["residual", "sigmoid", "custom"] = _setting(
        "residual", "Gated residual blocks, one sigmoid layer, or the module that --model names."
    )
    encoding: Literal["features-1", "raw-1"] = _setting(
        "features-1", "The inputs: raw-1 is the checkers alone, and features-1 adds facts derived from the rules."
    )
    width: int = _setting(128, "Units in the first layer.", 1, 2048)
    hidden: int = _setting(96, "Gated units in each block.", 1, 2048)
    blocks: int = _setting(3, "Residual blocks; a sigmoid net has none.", high=32)
    first_blocks: int = _setting(0, "Start with this many blocks, and add the rest later (0: start with all).", high=32)
    pruner: bool = _setting(True, "Train a pruning net, and let it shortlist the plays.")

    games_at_once: int = _setting(512, "Games that advance together, over all workers.", 1, 65536)
    plies_per_round: int = _setting(16, "Plies played between spells of learning.", 1, 128)
    exploration: float = _setting(0.03, "Scale of the Gumbel noise on equities when a play is picked.", high=10)
    odd_starts: float = _setting(0.04, "Share of games begun from back games, primes, crashes and stacks.", high=1)
    hard_starts: float = _setting(0.0, "Share of games begun from the boards that the net has learned worst.", high=1)
    given_starts: float = _setting(0.5, "Share of games begun from the positions of --starts, if given.", high=1)
    play_count: int = _setting(3, "Plays that the small pruning net shortlists for the main net in self-play.", 1, 64)
    play_margin: float = _setting(0.08, "The most equity by which those plays may trail the best one.", high=10)
    pruning_limit: float = _setting(
        0.02, "Self-play stops pruning if that loses more than this equity per decision.", high=10
    )

    optimiser: Literal["soap", "adam", "sgd", "custom"] = _setting(
        "soap", "soap, adam or sgd (plain gradient descent); custom is one given from Python."
    )
    schedule: Literal["linear", "cosine", "constant"] = _setting(
        "linear", "How the learning rate falls in each stage: linear, cosine or constant."
    )
    weight_decay: float = _setting(0.03, "Decoupled weight decay, for each unit of learning rate.", high=10)
    averaging: int = _setting(100, "Steps over which the weights that play are averaged, at most.", 1, 10**6)
    teach_share: float = _setting(0.08, "Share of the time spent copying an --init net of another shape.", high=1)
    exact_share: float = _setting(0.0, "Share of the remaining time on exact targets, after TD(λ).", high=1)
    least_td_games: int = _setting(10_000, "Games of TD(λ) before exact targets, however small the budget.")
    grown_share: float = _setting(0.75, "Share of the time on exact targets after the net grows.", 0.01, 0.99)

    td_lambda: float = _setting(0.7, "λ: how far each target looks along its game.", high=1)
    td_rate: float = _setting(3e-3, "Learning rate at the start of TD(λ).", 1e-9)
    td_batch: int = _setting(2048, "Boards in a TD(λ) step, over all workers.", 1, 2**18)
    luck_weight: float = _setting(1.0, "Weight of the luck head, which takes dice noise out of TD(λ) (0: off).")

    exact_rate: float = _setting(2.5e-3, "Learning rate at the start of exact targets.", 1e-9)
    grown_rate: float = _setting(1.5e-3, "Learning rate just after the net grows.", 1e-9)
    exact_batch: int = _setting(2048, "Labels in a step, over all workers.", 2, 2**18)
    exact_lambda: float = _setting(0.4, "λ of the exact targets.", high=1)
    table_targets: bool = _setting(True, "Exact targets take the values of bearoffs from the tables.")
    label_count: int = _setting(
        2, "Plays shortlisted for each roll of a label, which is a board's exact target.", 1, 64
    )
    label_margin: float = _setting(0.04, "The most equity by which those plays may trail the best one.", high=10)
    mend_labels: bool = _setting(False, "Correct the labels for good plays that the shortlist misses.")
    replay_size: int = _setting(100_000, "Labels kept, over all workers.", 1000, 10**7)
    replay_uses: float = _setting(4.0, "Times that each label is learned, on average.", 0.1, 1000)
    equity_weight: float = _setting(2.0, "Weight of the squared error in equity, beside the cross-entropy.")
    cube_weight: float = _setting(
        0.0, "Weight of the cubeful equities, learned with exact targets (0: no such outputs)."
    )
    rival_weight: float = _setting(
        0.0, "Weight of the error in the gap between a play and the next best, its rival (0: off)."
    )
    rival_share: float = _setting(
        1.0, "Use rivals only in this final share of the last stage (1: in all stages).", 0.01, 1
    )
    rival_margin: float = _setting(0.08, "How close in equity the next best play must be, to be a rival.", high=10)

    arguments: dict[str, Any] = field(default_factory=dict)  # of the user's module

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Settings":
        """From values by the names that users see, where the module's arguments are `model.NAME`."""
        arguments = {name.removeprefix(ARGUMENT): value for name, value in values.items() if name.startswith(ARGUMENT)}
        return cls(**{name: values[name] for name in values if not name.startswith(ARGUMENT)}, arguments=arguments)

    def values(self) -> dict[str, Any]:
        """The way back from `of`."""
        arguments = {ARGUMENT + name: value for name, value in self.arguments.items()}
        return in_use({name: getattr(self, name) for name in FIELDS} | arguments)

    def __post_init__(self) -> None:
        vars(self).update(checked_values({name: getattr(self, name) for name in FIELDS}))
        if not (self.games or self.minutes):
            raise SettingsError("a run needs a budget: set games or minutes above 0")
        if self.arguments and self.kind != "custom":
            raise SettingsError(
                f"{ARGUMENT}{min(self.arguments)} is an argument of your own module, so it needs --model"
            )
        if self.kind == "sigmoid" and self.blocks:
            raise SettingsError("a sigmoid net has no blocks: set blocks = 0")
        for name, value in FOR_CUSTOM.items() if self.kind == "custom" else ():
            if getattr(self, name) != value:
                raise SettingsError(f"{name} is for bgai's own nets: with --model it must stay {value}")
        if not re.fullmatch(r"cpu|mps|cuda(:\d{1,3})?", self.device):
            raise SettingsError(f"device must be cpu, cuda, cuda:N or mps, not {self.device!r}")
        if self.precision in INTEGER_PRECISIONS and not self.suits_integers:
            raise SettingsError(
                f"precision {self.precision} needs a CPU, one of bgai's own nets and a width that is a multiple of "
                f"{STRIP}: set precision = auto"
            )

    @property
    def suits_integers(self) -> bool:
        return self.device == "cpu" and self.kind != "custom" and self.width % STRIP == 0

    @property
    def grows(self) -> bool:
        return 0 < self.first_blocks < self.blocks and self.exact_share > 0

    @property
    def starting_blocks(self) -> int:
        return self.first_blocks if self.grows else self.blocks

    @property
    def differences(self) -> list[str]:
        """What a run with a user's module does differently, besides the net."""
        if self.kind != "custom":
            return []
        notes = ["A module of your own learns without the luck head and the learned cube, and does not grow."]
        if self.pruner:
            notes.append("bgai's pruning net shortlists its plays in self-play; --set pruner=false turns that off.")
        return notes

    def budget_used(self, games: int, seconds: float) -> float:
        """From 0 to 1, by whichever of the two budgets is further spent."""
        by_games = games / self.games if self.games else 0.0
        by_time = seconds / 60 / self.minutes if self.minutes else 0.0
        return min(1.0, max(by_games, by_time))


FIELDS = {setting.name: setting for setting in fields(Settings) if setting.metadata}
_RULES: dict[str, Any] = {name: Annotated[each.type, each.metadata["limits"]] for name, each in FIELDS.items()}
_CHECKERS = {name: TypeAdapter(rule) for name, rule in _RULES.items()}
_WANTED = {
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "finite_number": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "string_type": "a word",
    "literal_error": "{expected}",
    "greater_than_equal": "at least {ge}",
    "less_than_equal": "at most {le}",
}


def suggestion(word: str, options: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(options), n=1)
    return f"; did you mean {close[0]}?" if close else ""


def _checked_argument(name: str, value: Any) -> Any:
    if not name.removeprefix(ARGUMENT).isidentifier():
        raise SettingsError(f"{name!r} is not the name of an argument, such as model.hidden")
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers
    if isinstance(value, list | tuple):
        return [_checked_argument(name, each) for each in value]
    if not isinstance(value, int | float | str) or (isinstance(value, float) and not math.isfinite(value)):
        raise SettingsError(f"{name} must be a number, a word, true, false or a list of those, not {value!r}")
    return value


def _checked(name: str, value: Any) -> Any:
    if name.startswith(ARGUMENT):
        return _checked_argument(name, value)
    if name not in FIELDS:
        hint = suggestion(name, FIELDS) or "; `bgai train --list-settings` shows them all"
        raise SettingsError(f"there is no setting {name!r}{hint}")
    try:
        value = value.item() if hasattr(value, "item") else value  # NumPy's numbers
        whole = FIELDS[name].type is int and isinstance(value, float) and value.is_integer()  # as in 1e6
        return _CHECKERS[name].validate_python(int(value) if whole else value, strict=not isinstance(value, str))
    except ValidationError as error:
        problem = error.errors()[0]
        wanted = _WANTED.get(problem["type"], "smaller").format(**problem.get("ctx", {}))
        hint = suggestion(str(value), get_args(FIELDS[name].type))
        raise SettingsError(f"{name} must be {wanted}, not {value!r}{hint}") from None


def checked_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _checked(name, value) for name, value in values.items()}


def in_use(values: Mapping[str, Any]) -> dict[str, Any]:
    """Without the sizes of our own nets, if the net is a user's."""
    return {name: value for name, value in values.items() if values["kind"] != "custom" or name not in _OF_OUR_NETS}
