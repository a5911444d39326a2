import base64
import io
import re
import warnings

import numpy as np
import pytest
from matplotlib import font_manager
from PIL import Image

from aqlib import report


def test_a_figure_is_drawn_whole_and_clear_of_the_synthetic_label(monkeypatch):
    shown = []
    monkeypatch.setattr("aqlib.report.page.display", lambda bundle, raw: shown.append(bundle))
    ax = report.themed(report.axes)(height=2, width=4)
    ax.set_facecolor("#0000ff")
    report.Page(is_synthetic=True).figure(ax, "Blue")
    encoded = re.search('base64,([^"]+)', shown[0]["text/html"])[1]
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))))
    assert pixels.shape == (260, 520, 3)
    assert (pixels == (0, 0, 255)).all(axis=2).mean() > 0.5
    assert not ax.get_tightbbox().overlaps(ax.figure.texts[0].get_window_extent())


@report.themed
def bars(name):
    ax = report.axes()
    ax.bar([name], [1], label=name)
    ax.set_title(name)
    ax.legend()
    return ax


def test_a_name_is_drawn_as_written_with_an_installed_font(monkeypatch):
    # STIX, which comes with matplotlib, has a kana that DejaVu Sans lacks. It plays the font.
    name, manager = "$a_$ の", font_manager.fontManager
    stand_in = font_manager.FontEntry(
        manager.findfont("STIXGeneral"), name="Malgun Gothic", size="scalable"
    )
    bundled = [font for font in manager.ttflist if "DejaVu" in font.name]
    monkeypatch.setattr(manager, "ttflist", bundled)
    with pytest.warns(UserWarning, match="missing from font"):
        bars(name).figure.draw_without_rendering()
    monkeypatch.setattr(manager, "ttflist", [*bundled, stand_in])
    with warnings.catch_warnings(action="error"):
        bars(name).figure.draw_without_rendering()
