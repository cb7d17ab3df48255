"""Run each node on the machines that the ``compute`` settings name."""

from contextlib import ExitStack

from kedro.framework.hooks import hook_impl
from kedro.io import DataCatalog
from kedro.pipeline.node import Node

from tumorlens.compute.settings import Compute, using
from tumorlens.errors import InputError
from tumorlens.hooks.errors import stop
from tumorlens.setting_checks import check_types


class Machines:
    def __init__(self) -> None:
        self._running: dict[str, ExitStack] = {}

    @hook_impl
    def before_pipeline_run(self, catalog: DataCatalog) -> None:
        try:
            _compute(catalog).check()
        except InputError as error:
            stop(error)

    @hook_impl
    def before_node_run(self, node: Node, catalog: DataCatalog) -> None:
        # For each node, since a runner may give it a thread of its own.
        self._running[node.name] = stack = ExitStack()
        stack.enter_context(using(_compute(catalog)))

    @hook_impl
    def after_node_run(self, node: Node) -> None:
        self._running.pop(node.name).close()

    @hook_impl
    def on_node_error(self, node: Node) -> None:
        self._running.pop(node.name).close()


def _compute(catalog: DataCatalog) -> Compute:
    return check_types(Compute, catalog["parameters"].load()["compute"], "compute.")
