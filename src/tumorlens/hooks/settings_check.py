"""Check every setting before any work starts."""

from copy import copy
from typing import Any

from kedro.config import MissingConfigException
from kedro.framework.context import KedroContext
from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.validation.type_extractor import TypeExtractor

from tumorlens.bounds import Share
from tumorlens.compute.settings import Compute
from tumorlens.errors import InputError
from tumorlens.hooks.errors import stop
from tumorlens.methods.registry import METHODS, make_estimator
from tumorlens.setting_checks import check_names, check_types


class SettingsCheck:
    """Kedro ignores a parameter that no node reads, so a slip would silently run the demo instead."""

    @hook_impl
    def after_context_created(self, context: KedroContext) -> None:
        loader = context.config_loader
        try:
            given = loader["parameters"]
        except MissingConfigException as error:
            stop(error)
        # A new loader would take over the resolving of globals, and so the environment's data root.
        base: Any = copy(loader)
        base.env, base.runtime_params = "base", {}
        declared = base["parameters"]
        typed = {**TypeExtractor(dict(pipelines)).extract_types_from_pipelines(), "compute": Compute}
        try:
            check_names(given, declared)
            check_types(Share, given["alpha"], "alpha")  # type: ignore[arg-type]
            for key in typed.keys() & given.keys():
                kind: Any = typed[key]
                names = getattr(kind, "__dataclass_fields__", None) or kind.model_fields
                check_names(given[key] if isinstance(given[key], dict) else (), names, f"{key}.")
                check_types(kind, given[key], f"{key}.")
            for method in METHODS.keys() & given.keys():
                # Importing a method takes seconds, so settings as shipped are left to the tests.
                if given[method] != declared[method]:
                    make_estimator(method, given[method])
        except InputError as error:
            stop(error)
