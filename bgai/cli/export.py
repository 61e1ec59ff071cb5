"""`bgai export`: a net as an ONNX file."""

from pathlib import Path
from typing import Annotated

import typer

from bgai.cli.common import JsonOption, print_json
from bgai.cli.destinations import Destinations, ForceOption, Purpose
from bgai.errors import InputError
from bgai.text import plain_text

app = typer.Typer()

_ONNX = Purpose(rb"\x08.*\x0a\x0cbgai\.version\x12")


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The file to write.", show_default=False)],
    checkpoint: Annotated[
        Path | None,
        typer.Argument(metavar="CHECKPOINT", help="A checkpoint or run folder. Default: the shipped net."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="Your torch module, if you trained the net with --model.")
    ] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Save a net as an ONNX file, which other programs can run."""
    if out.suffix.lower() != ".onnx":
        raise InputError(f"--out {out}: the name must end in .onnx")

    from bgai.net import load_net, resolve_checkpoint
    from bgai.net.files.onnx_file import OnnxForward, is_onnx
    from bgai.net.user_code import source_file

    with Destinations([checkpoint, model and source_file(model)], force) as destinations:
        destination = destinations.claim("--out", out, _ONNX)
        file = resolve_checkpoint(checkpoint)
        if is_onnx(file):
            raise InputError(f"{file} is an ONNX file already")

        from bgai.net.custom import load_custom
        from bgai.net.export import onnx_bytes

        content, gap = onnx_bytes(load_custom(file, model) if model else load_net(file))
        destination.write(content)
    written = str(destination.path)
    inputs = OnnxForward(content, written).inputs
    if as_json:
        print_json({"out": written, "checkpoint": str(file), "inputs": inputs, "difference": gap})
    else:
        takes = f"the inputs {', '.join(inputs)}" if inputs else "boards"
        print(f"Wrote {plain_text(written)}. It takes {takes}, and its outputs are within {gap:.0e} of torch's.")
