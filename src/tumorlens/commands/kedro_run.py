"""``kedro run`` from any folder, with or without a checkout."""

import traceback
from pathlib import Path

from kedro.framework.cli.project import run
from kedro.framework.project import configure_project, settings
from kedro.io import DatasetError

from tumorlens.errors import InputError

_PACKAGE = Path(__file__).parents[1]


def run_pipelines(options: list[str]) -> None:
    """Use ./conf if it is this project's, and else the installed copy. Data goes under the current folder."""
    places = (Path("conf").absolute(), _PACKAGE / "conf", _PACKAGE.parents[1] / "conf")
    conf = next(place for place in places if (place / "base" / "parameters_hpaae.yml").is_file())
    configure_project("tumorlens")
    # Its hooks write statistics into a checkout, and warn where there is none.
    settings.set("DISABLE_HOOKS_FOR_PLUGINS", (*settings.DISABLE_HOOKS_FOR_PLUGINS, "kedro-viz"))
    defaults = ["--conf-source", str(conf), *([] if (conf / "local").is_dir() else ["--env", "base"])]
    try:
        # A later option overrides an earlier one, so the user's win.
        run.main([*defaults, *options], prog_name="tumorlens run", standalone_mode=False)
    except (ValueError, DatasetError) as error:
        # Kedro raised it before reaching any code of ours, so it is about the options.
        frames = traceback.extract_tb(error.__traceback__)[1:]
        if any(Path(frame.filename).is_relative_to(_PACKAGE) for frame in frames):
            raise
        raise InputError(str(error).strip()) from error
