import nbformat
import pytest
from manual import ROOT
from nbclient import NotebookClient


@pytest.mark.parametrize("file", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda file: file.stem)
def test_a_notebook_is_stored_clean_and_shows_tables_and_figures(file, demo_run):
    notebook = nbformat.read(file, 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    assert "simulated" in notebook.cells[0].source

    NotebookClient(
        notebook, timeout=300, resources={"metadata": {"path": demo_run[0] / "notebooks"}}
    ).execute()
    shown = [output.get("data", {}) for cell in cells for output in cell.outputs]
    assert any("image/png" in data for data in shown)
    assert any("<table" in data.get("text/html", "") for data in shown)
    # Kedro draws a traceback as ordinary output.
    assert not any("Traceback" in data.get("text/plain", "") for data in shown)
