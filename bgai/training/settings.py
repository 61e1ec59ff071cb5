"""Every setting of a training run, and reading them from configs and `--set`."""

import difflib
import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, PositiveInt, TypeAdapter, ValidationError

from bgai.errors import InputError
from bgai.files import decode_text, shipped_folder

CONFIG_VERSION = 1
DEFAULT_CONFIG = "quick"
MAX_CONFIG_BYTES = 100_000
STRIP = 64  # columns that the int16 kernels of learning sum at a time, in half of the registers
_BATCH_SIZES = {"games_at_once": 4096, "td_batch": 8192, "exact_batch": 8192}  # with their least on a GPU
_FEWEST_AT_ONCE, _GAMES_IN_A_ROW, _GAMES_A_MINUTE = 64, 40, 25_000

# A user's module has five outputs and no hidden layer that we know of, and runs through torch.
_FOR_CUSTOM = {"kind": "custom", "luck_weight": 0.0, "cube_weight": 0.0, "first_blocks": 0, "actor": "torch"}
# What a run can change and still be the same run.
_CHANGEABLE = (
    "games", "minutes", "workers", "device", "precision", "actor", "checkpoint_seconds", "eval_share", "eval_games",
)  # fmt: skip


class SettingsError(InputError):
    """A config or setting that cannot be used."""


def _setting(default: Any, meaning: str, low: float = 0, high: float | None = None) -> Any:
    limits = Field(ge=low, le=high, allow_inf_nan=False) if type(default) in (int, float) else None
    return field(default=default, metadata={"meaning": meaning, "limits": limits})


@dataclass(frozen=True)
class Settings:
    games: int = _setting(0, "Stop after this many games (0: no limit).", high=10**12)
    minutes: float = _setting(0.0, "Stop after this many minutes of training (0: no limit).")
    seed: int = _setting(0, "Seed of the first weights and of all dice.", high=2**63 - 1)
    workers: int = _setting(0, "Processes that play and learn together (0: one for each core).", high=1024)
    device: str = _setting("cpu", "Where the net learns: cpu, cuda or cuda:N.")
    precision: Literal["auto", "float32", "bfloat16", "int16"] = _setting(
        "auto", "Number format of the hidden layers' products in learning; auto takes the fastest."
    )
    actor: Literal["auto", "int16", "torch"] = _setting(
        "auto", "What evaluates boards in self-play: the int16 kernel, or torch; auto times both."
    )
    checkpoint_seconds: float = _setting(60.0, "The longest time between saves.", low=0.01)
    dated_checkpoints: int = _setting(10, "Checkpoints kept along the way, evenly spaced.", 1, 1000)
    eval_share: float = _setting(0.05, "Share of the time that measuring strength aims at (0: none).", high=0.09)
    eval_games: int = _setting(100, "Games against each baseline at each measurement.", 2, 10**6)

    kind: Literal["residual", "sigmoid", "custom"] = _setting(
        "residual", "Gated residual blocks, one sigmoid layer, or the module that --model names."
    )
    encoding: Literal["features-1", "raw-1"] = _setting(
        "features-1", "TD-Gammon's 198 inputs, alone or with 146 rule-derived."
    )
    width: int = _setting(128, "Units in the first layer, a multiple of 4.", 4, 2048)
    hidden: int = _setting(96, "Gated units in each block, a multiple of 4.", 4, 2048)
    blocks: int = _setting(3, "Residual blocks; a sigmoid net has none.", high=32)
    first_blocks: int = _setting(0, "Blocks until the net grows, during exact targets (0: it has all).", high=32)
    pruner: bool = _setting(True, "Train a pruning net, and let it shortlist the plays.")

    games_at_once: int = _setting(512, "Games that advance together, over all workers.", 1, 65536)
    plies_per_round: int = _setting(16, "Plies played between spells of learning.", 1, 128)
    exploration: float = _setting(0.03, "Scale of the Gumbel noise on equities when a play is picked.", high=10)
    odd_starts: float = _setting(0.04, "Share of games begun from back games, primes, crashes and stacks.", high=1)
    hard_starts: float = _setting(0.0, "Share begun, with exact targets, where net and labels differ most.", high=1)
    given_starts: float = _setting(0.5, "Share begun from the positions of --starts, if given.", high=1)
    play_count: int = _setting(3, "Plays that the pruning net passes on in self-play.", 1, 64)
    play_margin: float = _setting(0.08, "How far behind its best those plays may be.", high=10)
    pruning_limit: float = _setting(0.02, "Equity lost a decision above which self-play stops pruning.", high=10)

    optimiser: Literal["soap", "adam"] = _setting("soap", "SOAP, or plain Adam.")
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
    label_count: int = _setting(2, "Plays that the pruning net passes on for each roll of a label.", 1, 64)
    label_margin: float = _setting(0.04, "How far behind its best those plays may be.", high=10)
    replay_size: int = _setting(100_000, "Labels kept, over all workers.", 1000, 10**7)
    replay_uses: float = _setting(4.0, "Times that each label is learned, on average.", 0.1, 1000)
    equity_weight: float = _setting(2.0, "Weight of the squared error in equity, beside the cross-entropy.")
    cube_weight: float = _setting(
        0.0, "Weight of the cubeful equities, learned with exact targets (0: no such outputs)."
    )
    rival_weight: float = _setting(0.0, "Weight of the error in the gap between a play and its rival (0: no rivals).")
    rival_margin: float = _setting(0.08, "How close in equity the next best play must be, to be a rival.", high=10)

    def __post_init__(self) -> None:
        vars(self).update(_known(vars(self)))
        if not (self.games or self.minutes):
            raise SettingsError("a run needs a budget: set games or minutes above 0")
        if self.width % 4 or self.hidden % 4:
            raise SettingsError("width and hidden must be multiples of 4")
        if self.kind == "sigmoid" and self.blocks:
            raise SettingsError("a sigmoid net has no blocks: set blocks = 0")
        for name, value in _FOR_CUSTOM.items() if self.kind == "custom" else ():
            if getattr(self, name) != value:
                raise SettingsError(f"{name} is for bgai's own nets: with --model it must stay {value}")
        if not re.fullmatch(r"cpu|cuda(:\d{1,3})?", self.device):
            raise SettingsError(f"device must be cpu, cuda or cuda:N, not {self.device!r}")
        if self.precision == "int16" and not self.suits_int16:
            raise SettingsError(
                f"precision int16 needs a CPU, one of bgai's own nets and a width that is a multiple of {STRIP}: "
                "set precision = auto"
            )

    @property
    def suits_int16(self) -> bool:
        return self.device == "cpu" and self.kind != "custom" and self.width % STRIP == 0

    @property
    def grows(self) -> bool:
        return 0 < self.first_blocks < self.blocks and self.exact_share > 0

    @property
    def starting_blocks(self) -> int:
        return self.first_blocks if self.grows else self.blocks

    def budget_used(self, games: int, seconds: float) -> float:
        """From 0 to 1, by whichever of the two budgets is further spent."""
        by_games = games / self.games if self.games else 0.0
        by_time = seconds / 60 / self.minutes if self.minutes else 0.0
        return min(1.0, max(by_games, by_time))


_FIELDS = {setting.name: setting for setting in fields(Settings)}
_RULES: dict[str, Any] = {name: Annotated[each.type, each.metadata["limits"]] for name, each in _FIELDS.items()}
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


def _suggestion(word: str, options: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(options), n=1)
    return f"; did you mean {close[0]}?" if close else ""


def _checked(name: str, value: Any) -> Any:
    if name not in _FIELDS:
        hint = _suggestion(name, _FIELDS) or "; `bgai train --list-settings` shows them all"
        raise SettingsError(f"there is no setting {name!r}{hint}")
    try:
        value = value.item() if hasattr(value, "item") else value  # NumPy's numbers
        whole = _FIELDS[name].type is int and isinstance(value, float) and value.is_integer()  # as in 1e6
        return _CHECKERS[name].validate_python(int(value) if whole else value, strict=not isinstance(value, str))
    except ValidationError as error:
        problem = error.errors()[0]
        wanted = _WANTED.get(problem["type"], "smaller").format(**problem.get("ctx", {}))
        hint = _suggestion(str(value), get_args(_FIELDS[name].type))
        raise SettingsError(f"{name} must be {wanted}, not {value!r}{hint}") from None


def _known(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _checked(name, value) for name, value in values.items()}


def config_names() -> list[str]:
    return sorted(path.stem for path in shipped_folder("configs").glob("*.toml"))


def _check_version(written: Any) -> None:
    try:
        version = TypeAdapter(PositiveInt).validate_python(written)  # in quotes too
    except ValidationError:
        raise SettingsError(f"version must be {CONFIG_VERSION}, not {written!r}") from None
    if version > CONFIG_VERSION:
        raise SettingsError(f"config version {version} is not known here; upgrade bgai")


def read_config(name_or_file: str) -> dict[str, Any]:
    """The settings in a shipped config or a TOML file."""
    shipped = name_or_file in config_names()
    path = shipped_folder("configs") / f"{name_or_file}.toml" if shipped else Path(name_or_file).expanduser()
    if not path.is_file():
        hint = _suggestion(name_or_file, config_names()) or f"; the shipped ones are {', '.join(config_names())}"
        raise SettingsError(f"there is no config or file {name_or_file!r}{hint}")
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise SettingsError(f"{path} is too large for a config (over {MAX_CONFIG_BYTES:,} bytes)")
    try:
        values = tomllib.loads(decode_text(path.read_bytes()).replace("\u00a0", " "))
        _check_version(values.pop("version", CONFIG_VERSION))
        return _known(values)
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: {error}") from error


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """The values of `--set key=value`."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        name, sign, text = (part.strip() for part in assignment.partition("="))
        if not sign:
            raise SettingsError(f"--set takes key=value, not {assignment!r}")
        try:
            value = tomllib.loads(f"value = {re.sub(r'^[.]', '0.', text.lower())}")["value"]
        except (ValueError, RecursionError):
            value = text
        values[name.replace("-", "_")] = value
    return _known(values)


def _merged(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A budget among the overrides replaces the whole budget."""
    cleared = {"games": 0, "minutes": 0.0} if "games" in overrides or "minutes" in overrides else {}
    return {**values, **cleared, **_known(overrides)}


def with_changes(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """The settings of a run that is resumed."""
    for name, value in _known(changes).items():
        if name not in _CHANGEABLE and value != getattr(settings, name):
            raise SettingsError(
                f"a resumed run keeps its {name}; to change it, start a new run from this one with --init"
            )
    if settings.precision == "int16" and changes.get("device", "cpu") != "cpu":
        changes = {"precision": "auto", **changes}
    return Settings(**_merged(asdict(settings), changes))


def run_values(
    config: str, overrides: Mapping[str, Any], *, has_parent: bool = False, has_model: bool = False
) -> dict[str, Any]:
    """What a new run uses: the config, fitted to the device and the budget, under the overrides."""
    values: dict[str, Any] = {name: setting.default for name, setting in _FIELDS.items()} | read_config(config)
    wanted = _merged(values, overrides)
    if values["device"] == "cpu" != wanted["device"]:
        values |= {name: max(size, values[name]) for name, size in _BATCH_SIZES.items()}
    # Smaller rounds and batches for a budget that would otherwise end after a handful of steps.
    games, shrink = min(wanted["games"] or math.inf, wanted["minutes"] * _GAMES_A_MINUTE or math.inf), 1
    while values["games_at_once"] > shrink * max(_FEWEST_AT_ONCE, games / _GAMES_IN_A_ROW):
        shrink *= 2
    values |= {name: max(2, values[name] // shrink) for name in _BATCH_SIZES}
    if has_model:
        values |= _FOR_CUSTOM
    if has_parent or "exact_share" in overrides:  # the net is not new, or the user has shared out the time himself
        values["least_td_games"] = 0
    return _merged(values, overrides) | ({"first_blocks": 0} if has_parent else {})  # the parent is the small net


def load_settings(
    config: str, overrides: Mapping[str, Any], *, has_parent: bool = False, has_model: bool = False
) -> Settings:
    return Settings(**run_values(config, overrides, has_parent=has_parent, has_model=has_model))


def as_toml(values: Mapping[str, Any]) -> str:
    """A config file that gives `values`, or the defaults, and explains every setting."""
    lines = [f"version = {CONFIG_VERSION}"]
    for name, setting in _FIELDS.items():
        value = values.get(name, setting.default)
        text = f'"{value}"' if isinstance(value, str) else str(value).lower()
        lines.append(f"{f'{name} = {text}':<28}# {setting.metadata['meaning']}")
    return "\n".join(lines) + "\n"
