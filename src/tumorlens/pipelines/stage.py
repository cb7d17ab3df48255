"""How a stage is wrapped, so that ``--namespaces`` selects it while its datasets keep their plain names."""

from collections.abc import Iterable

from kedro.pipeline import Node, Pipeline


def stage(name: str, nodes: Iterable[Node | Pipeline]) -> Pipeline:
    return Pipeline(nodes, namespace=name, prefix_datasets_with_namespace=False)
