"""Where a run's settings come from: a config file, `--set`, and what suits its device, budget and model."""

import json
import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import PositiveInt, TypeAdapter, ValidationError

from bgai.files import decode_text, shipped_folder
from bgai.training.settings import (
    ARGUMENT,
    FIELDS,
    FOR_CUSTOM,
    FOR_SGD,
    INTEGER_PRECISIONS,
    Settings,
    SettingsError,
    checked_values,
    in_use,
    suggestion,
)

CONFIG_VERSION = 1
DEFAULT_CONFIG = "quick"
MAX_CONFIG_BYTES = 100_000
_BATCH_SIZES = {"games_at_once": 4096, "td_batch": 8192, "exact_batch": 8192}  # with their least on a GPU
_FEWEST_AT_ONCE, _GAMES_IN_A_ROW, _GAMES_A_MINUTE = 64, 40, 25_000
# What a run can change and still be the same run.
_CHANGEABLE = (
    "games", "minutes", "workers", "device", "precision", "actor", "checkpoint_seconds", "eval_share", "eval_games",
)  # fmt: skip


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
        hint = suggestion(name_or_file, config_names()) or f"; the shipped ones are {', '.join(config_names())}"
        raise SettingsError(f"there is no config or file {name_or_file!r}{hint}")
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise SettingsError(f"{path} is too large for a config (over {MAX_CONFIG_BYTES:,} bytes)")
    try:
        values = tomllib.loads(decode_text(path.read_bytes()).replace("\u00a0", " "))
        _check_version(values.pop("version", CONFIG_VERSION))
        if isinstance(values.get("model"), dict):  # TOML's reading of `model.hidden = 40`
            values |= {ARGUMENT + name: value for name, value in values.pop("model").items()}
        return checked_values(values)
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: {error}") from error


def _as_toml_value(text: str) -> str:
    """People also write .5 and True."""
    return text.lower() if text.lower() in ("true", "false") else re.sub(r"^[.]", "0.", text)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """The values of `--set key=value`."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        name, sign, text = (part.strip() for part in assignment.partition("="))
        if not sign:
            raise SettingsError(f"--set takes key=value, not {assignment!r}")
        try:
            value = tomllib.loads(f"value = {_as_toml_value(text)}")["value"]
        except (ValueError, RecursionError):
            value = text
        values[name.replace("-", "_")] = value
    return checked_values(values)


def _merged(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A budget among the overrides replaces the whole budget."""
    cleared = {"games": 0, "minutes": 0.0} if "games" in overrides or "minutes" in overrides else {}
    return {**values, **cleared, **checked_values(overrides)}


def with_changes(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """The settings of a run that is resumed."""
    kept = settings.values()
    used = in_use(kept | dict(changes))
    for name, value in checked_values(changes).items():
        if name not in _CHANGEABLE and name in used and value != kept.get(name):
            raise SettingsError(
                f"a resumed run keeps its {name}; to change it, start a new run from this one with --init"
            )
    if settings.precision in INTEGER_PRECISIONS and changes.get("device", "cpu") != "cpu":
        changes = {"precision": "auto", **changes}
    return Settings.of(_merged(kept, changes))


def run_values(
    config: str, overrides: Mapping[str, Any], *, has_parent: bool = False, has_model: bool = False
) -> dict[str, Any]:
    """What a new run uses: the config, fitted to the device and the budget, under the overrides."""
    written = read_config(config)
    values: dict[str, Any] = {name: setting.default for name, setting in FIELDS.items()} | written
    if _merged(values, overrides)["optimiser"] == "sgd":  # the config's rates count only if they are meant for it
        values |= FOR_SGD | (written if values["optimiser"] == "sgd" else {})
    wanted = _merged(values, overrides)
    if values["device"] == "cpu" != wanted["device"]:
        values |= {name: max(size, values[name]) for name, size in _BATCH_SIZES.items()}
    # Smaller rounds and batches for a budget that would otherwise end after a handful of steps.
    games, shrink = min(wanted["games"] or math.inf, wanted["minutes"] * _GAMES_A_MINUTE or math.inf), 1
    while values["games_at_once"] > shrink * max(_FEWEST_AT_ONCE, games / _GAMES_IN_A_ROW):
        shrink *= 2
    values |= {name: max(2, values[name] // shrink) for name in _BATCH_SIZES}
    if has_model:
        values |= FOR_CUSTOM
    if has_parent or "exact_share" in overrides:  # the net is not new, or the user has shared out the time himself
        values["least_td_games"] = 0
    return _merged(values, overrides) | ({"first_blocks": 0} if has_parent else {})  # the parent is the small net


def load_settings(
    config: str, overrides: Mapping[str, Any], *, has_parent: bool = False, has_model: bool = False
) -> Settings:
    return Settings.of(run_values(config, overrides, has_parent=has_parent, has_model=has_model))


def as_toml(values: Mapping[str, Any]) -> str:
    """A config file that gives `values`, and explains each."""
    lines = [f"version = {CONFIG_VERSION}"]
    for name, value in in_use(values).items():
        meaning = FIELDS[name].metadata["meaning"] if name in FIELDS else "An argument of your module."
        lines.append(f"{f'{name} = {json.dumps(value, ensure_ascii=False)}':<27} # {meaning}")
    return "\n".join(lines) + "\n"
