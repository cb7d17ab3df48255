import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tumorlens.methods.hpaae.blend import Blend
from tumorlens.methods.hpaae.network import HpaaeNetwork
from tumorlens.studies.hpaae.comparators import GraphEncoder, PlainEncoder, TransformerEncoder
from tumorlens.transforms.augment import Augment

PATHWAYS = [[0, 1, 2], [2, 3], [4, 5, 6]]


def pathway_embeddings(network, x):
    """Equation 6, (batch, pathways, width), which the network folds away."""
    attention, members = network.attention(x), slice(network.n_members)
    weighted = attention.gene * x[:, members]
    pooled = torch.einsum("bg,gp,gw->bpw", weighted, network.membership, network.embedding[members])
    return (pooled / attention.total[..., None] + network.offset) @ network.value.T


@given(gene=st.integers(0, 9), seed=st.integers(0, 1000))
def test_a_gene_moves_its_own_pathways_and_no_other(gene, seed):
    torch.manual_seed(seed)
    network, x = HpaaeNetwork(10, 2, PATHWAYS), torch.randn(1, 10)
    changed = x.clone()
    changed[0, gene] += 3
    moved = (pathway_embeddings(network, changed) != pathway_embeddings(network, x)).any(dim=2)
    assert moved[0].tolist() == [gene in genes for genes in PATHWAYS]


def test_attention_weights_sum_to_one():
    network = HpaaeNetwork(10, 2, PATHWAYS)
    attention = network.attention(torch.randn(5, 10))
    torch.testing.assert_close(attention.gene @ network.membership / attention.total, torch.ones(5, 3))
    torch.testing.assert_close(attention.pathway.sum(dim=1) + attention.singleton.sum(dim=1), torch.ones(5))


def test_the_latent_has_full_rank_only_with_an_embedding_for_each_gene():
    torch.manual_seed(0)
    network = HpaaeNetwork(400, 2, PATHWAYS).double().requires_grad_(False)
    inputs = torch.randn(300, 400).double(), torch.ones(300, 1)

    def rank():
        latent = network(*inputs)
        return torch.linalg.matrix_rank(latent - latent.mean(dim=0), rtol=1e-6)

    assert rank() == 128
    network.embedding[:] = network.embedding[0].clone()  # as the paper writes it
    assert rank() == 1


def test_the_graph_encoder_is_a_textbook_gcn():
    torch.manual_seed(0)
    network, x = GraphEncoder(10, 2, PATHWAYS, 8), torch.randn(3, 10)
    graph = torch.eye(14)
    for node, genes in enumerate([*PATHWAYS, [7, 8, 9]], start=10):
        graph[node, genes] = graph[genes, node] = 1
    graph = graph / torch.outer(graph.sum(dim=0), graph.sum(dim=0)).sqrt()
    features = torch.cat([network.gene_features, network.group_features]).squeeze(1)
    nodes = torch.cat([x, torch.ones(3, 4)], dim=1)[..., None] * features
    nodes = network.second(graph @ (graph @ nodes).relu()).relu()
    torch.testing.assert_close(network(x, torch.ones(3, 1)), network.latent(nodes[:, 10:].flatten(1)))


@pytest.mark.parametrize("encoder", [PlainEncoder, TransformerEncoder, GraphEncoder])
def test_comparators_see_every_gene_and_no_other_sample(encoder):
    torch.manual_seed(0)
    network = encoder(10, 2, 8) if encoder is PlainEncoder else encoder(10, 2, PATHWAYS, 8)
    x = torch.randn(2, 10, requires_grad=True)
    network(x, torch.ones(2, 1))[0].square().sum().backward()
    assert x.grad[0].all() and not x.grad[1].any()


def test_augmentation_has_the_stated_noise_and_dropout():
    torch.manual_seed(0)
    x = Augment(torch.zeros(2000), noise=0.5, length_bias=0, dropout=0.4)(torch.ones(1000, 2000)).numpy()
    rates = np.isnan(x).mean(axis=1)
    assert (np.nanmean(x), np.nanstd(x)) == pytest.approx((1, 0.5), abs=0.02)
    assert (rates.min(), rates.mean(), rates.max()) == pytest.approx((0, 0.2, 0.4), abs=0.03)


def test_a_blend_keeps_its_label_in_the_lead_and_its_gaps():
    torch.manual_seed(0)
    codes = np.arange(200) % 2
    x = np.column_stack([codes, np.where(codes, np.nan, 0)]).astype(np.float32)
    values, labels = Blend(x, codes, np.arange(200), 0.7, 0.5)(torch.tensor(x), torch.tensor(codes))
    assert labels.argmax(dim=1).tolist() == values[:, 0].round().tolist() == codes.tolist()
    assert values.isnan().equal(torch.tensor(x).isnan())
    assert (values[:, 0] - torch.tensor(codes)).abs().mean() == pytest.approx(0.25, abs=0.04)
