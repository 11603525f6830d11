"""What the KML and GPX files share."""

import html
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from wrackline.classes import rgb

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_text(text: str) -> str:
    return html.escape(_NOT_IN_XML.sub("", text), quote=False)


def write_xml(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.writelines(f"{line}\n" for line in lines)


def kml_document(name: str, lines: Iterable[str]) -> Iterator[str]:
    yield f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>{xml_text(name)}</name>'
    yield from lines
    yield "</Document></kml>"


def kml_colour(colour: str) -> str:
    """Alpha, blue, green, red."""
    return f"<color>ff{bytes(rgb(colour)[::-1]).hex()}</color>"
