"""Show what the user can put right as one message, and keep tracebacks for faults of the program."""

import sys
from typing import NoReturn

from kedro.framework.hooks import hook_impl
from kedro.io import DataCatalog
from kedro.pipeline import Pipeline

from tumorlens.errors import InputError
from tumorlens.stopping import lack_of_room


class PlainErrors:
    @hook_impl
    def before_pipeline_run(self, pipeline: Pipeline, catalog: DataCatalog) -> None:
        """Kedro would find a stored dataset missing only when a node asks for it, perhaps hours in."""
        for name in sorted(pipeline.inputs()):
            if not catalog.exists(name):
                pinned = getattr(catalog.get(name), "pinned_version", None)
                stop(
                    f"'{name}' has no stored version {pinned}. Each version is a folder in its path."
                    if pinned
                    else f"This run needs '{name}', which is not stored. Use --pipelines NAME, which runs "
                    "what a stage needs, or check data_root."
                )

    @hook_impl
    def on_pipeline_error(self, error: BaseException | None) -> None:
        if error and (cause := lack_of_room(error)):
            stop(f"{cause}. Free some space, or choose another data_root.")
        while error is not None:
            if isinstance(error, InputError | OSError):
                stop(error)
            error = error.__cause__


def stop(cause: object) -> NoReturn:
    print(f"Error: {cause}", file=sys.stderr)
    raise SystemExit(1) from None
