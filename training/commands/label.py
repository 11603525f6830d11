from pathlib import Path
from typing import Any

import click

from wrackline.commands import options


@click.command("label")
@click.argument("path", metavar="INPUT", type=options.PATH)
@options.model
@click.option("--reviews", type=options.PATH, multiple=True, metavar="FILE", help="Also show an export's reviews.json.")
@options.reading
@click.option(
    "--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="On any other, the page needs a token."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The page's.  [default: a free one]"
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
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
