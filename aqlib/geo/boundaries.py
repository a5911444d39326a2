"""County shapes in degrees of longitude and latitude, packaged or from the user's file."""

import json
import struct
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import shapely
from shapely.errors import ShapelyError

from aqlib import io
from aqlib.errors import InputError
from aqlib.geo.names import PACKAGED
from aqlib.io.numbers import padded_code
from aqlib.report.html import listing

METRES_PER_DEGREE = 111_195.0
CODE_PROPERTIES = ("geoid", "fips", "fipscode", "countyfips", "geoid20", "geoid10", "id")
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, ShapelyError)


@cache
def _packaged() -> pd.Series:
    rows = pq.ParquetFile(PACKAGED).read(["fips", "geometry"])
    return pd.Series(shapely.from_wkb(rows["geometry"].to_numpy()), rows["fips"].to_pylist())


def county_shapes(fips: Collection[str] | None = None) -> pd.Series:
    """Return shapely shapes indexed by FIPS code: all of them, or the known ones among `fips`."""
    shapes = _packaged()
    return shapes.copy() if fips is None else shapes[shapes.index.isin(list(fips))]


def read_counties(paths: io.Paths) -> pd.DataFrame:
    """Read fips, county and shape from GeoJSON or a zipped shapefile, such as the Census's."""
    sources = io.discover(paths)
    rows = []
    for source in sources:
        try:
            rows += [_county(feature) for feature in _features(source, sources)]
        except DAMAGE as error:
            raise source.error(f"it cannot be read as county boundaries: {error}") from None
    if not rows:
        names = listing(source.name for source in sources) or "The folder"
        raise InputError(f"{names}: found no county. Give GeoJSON or a zipped shapefile.")
    parts = pd.DataFrame(rows, columns=["fips", "county", "shape"])
    return parts.groupby("fips", as_index=False).agg(
        {"county": "first", "shape": shapely.union_all}
    )


def cells_near(
    shapes: pd.Series, lat: np.ndarray, lon: np.ndarray, size: tuple[float, float], buffer_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """Pair each shape with the grid cells that touch it once it is grown by `buffer_m` metres.

    A cell is centred on its `lat` and `lon` and measures `size` degrees (north-south, east-west).
    Distances are true at the county's middle latitude. The result is the position of the shape
    and of the cell for each pair, in that order; no county's cells depend on the other shapes.
    """
    half_lat, half_lon = size[0] / 2, size[1] / 2
    cells = shapely.STRtree(
        shapely.box(lon - half_lon, lat - half_lat, lon + half_lon, lat + half_lat)
    )
    grown = np.array([_grown(shape, buffer_m) for shape in shapes], dtype=object)
    pairs = cells.query(grown, predicate="intersects")
    order = np.lexsort(pairs[::-1])
    return pairs[0, order], pairs[1, order]


def _grown(shape: shapely.Geometry, metres: float) -> shapely.Geometry:
    _, south, _, north = shape.bounds
    scale = METRES_PER_DEGREE * np.array([np.cos(np.radians((south + north) / 2)), 1])
    flat = shapely.transform(shape, lambda points: points * scale)
    return shapely.transform(flat.buffer(metres), lambda points: points / scale)


def _features(source: io.Source, siblings: list[io.Source]) -> list[Any]:
    if source.name.lower().endswith(".shp"):
        import shapefile

        table = {other.name.lower(): other for other in siblings}.get(
            source.name.lower().removesuffix("shp") + "dbf"
        )
        if table is None:
            raise ValueError("its .dbf file is missing. Give the whole zip.")
        with source.open() as shp, table.open() as dbf:
            try:
                reader = shapefile.Reader(shp=shp, dbf=dbf, encodingErrors="replace")
                return [record.__geo_interface__ for record in reader.iterShapeRecords()]
            except (shapefile.ShapefileException, struct.error) as error:
                raise ValueError(error) from None
    return json.loads(source.text())["features"] if source.head.lstrip()[:1] == "{" else []


def _county(feature: Mapping[str, Any]) -> tuple[str, str | None, shapely.Geometry]:
    properties = {"id": feature.get("id")} | {
        io.normalise(name): value for name, value in (feature["properties"] or {}).items()
    }
    code = next((properties[name] for name in CODE_PROPERTIES if properties.get(name)), "")
    fips = padded_code(str(code), 5)
    if fips is None:
        raise ValueError("a shape has no GEOID or FIPS property. Add one.")
    shape = shapely.make_valid(shapely.geometry.shape(feature["geometry"]))
    west, south, east, north = shape.bounds
    if not (shape.area and -180 <= west <= east <= 180 and -90 <= south <= north <= 90):
        raise ValueError(f"{fips} is not an area in degrees. Export polygons in WGS 84.")
    name = properties.get("name") or properties.get("county")
    return fips, name and normalize("NFC", str(name)), shape
