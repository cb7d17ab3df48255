import pandas as pd

from tumorlens.reporting.figures.comparison import bars_figure
from tumorlens.reporting.study import Picture, Section, Table, render_study


def test_users_text_stays_text():
    name = "<script>$\\oops$</script>"
    table = pd.DataFrame({"value": [0.5]}, index=[name])
    blocks = [name, Table(table, name), Picture(bars_figure({name: table}), name)]
    page = render_study(name, [Section(name, blocks)], simulated=False)
    assert "<script" not in page and "&lt;script&gt;" in page


def test_notices():
    assert "simulated" in render_study("Study", [], simulated=True)
    real = render_study("Study", [], simulated=False)
    assert "simulated" not in real and real.count("not a medical device") == 1


def test_bounds_fold_into_their_value():
    table = pd.DataFrame({"f1": [0.5], "f1_low": [0.25], "f1_high": [0.75], "p": [2e-9], "n": [7]})
    page = render_study("Study", [Section("Scores", [Table(table)])], simulated=False)
    assert '0.500 <span class="interval">(0.250 to 0.750)' in page
    assert ">2.0e-09<" in page and ">7<" in page and "F1 low" not in page
