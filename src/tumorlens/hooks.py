"""Kedro hooks: check settings before any work, show bad input without a traceback, and link the reports."""

import posixpath
import sys
from typing import Annotated, Any, NoReturn

from annotated_types import Gt, Lt
from kedro.config import OmegaConfigLoader
from kedro.framework.context import KedroContext
from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.io import DataCatalog
from kedro.pipeline import Pipeline
from kedro.validation.type_extractor import TypeExtractor

from tumorlens.errors import InputError
from tumorlens.methods.registry import METHODS, make_estimator
from tumorlens.reporting.pages import render_page
from tumorlens.setting_checks import check_names, check_types


class SettingsCheck:
    """Kedro ignores a parameter that no node reads, so a slip would silently run the demo instead."""

    @hook_impl
    def after_context_created(self, context: KedroContext) -> None:
        loader = context.config_loader
        given = loader["parameters"]
        base = OmegaConfigLoader(loader.conf_source, base_env="base", default_run_env="base")
        declared = base["parameters"]
        typed = TypeExtractor(dict(pipelines)).extract_types_from_pipelines()
        try:
            check_names(given, declared)
            check_types(Annotated[float, Gt(0), Lt(1)], given["alpha"], "alpha")  # type: ignore[arg-type]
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
            _stop(error)


class PlainErrors:
    @hook_impl
    def on_pipeline_error(self, error: BaseException | None) -> None:
        while error is not None:
            if isinstance(error, InputError):
                _stop(error)
            error = error.__cause__


class ReportIndex:
    @hook_impl
    def after_pipeline_run(self, pipeline: Pipeline, catalog: DataCatalog) -> None:
        """End by printing one path: the run's only report, or a page that links them all."""
        saved = {
            name: getattr(catalog.get(name), "saved_page", None) for name in sorted(pipeline.all_outputs())
        }
        pages = {name: page for name, page in saved.items() if page}
        if len(pages) > 1:
            index: Any = catalog.get("index_report")
            links = {name: posixpath.relpath(page, index.save_folder) for name, page in pages.items()}
            index.save(render_page("index.html", pages=links))
            pages = {"index": index.saved_page}
        for page in pages.values():
            print(f"Report: {page}")


def _stop(error: InputError) -> NoReturn:
    print(f"Error: {error}", file=sys.stderr)
    raise SystemExit(1) from None
