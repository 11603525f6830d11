import json
from pathlib import Path
from typing import Any

import click

from wrackline.commands import options


def _place(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    if len(parts := text.replace(",", " ").split()) != 2:
        raise click.BadParameter("give latitude and longitude in decimal degrees, such as 40.7001,8.5002.")
    return options.Between(-90, 90)(parts[0], parameter, context), options.Between(-180, 180)(
        parts[1], parameter, context
    )


@click.command("plan")
@click.argument("area", type=options.PATH)
@options.out_folder
@click.option(
    "--item-cm", type=options.Between(1, 1000), default=20, show_default=True, help="Width of the smallest item."
)
@click.option(
    "--battery-min",
    type=options.Between(1, 240),
    default=15,
    show_default=True,
    help="Minutes from take-off to landing on one battery, after your reserve.",
)
@click.option("--home", metavar="LAT,LON", callback=_place, help="Launch point.  [default: each flight's first pass]")
@click.option(
    "--height-m", type=options.Between(2, 120), help="Above the launch point.  [default: from the item's size]"
)
@click.option("--heading-deg", type=options.Between(0, 360), help="Direction of the passes.  [default: the quickest]")
@click.option("--overlap-percent", type=options.Between(0, 90), default=30, show_default=True, help="Between passes.")
@click.option("--profile", type=options.PATH, metavar="FILE", help="Your sensor profile.  [default: a Bobcat 320]")
@click.option("--fov-deg", type=options.Between(1, 169), help="Field of view.  [default: the profile's, or 20.4]")
@click.option("--line-rate-hz", type=options.Between(1, 10_000), default=12.5, show_default=True, help="Of the camera.")
@click.option(
    "--autopilot",
    type=click.Choice(["ardupilot", "px4"], False),
    default="ardupilot",
    show_default=True,
    help="That will fly the missions.",
)
@options.as_json
@options.overwrite
def command(
    area: Path,
    out: Path,
    item_cm: float,
    battery_min: float,
    home: tuple[float, float] | None,
    height_m: float | None,
    heading_deg: float | None,
    overlap_percent: float,
    profile: Path | None,
    fov_deg: float | None,
    line_rate_hz: float,
    autopilot: str,
    as_json: bool,
    overwrite: bool,
) -> None:
    """Plan flights over AREA, a GeoJSON, KML or KMZ file."""
    from dataclasses import replace

    from groundstation.planning.files import write_plan
    from groundstation.planning.plan import make_plan
    from groundstation.planning.sampling import Camera, choose_sampling

    camera = Camera.from_profile(profile) if profile else Camera()
    camera = replace(camera, fov_deg=fov_deg or camera.fov_deg, line_rate_hz=line_rate_hz)
    sampling = choose_sampling(item_cm / 100, camera, height_m, overlap_percent / 100)
    plan = make_plan(area, sampling, camera, battery_min=battery_min, home_lat_lon=home, heading_deg=heading_deg)
    write_plan(plan, out, autopilot, overwrite)
    click.echo(json.dumps(plan.summary(), indent=1) if as_json else _describe(plan.summary(), out, home is not None))


def _describe(plan: dict[str, Any], out: Path, has_home: bool) -> str:
    lines = [
        f"Area      {plan['area_ha']:.2f} ha, for items {plan['item_m'] * 100:g} cm wide or more",
        f"Height    {plan['height_m']:g} m: swath {plan['swath_m']:.1f} m, pixels {plan['pixel_m'] * 100:.1f} cm",
        f"Speed     {plan['speed_m_s']:g} m/s: lines {plan['line_gap_m'] * 100:.1f} cm apart",
        f"Passes    {plan['spacing_m']:.1f} m apart, {plan['searched_km']:.2f} km in all",
        f"Time      {plan['minutes']:.1f} min in the air",
        f"Disk      {plan['disk_gb']:.1f} GB",
        "",
    ]
    for number, flight in enumerate(plan["flights"], 1):
        launch = "{:.6f},{:.6f}".format(*flight["launch_lat_lon"])
        lines.append(
            f"flight-{number:02}.plan  {flight['minutes']:4.1f} min  {flight['disk_gb']:.1f} GB  from {launch}"
        )
    lines += ["", f"These are in {out}, with route.kml, waypoints.csv and plan.json."]
    if not has_home:
        lines.append("The times hold for a launch at those points; give --home to launch from somewhere else.")
    lines.append("Review each route before flying: it knows nothing of terrain, obstacles, wind or airspace.")
    return "\n".join(lines)
