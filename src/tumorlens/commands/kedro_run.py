"""``kedro run`` from any folder, with or without a checkout."""

from pathlib import Path

from kedro.framework.cli.project import run
from kedro.framework.project import configure_project

_PACKAGE = Path(__file__).parents[1]


def run_pipelines(options: list[str]) -> None:
    """Use ./conf if it is this project's, and else the installed copy. Data goes under the current folder."""
    places = (Path("conf").absolute(), _PACKAGE / "conf", _PACKAGE.parents[1] / "conf")
    conf = next(place for place in places if (place / "base" / "parameters_hpaae.yml").is_file())
    configure_project("tumorlens")
    defaults = ["--conf-source", str(conf), *([] if (conf / "local").is_dir() else ["--env", "base"])]
    # A later option overrides an earlier one, so the user's win.
    run.main([*defaults, *options], prog_name="tumorlens run", standalone_mode=False)
