from pathlib import Path
from typing import Any

import click

from groundstation import defaults
from wrackline.commands import options


@click.command("ground")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=options.PATH)
@click.option(
    "--store",
    type=options.PATH,
    default=defaults.STORE,
    show_default=True,
    metavar="FILE",
    help="Where alerts and reviews are kept.",
)
@click.option(
    "--link",
    "links",
    multiple=True,
    metavar="ADDRESS",
    help="Where to listen for drones, such as udp:0.0.0.0:14600, serial:/dev/ttyUSB0, mavlink:udpin:127.0.0.1:14551"
    " or none; can be repeated.  [default: UDP on this machine, if there is a key]",
)
@click.option("--baud", type=int, default=57600, show_default=True, metavar="N", help="Speed of a serial radio.")
@click.option(
    "--key",
    "keys",
    multiple=True,
    type=options.PATH,
    metavar="FILE",
    help=f"A drone's link key; can be repeated.  [default: {defaults.KEY}]",
)
@click.option(
    "--background",
    "backgrounds",
    multiple=True,
    type=options.PATH,
    metavar="FILE",
    help="GeoTIFF or MBTiles to draw under the map; can be repeated.",
)
@click.option("--online-tiles", is_flag=True, help="Show OpenStreetMap, which tells its servers where you look.")
@click.option("--shoreline", type=options.PATH, metavar="FILE", help="GeoJSON or KML line, for reports.")
@click.option("--site", metavar="NAME", help="The site of the INPUT, and of flights that arrive.")
@click.option("--survey", metavar="NAME", help="Their survey.  [default: the day of each flight]")
@click.option("--import-only", is_flag=True, help="Import and end. A running station shows the flights at once.")
@options.host
@click.option(
    "--port", type=click.IntRange(0, 65535), default=defaults.PORT, show_default=True, metavar="N", help="The page's."
)
@options.no_browser
def command(
    inputs: tuple[Path, ...],
    store: Path,
    links: tuple[str, ...],
    baud: int,
    keys: tuple[Path, ...],
    site: str | None,
    survey: str | None,
    import_only: bool,
    no_browser: bool,
    **page: Any,
) -> None:
    """Receive alerts from drones, and show them on a map for review.

    Each INPUT is imported first: a flight folder, the results of `detect`, a folder of those, or another store.
    """
    import webbrowser

    from groundstation.station import Station
    from groundstation.store import Store
    from wrackline.link.keys import read_key
    from wrackline.link.settings import DEFAULT_ADDRESS, link_settings

    store = store.expanduser()
    if inputs:
        from groundstation.importing import import_paths

        with Store(store) as opened:
            count = len(import_paths(opened, inputs, site, survey))
        click.echo(f"Imported {count} {'flight' if count == 1 else 'flights'} into {store}.")
    elif import_only:
        raise click.UsageError("--import-only needs an INPUT.")
    if import_only:
        return

    if not links and (keys or defaults.KEY.expanduser().exists()):
        links = (DEFAULT_ADDRESS,)
    radios = [link_settings(address, baud=baud) for address in links if address != "none"]
    secrets = [read_key(path) for path in keys or [defaults.KEY.expanduser()]] if radios else []
    with Station(store, links=radios, keys=secrets, site=site, survey=survey, **page) as station:
        if radios:
            click.echo(f"Listening for drones on {', '.join(station.receiver.addresses)}.")
        elif not links:
            click.echo("Not listening for drones: give --key, the link.key from `wrackline init`.")
        click.echo(f"The ground station is at {station.url} and keeps its data in {store}. Ctrl-C ends it.")
        if not no_browser:
            webbrowser.open(station.url)
        station.wait()
