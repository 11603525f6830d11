"""Reports as one HTML file that asks for nothing else, so that it can be mailed and opened anywhere."""

import base64
import io
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
from PIL import Image

from wrackline.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HERE = Path(__file__).parent


def render_report(template: Path, *, title: str, subtitle: str = "", **context: object) -> str:
    """Fill a Jinja template that extends "report.html" and defines the block `body`. All values are escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_HERE / "templates", _HERE / "static", template.parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.from_string(template.read_text(encoding="utf-8"))
    return page.render(title=title, subtitle=subtitle, wrackline_version=version("wrackline"), **context)


def image_uri(image: bytes | Array) -> str:
    """A data URI for an image file's bytes, or for an array of bytes shaped (rows, columns[, channels])."""
    if not isinstance(image, bytes):
        Image.fromarray(image).save(buffer := io.BytesIO(), "PNG")
        image = buffer.getvalue()
    return f"data:{image_type(image)};base64,{base64.b64encode(image).decode()}"


def image_type(image: bytes) -> str:
    if image.startswith(b"\x89PNG"):
        return "image/png"
    return "image/webp" if image.startswith(b"RIFF") else "image/jpeg"


def figure_uri(figure: "Figure", dpi: int = 130) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=dpi)
    return image_uri(buffer.getvalue())
