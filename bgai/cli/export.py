"""`bgai export`: a net as an ONNX file."""

import os
from pathlib import Path
from typing import Annotated

import typer

from bgai.cli.common import JsonOption, print_json
from bgai.errors import InputError
from bgai.text import plain_text

app = typer.Typer()


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="A new file.", show_default=False)],
    checkpoint: Annotated[
        Path | None,
        typer.Argument(metavar="[CHECKPOINT]", help="A checkpoint or run folder. Default: the shipped net."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="The torch module, if the net was trained with --model.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if there is one.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a net as one ONNX file, for other programs or for --net."""
    out = out.expanduser()
    if out.suffix.lower() != ".onnx":
        raise InputError(f"--out {out}: the name must end in .onnx")
    if out.exists() and not force:
        raise InputError(f"{out} already exists: give --out another name, or add --force")
    if not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise InputError(f"--out {out}: {out.parent} is not a folder that can be written to")

    from bgai.net import load_net, resolve_checkpoint
    from bgai.net.files.onnx_file import is_onnx, read_onnx

    file = resolve_checkpoint(checkpoint)
    if is_onnx(file):
        raise InputError(f"{file} is an ONNX file already")

    from bgai.net.custom import load_custom
    from bgai.net.export import export_onnx

    gap = export_onnx(load_custom(file, model) if model else load_net(file), out)
    inputs = read_onnx(out).inputs
    if as_json:
        print_json({"out": str(out), "checkpoint": str(file), "inputs": inputs, "difference": gap})
    else:
        takes = f"the inputs {', '.join(inputs)}" if inputs else "boards"
        print(f"Wrote {plain_text(str(out))}. It takes {takes}, and agrees with torch to {gap:.0e}.")
