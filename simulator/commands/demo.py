import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from wrackline.commands import options

if TYPE_CHECKING:
    from wrackline.detection.alerts import Alert

OUTPUT = Path("demo-output")


@click.command("demo")
@options.no_browser
@options.free_port
@click.option("--stay/--exit", default=None, help="Keep the page open after the flight.  [default: stay in a terminal]")
def command(no_browser: bool, port: int, stay: bool | None) -> None:
    """Watch a simulated survey of a beach.

    It runs the real onboard loop, link and ground station, and needs no hardware and no network.
    Each run leaves its files in a new folder in demo-output.
    """
    import webbrowser

    from simulator.demo.demo import Demo

    with Demo(OUTPUT, port) as demo:
        click.echo(f"The ground station is at {demo.station.url}")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[demo.station.url], daemon=True).start()  # it may block
        click.echo(f"Flying over a simulated beach for {demo.simulation.route.seconds:.0f} s. Ctrl-C lands early.\n")
        with _first_interrupt_noted() as interrupted:
            comparison = demo.fly(_show, interrupted)
        click.echo(f"\n{comparison}\nThese figures are simulated, and say nothing of accuracy in the field.\n")
        demo.export()
        click.echo(f"Report          {demo.results / 'report.html'}")
        click.echo(f"Survey files    {demo.results} (GeoJSON, GeoPackage, CSV, KML, GPX)")
        click.echo(f"Flight folder   {demo.flight} (try `wrackline stitch` on it)")
        click.echo(f"Station's store {demo.store}")
        if (sys.stdout.isatty() if stay is None else stay) and not interrupted():
            click.echo(f"\nThe page stays open at {demo.station.url} for you to review the finds. Ctrl-C ends it.")
            demo.station.wait()


@contextmanager
def _first_interrupt_noted() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C is only noted; a second acts as usual."""
    noted = threading.Event()

    def note(*_: object) -> None:
        noted.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield noted.is_set
    finally:
        signal.signal(signal.SIGINT, usual)


def _show(alert: "Alert") -> None:
    size = f"{alert.length_m * 100:3.0f} cm" if alert.length_m else ""
    place = "no position" if alert.lat_deg is None else f"{alert.lat_deg:.6f}, {alert.lon_deg:.6f}"
    click.echo(f"Alert {alert.id:<3} {alert.polymer:<14}{size:<8}{alert.confidence:>4.0%}  {place}")
