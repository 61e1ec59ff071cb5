"""`bgai sweep`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from bgai.cli.common import JsonOption, print_json
from bgai.cli.train.options import (
    ConfigOption,
    DeviceOption,
    GamesOption,
    MinutesOption,
    ModelOption,
    SetOption,
    StartsOption,
    overrides_of,
)
from bgai.errors import BgaiError, InputError
from bgai.text import plain_text, shell_word

app = typer.Typer()


@app.command()
def sweep(
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B",
            help="A setting and its values, such as td_lambda=0,0.7 or model=builtin,mynets:Wide. May be repeated.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="How many runs to train for each combination.")] = 3,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The sweep's folder. Default: runs/sweep-CONFIG-KEYS.")
    ] = None,
    config: ConfigOption = None,
    minutes: MinutesOption = None,
    games: GamesOption = None,
    assignments: SetOption = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="The first seed.")] = None,
    device: DeviceOption = None,
    init: Annotated[Path | None, typer.Option(metavar="CHECKPOINT", help="Start every run from a trained net.")] = None,
    starts: StartsOption = None,
    model: ModelOption = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="How many runs to train at once. Default: one for each core.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Train every combination of some settings with several seeds. If it stops, the same command continues it."""
    overrides = overrides_of(assignments, minutes=minutes, games=games, seed=seed, device=device, model=model)
    if "workers" in overrides:
        raise InputError("every run of a sweep has one worker; --workers says how many runs go side by side")
    varied = _varied(vary or [])

    from bgai import experiments

    result = experiments.sweep(varied, seeds, out, config, init=init, starts=starts, workers=workers, **overrides)
    if as_json:
        print_json(result.to_dict())
    else:
        folder = shell_word(result.folder)
        for run, cause in result.failed.items():
            print(plain_text(f"{run} failed: {cause}"))
        if result.finished:
            print(f"Trained {len(result.runs) - len(result.failed)} of {len(result.runs)} runs.")
        else:
            print("Stopped and saved. The same command continues from here.")
        print(f"\nNext:\n  bgai compare {folder}\n  tensorboard --logdir {folder}")
    if result.failed:
        run, cause = next(iter(result.failed.items()))
        raise BgaiError(f"{len(result.failed)} of {len(result.runs)} runs failed" + f", first {run}: {cause}" * as_json)


def _varied(options: list[str]) -> dict[str, list[Any]]:
    from bgai.training.configs import parse_assignments

    varied: dict[str, list[Any]] = {}
    for option in options:
        name, _, listed = option.partition("=")
        # A comma inside brackets belongs to a list, as in model.sizes=[20,20],[40].
        if not (texts := [text.strip() for text in re.split(r",(?![^\[]*\])", listed) if text.strip()]):
            raise InputError(f"--vary takes key=a,b, not {option!r}")
        for text in texts:
            [(key, value)] = [("model", text)] if name == "model" else parse_assignments([f"{name}={text}"]).items()
            varied.setdefault(key, []).append(value)
    return varied
