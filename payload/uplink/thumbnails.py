"""An item's picture, made small enough for a radio."""

import cv2

from wrackline.formats.flights.jpegs import decode_jpeg

THUMBNAIL_PIXELS = 64  # on the longer side
WEBP_QUALITY = 45  # about 500 bytes; a JPEG's tables alone take more


def shrink(jpeg: bytes) -> bytes | None:
    """WebP bytes, or None if it is not a picture."""
    if (image := decode_jpeg(jpeg)) is None:
        return None
    scale = min(THUMBNAIL_PIXELS / max(image.shape[:2]), 1)
    height, width = (max(round(side * scale), 1) for side in image.shape[:2])
    small = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".webp", small, [cv2.IMWRITE_WEBP_QUALITY, WEBP_QUALITY])[1].tobytes()
