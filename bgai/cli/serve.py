"""`bgai serve`: the board in the browser."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from bgai.cli.common import MetOption, NetOption, TablesOption, console
from bgai.errors import InputError
from bgai.files import data_folder
from bgai.text import plain_text

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, metavar="N", help="The port to listen on, at 127.0.0.1. Use 0 for any free port."
        ),
    ] = 8642,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    net: NetOption = None,
    tables: TablesOption = None,
    runs: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR",
            help="Offer the nets of this run, or folder of runs, as opponents. May be repeated. Default: ./runs.",
        ),
    ] = None,
    met: MetOption = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="If the saved matches are damaged, set their file aside and start anew.")
    ] = False,
) -> None:
    """Play in the browser, with a tutor, analysis and your history."""
    for folder in runs or []:
        if not folder.is_dir():
            raise InputError(f"there is no folder at {folder}")

    import threading
    import webbrowser

    from bgai.web.http.server import LOOPBACK, create_app, create_server, listen, warm_up
    from bgai.web.play.opponents import Nets
    from bgai.web.storage.database import set_aside_if_damaged
    from bgai.web.storage.store import FILE_NAME, Store

    database = data_folder() / FILE_NAME
    if fresh and (kept := set_aside_if_damaged(database)):
        console(stderr=True).print(f"The damaged file is kept as {plain_text(str(kept))}.", soft_wrap=True)
    with listen(port) as listener, closing(Store(database)) as store:
        nets = Nets(net, runs or [Path("runs")], met, tables)
        with console(stderr=True).status("Preparing the engine, which takes a while the first time"):
            warm_up(nets.default)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"Play at {address}\nMatches are kept in {plain_text(str(store.path))}. Ctrl-C stops.", flush=True)
        if browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        create_server(create_app(store, nets)).run([listener])
