import json
import subprocess
import sys
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
import shapefile
import shapely
from hypothesis import given
from hypothesis import strategies as st

from aqlib import InputError, geo, report

SQUARE = shapely.box(-87, 32, -86, 33)


def test_names_and_zones_are_the_official_ones():
    counties = geo.counties().set_index("fips")
    assert geo.county_names(["17031", "29510", "29189"]) == {
        "17031": "Cook, IL",
        "29510": "St. Louis city, MO",
        "29189": "St. Louis, MO",
    }
    # 49 CFR 71: El Paso keeps Mountain time, and Pensacola Central.
    assert counties.loc[["48141", "12033", "04013"], "time_zone"].tolist() == [
        "America/Denver",
        "America/Chicago",
        "America/Phoenix",
    ]


def test_names_do_not_import_shapely():
    code = (
        "import sys; from aqlib import geo; geo.county_names([]); print('shapely' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_known_places_lie_in_their_counties():
    shapes = geo.county_shapes()
    assert shapely.is_valid(shapes.to_numpy()).all() and not shapely.is_empty(shapes).any()
    assert shapes["48029"].contains(shapely.Point(-98.486, 29.426))  # The Alamo.
    assert shapes["53033"].contains(shapely.Point(-122.31, 47.45))  # Seattle-Tacoma airport.


def test_shapes_stay_close_to_the_census_file(reference):
    census = geo.read_counties(reference / "outages/data/geo").set_index("fips")["shape"]
    ours = geo.county_shapes()[census.index].to_numpy()
    shared = shapely.area(shapely.intersection(ours, census.to_numpy()))
    assert len(census) == 174 and np.median(shared / shapely.area(census.to_numpy())) > 0.99


@pytest.mark.parametrize(("buffer_m", "n_cells"), [(0, 0), (23_000, 0), (24_000, 1), (28_000, 2)])
def test_the_buffer_is_in_metres_in_both_directions(buffer_m, n_cells):
    # By hand: the cells' edges are 0.25 degrees away, 23.4 km to the east and 27.8 km north.
    lat, lon = np.array([32.5, 33.375]), np.array([-85.625, -86.5])
    _, cells = geo.cells_near(pd.Series([SQUARE]), lat, lon, (0.25, 0.25), buffer_m)
    assert cells.tolist() == [0, 1][:n_cells]


def test_geojson_and_a_zipped_shapefile_read_alike(tmp_path):
    feature = {"properties": {"FIPS": 1051, "Name": "East"}, "geometry": SQUARE.__geo_interface__}
    (tmp_path / "a.json").write_text(json.dumps({"features": [feature]}))
    with shapefile.Writer(tmp_path / "b") as writer:
        writer.field("GEOID", "C")
        writer.field("NAME", "C")
        writer.record("01051", "East")
        writer.shape(SQUARE)
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        for suffix in ("shp", "shx", "dbf"):
            archive.write(tmp_path / f"b.{suffix}", f"b.{suffix}")
    for name in ("a.json", "b.zip"):
        (fips, county, shape), *rest = geo.read_counties(tmp_path / name).to_numpy()
        assert (fips, county, rest) == ("01051", "East", []) and shape.equals(SQUARE)


@pytest.mark.parametrize("suffix", ["shp", "dbf", "json"])
@given(st.floats(0, 1), st.floats(0, 1), st.binary(min_size=1, max_size=2))
def test_a_cut_or_damaged_file_gives_shapes_or_an_input_error(
    tmp_path_factory, suffix, cut, at, junk
):
    path = tmp_path_factory.mktemp("cut") / f"a.{suffix}"
    if suffix == "json":
        feature = {"properties": {"FIPS": 1051}, "geometry": SQUARE.__geo_interface__}
        path.write_text(json.dumps({"features": [feature]}))
    else:
        with shapefile.Writer(path.with_suffix("")) as writer:
            writer.field("GEOID", "C")
            writer.record("01051")
            writer.shape(SQUARE)
    data = bytearray(path.read_bytes())
    data[int(at * len(data)) : int(at * len(data)) + len(junk)] = junk
    path.write_bytes(data[: int(3 * cut * len(data))])
    try:
        with warnings.catch_warnings(action="ignore"):
            found = geo.read_counties(path.parent)
    except InputError as error:
        assert str(error).startswith("a.")
    else:
        assert len(found) == 1 and found["shape"][0].area > 0


def test_projected_shapes_are_refused(tmp_path):
    geometry = shapely.box(5e5, 4e6, 6e5, 5e6).__geo_interface__
    features = [{"properties": {"GEOID": "01051"}, "geometry": geometry}]
    (tmp_path / "a.json").write_text(json.dumps({"features": features}))
    with pytest.raises(InputError, match="not an area in degrees"):
        geo.read_counties(tmp_path / "a.json")


@pytest.mark.parametrize(("west", "has_counties"), [(-99, True), (-40, False)])
def test_outlines_keep_the_view(west, has_counties):
    ax = report.axes()
    ax.set(xlim=(west, west + 1), ylim=(29, 30))
    geo.draw_outlines(ax)
    assert ax.get_xlim() == (west, west + 1)
    assert bool(ax.collections[0].get_segments()) == has_counties
