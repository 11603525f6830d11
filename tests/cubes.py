"""Writes test cubes without using the code under test."""

import numpy as np
import rasterio

ENVI_TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14, "u8": 15}
AXES = {"bil": (0, 1, 2), "bip": (0, 2, 1), "bsq": (1, 0, 2)}


def listed(values):
    return "{" + ", ".join(str(value) for value in values) + "}"


def write_envi(header, values, wavelengths_nm=None, interleave="bil", **fields):
    """`values` is (lines, bands, samples). Underscores in `fields` become spaces."""
    lines, bands, samples = values.shape
    fields = {
        "samples": samples,
        "lines": lines,
        "bands": bands,
        "data_type": ENVI_TYPES[values.dtype.str[1:]],
        "interleave": interleave,
        "byte_order": int(values.dtype.str[0] == ">"),
        **({} if wavelengths_nm is None else {"wavelength": listed(wavelengths_nm)}),
        **fields,
    }
    header.write_text("ENVI\n" + "".join(f"{key.replace('_', ' ')} = {value}\n" for key, value in fields.items()))
    data = bytes(fields.get("header_offset", 0)) + values.transpose(AXES[interleave]).tobytes()
    header.with_suffix(".raw").write_bytes(data)
    return header


def write_geotiff(path, values, wavelengths_nm, crs="EPSG:32632", corner=(450_000, 4_500_000), pixel=0.02, **options):
    lines, bands, samples = values.shape
    place = {"crs": crs, "transform": rasterio.Affine(pixel, 0, corner[0], 0, -pixel, corner[1])}
    with rasterio.open(path, "w", "GTiff", samples, lines, bands, dtype=values.dtype, **place, **options) as dataset:
        for band, centre_nm in enumerate(wavelengths_nm, 1):
            dataset.update_tags(band, wavelength=centre_nm)
        dataset.write(values.transpose(1, 0, 2))
    return path


def read_classes(folder):
    with rasterio.open(folder / "classes.tif") as dataset:
        return dataset.read(1)


def write_nav(path, rows):
    path.write_text("time,lat,lon,height,roll,pitch,yaw\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def real_frames(shared_data):
    """The six raw frames of plastics, (6, 222, 320), and their wavelengths."""
    frames = np.fromfile(shared_data / "cubes" / "plastic-frames.raw", "<u2").reshape(6, 222, 320)
    return frames, np.linspace(953.5, 1696.57, 222).round(2)
