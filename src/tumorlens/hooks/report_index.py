"""End a run with the path of one page."""

import posixpath
from typing import Any

from kedro.framework.hooks import hook_impl
from kedro.io import DataCatalog
from kedro.pipeline import Pipeline

from tumorlens.reporting.pages import render_page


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
