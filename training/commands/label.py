from pathlib import Path
from typing import Any

import click

from wrackline.commands import options


@click.command("label")
@click.argument("path", metavar="INPUT", type=options.PATH)
@options.model
@click.option("--reviews", type=options.PATH, multiple=True, metavar="FILE", help="Also show an export's reviews.json.")
@options.reading
@options.host
@options.free_port
@options.no_browser
def command(
    path: Path, model: str | None, reviews: tuple[Path, ...], host: str, port: int, no_browser: bool, **reading: Any
) -> None:
    """Label a cube or a flight in the browser.

    Every change is saved at once to NAME.labels.png, beside the cube's header.
    """
    import webbrowser

    from training.labelling.app import label_server
    from wrackline.formats.recordings import ReadOptions

    server, labels = label_server(
        path, model=model, reviews=reviews, options=ReadOptions(**reading), host=host, port=port
    )
    with server:
        click.echo(f"Label at {server.url}\nChanges are saved to {labels} as you go. Ctrl-C ends.")
        if not no_browser:
            webbrowser.open(server.url)
        server.wait()
