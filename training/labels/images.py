"""`NAME.labels.png`: one class code per pixel of the cube."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from training.labels.codes import PALETTE
from wrackline.arrays import Array, Codes
from wrackline.classes import BACKGROUND, UNLABELLED
from wrackline.errors import FormatError, UnsuitableInputError
from wrackline.formats.outputs import write_atomically
from wrackline.formats.recordings import Recording

SITE_KEY = "site"  # a text field of the PNG


def label_file(recording: Recording, suffix: str = ".png") -> Path:
    """`NAME.labels.png` for `NAME.hdr`. For `NAME.raw.hdr`, a file named after `NAME` alone is found too."""
    header = recording.cube.path
    paths = [header.with_name(f"{stem}.labels{suffix}") for stem in (header.stem, Path(header.stem).stem)]
    is_of_another = paths[0] != paths[1] and header.with_name(Path(header.stem).stem + header.suffix).exists()
    return paths[1] if paths[1].exists() and not paths[0].exists() and not is_of_another else paths[0]


def read_label_image(path: Path, recording: Recording) -> tuple[Codes, str]:
    """The labels (lines, samples), and the site that the file names, if any."""
    with path.open("rb") as file:
        try:
            image = PngImagePlugin.PngImageFile(file)  # the size is checked below, before any pixel is decoded
            if image.width != recording.samples or image.height not in (recording.lines, recording.cube.stated_lines):
                raise UnsuitableInputError(
                    f"{path} is the wrong size: it has {image.width} x {image.height} pixels, but {recording.path}"
                    f" has {recording.samples} samples x {recording.lines} lines."
                )
            values = _values(image, f"{path}, the labels of {recording.path},")[: recording.lines]
        except (OSError, SyntaxError, ValueError) as error:
            raise FormatError(f"{path} is damaged or is not a PNG image ({error}).") from error
    if values.max(initial=0) > BACKGROUND:
        line, sample = np.unravel_index(np.argmax(values > BACKGROUND), values.shape)
        raise UnsuitableInputError(
            f"{path}, the labels of {recording.path}, has the unknown class {values[line, sample]} at line {line},"
            f" sample {sample}; classes are 0 (unlabelled) to {BACKGROUND}."
        )
    return values.astype(np.uint8, copy=False), str(image.info.get(SITE_KEY, ""))


def write_label_image(path: Path, labels: Codes, site: str = "") -> None:
    """A palette image: its values are the codes, and any viewer shows them in colour."""
    image, text = Image.fromarray(labels), PngImagePlugin.PngInfo()
    image.putpalette(PALETTE.tobytes())
    if site:
        text.add_text(SITE_KEY, site)
    image.save(buffer := io.BytesIO(), "PNG", pnginfo=text, compress_level=1, bits=8)
    write_atomically(path, buffer.getvalue())


def _values(image: Image.Image, subject: str) -> Array:
    if image.mode == "P":
        return _palette_values(image)
    if len(image.getbands()) == 1:
        return np.array(image)
    pixels = np.array(image.convert("RGBA"))
    pixels[pixels[..., 3] == 0] = UNLABELLED
    red, green, blue = pixels[..., 0], pixels[..., 1], pixels[..., 2]
    values = red.copy()
    known = (red == green) & (green == blue)
    for code, colour in enumerate(PALETTE):
        matches = (pixels[..., :3] == colour).all(axis=-1)
        values[matches], known[matches] = code, True
    if not known.all():
        colour = bytes(pixels[~known][0, :3]).hex()
        raise UnsuitableInputError(f"{subject} has the colour #{colour}, an unknown class; save it as grey codes 0-9.")
    return values


def _palette_values(image: Image.Image) -> Array:
    """The index is the code, unless an editor or optimiser has renumbered greys, or our own colours."""
    indices = np.array(image)
    colours = np.resize(np.array(image.getpalette() or [0], np.uint8), (256, 3))
    used = colours[np.flatnonzero(image.histogram())]
    if len(np.unique(used, axis=0)) < len(used):
        return indices
    if (used == used[:, :1]).all() and used.max() <= BACKGROUND:
        return np.asarray(colours[:, 0][indices])
    ours = (used[:, None] == PALETTE).all(axis=-1).any(axis=1)
    if ours.all() and (used != used[:, :1]).any():
        return np.asarray((colours[:, None] == PALETTE).all(axis=-1).argmax(axis=1).astype(np.uint8)[indices])
    return indices
