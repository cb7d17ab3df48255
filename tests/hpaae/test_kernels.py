"""The hand-written gradients, against autograd through the direct transcription of the equations."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tumorlens.methods.hpaae.direct import direct_latent
from tumorlens.methods.hpaae.kernels import WideLinear
from tumorlens.methods.hpaae.network import HpaaeNetwork

LAYOUTS = {
    "overlapping": [[0, 1, 2], [2, 3], [1, 3, 4, 5], [6]],
    "no singletons": [list(range(8)), list(range(5, 12))],
    "no pathways": [],
}


def value_and_gradients(output, inputs):
    direction = torch.linspace(-1, 1, output.numel(), dtype=output.dtype).view_as(output)
    return output, torch.autograd.grad(output, inputs, direction, materialize_grads=True)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-10), (torch.float32, 3e-4)])
@pytest.mark.parametrize("layout", LAYOUTS)
@given(seed=st.integers(0, 1000), rows=st.integers(1, 4), attention_width=st.integers(1, 3))
def test_latent_and_gradients_equal_the_equations(layout, dtype, tolerance, seed, rows, attention_width):
    torch.manual_seed(seed)
    network = HpaaeNetwork(12, 3, LAYOUTS[layout], 6, 4, attention_width, score_cap=0.5 + seed % 5).to(dtype)
    torch.nn.init.normal_(network.embedding)
    x, present = (
        torch.randn(rows, 12, dtype=dtype, requires_grad=True),
        torch.full((rows, 1), 0.8, dtype=dtype),
    )
    inputs = [x, *network.parameters()]
    folded = value_and_gradients(network(x, present), inputs)
    direct = value_and_gradients(direct_latent(network, x, present), inputs)
    torch.testing.assert_close(folded, direct, atol=tolerance, rtol=tolerance)


def test_wide_linear_equals_pytorchs():
    torch.manual_seed(0)
    layer, x = WideLinear(8, 300), torch.randn(5, 8, requires_grad=True)
    inputs = [x, *layer.parameters()]
    expected = value_and_gradients(torch.nn.functional.linear(*inputs), inputs)
    torch.testing.assert_close(value_and_gradients(layer(x), inputs), expected)
