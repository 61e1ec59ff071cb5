"""`bgai serve`: the board in the browser."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from bgai.cli.common import NetOption, console, plain_text
from bgai.errors import InputError
from bgai.files import data_folder

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 takes any free port.")] = 8642,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    net: NetOption = None,
    runs: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="A run, or a folder of runs, to offer as opponents. Default: ./runs."),
    ] = None,
) -> None:
    """Play in the browser, with a tutor, analysis and your history."""
    for folder in runs or []:
        if not folder.is_dir():
            raise InputError(f"there is no folder at {folder}")

    import threading
    import webbrowser

    from bgai.web.opponents import Nets
    from bgai.web.server import LOOPBACK, create_app, create_server, listen, warm_up
    from bgai.web.store import FILE_NAME, Store

    with listen(port) as listener, closing(Store(data_folder() / FILE_NAME)) as store:
        nets = Nets(net, runs or [Path("runs")])
        with console(stderr=True).status("Preparing the engine, which takes a while the first time"):
            warm_up(nets.default)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"Play at {address}\nMatches are kept in {plain_text(str(store.path))}. Ctrl-C stops.", flush=True)
        if browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        create_server(create_app(store, nets)).run([listener])
