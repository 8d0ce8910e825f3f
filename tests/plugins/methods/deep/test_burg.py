import numpy as np
import pytest
import torch
from torch.nn.functional import mse_loss
from torch.testing import assert_close

from formulas import SMALL, incomplete, is_weighted_sum
from imcbench_plugins.methods.burg.estimator import BURG
from imcbench_plugins.methods.burg.model import Flow, Model, neighbour_loss, prototype_loss
from imcbench_plugins.methods.shared.batches import Batch

VIEWS, PRESENT, INPUTS = incomplete()
HAS = torch.tensor(PRESENT.T[..., None]).float()


@pytest.fixture
def model():
    model = Model([6, 4, 5], hidden=16, latent=4, flow=8)
    for flow in model.flows:
        flow.log_scale.data = torch.randn(4) / 3
    return model


def surprise(flow, codes):
    return (flow(codes).square().sum(dim=1) / 2 - flow.log_scale.sum()).mean()


def recovered(model, codes, view, sources):
    total = sum(model.flows[u](codes[u]) for u in sources)
    return model.flows[view].inverse(total / len(sources) ** 0.5)


def test_a_flow_changes_every_coordinate_and_its_inverse_undoes_that():
    flow, codes = Flow(6, 8), torch.randn(9, 6)
    assert (flow(codes) != codes).all()
    flow.log_scale.data = torch.randn(6)
    assert_close(flow.inverse(flow(codes)), codes)


def test_reconstruction_and_density_cover_the_observed_rows(model):
    batch = Batch(INPUTS, PRESENT)
    codes, has = model.encode(batch)
    assert_close(has, HAS)
    mean, errors, density = codes.sum(dim=0) / HAS.sum(dim=0), 0, 0
    for v, seen in enumerate(PRESENT.T):
        for z in codes[v], mean:
            errors += mse_loss(model.decoders[v](z[seen]), INPUTS[v][seen]) * seen.mean()
        density += surprise(model.flows[v], codes[v][seen]) / seen.sum() / 3
    assert_close([model.reconstruction(batch), model.density(batch)], [errors, density])


def test_transfer_recovers_each_view_from_the_others_through_their_own_flows(model):
    codes, expected = torch.randn(3, 9, 4), 0
    for v in range(3):
        others = [u for u in range(3) if u != v]
        expected += sum(surprise(model.flows[u], codes[u]) for u in others)
        expected += mse_loss(recovered(model, codes, v, others), codes[v])
    assert_close(model.transfer(codes), expected / 3)


@pytest.mark.parametrize("sources", ["observed", "all"])
def test_a_missing_code_is_recovered_from_its_sources(model, sources):
    estimator = BURG(n_clusters=3, sources=sources)
    estimator.model_, batch = model, Batch(INPUTS, PRESENT)
    codes = model.encode(batch)[0]
    expected = codes.clone()
    for i, v in np.argwhere(~PRESENT):
        used = np.flatnonzero(PRESENT[i] | (sources == "all"))
        expected[v, i] = recovered(model, codes[:, [i]], v, used)[0]
    assert_close(estimator._completed(batch)[0], expected)


def test_the_guidance_is_that_of_each_sample_written_out():
    codes, centres, apart, sure = torch.randn(3, 24, 4), torch.randn(5, 4), [[], [], []], 0
    for i, v in np.argwhere(~PRESENT):
        pairs = np.argwhere(PRESENT & PRESENT[i] & PRESENT[:, [v]])
        donor = min(pairs, key=lambda p: (codes[p[1], i] - codes[p[1], p[0]]).norm())[0]
        apart[v].append((codes[v, i] - codes[v, donor]).norm())
    assert_close(neighbour_loss(codes, HAS), sum(sum(each) / len(each) for each in apart) / 3)
    assert neighbour_loss(codes, torch.ones_like(HAS)) == 0
    for i, seen in enumerate(PRESENT):
        p = (-(codes[:, i, None] - centres).norm(dim=2)).softmax(dim=1)
        sure -= p[:, p[seen].mean(dim=0).argmax()].log().sum() + (p * p.log()).sum()
    assert_close(prototype_loss(codes, HAS, centres), sure / 72)


def test_each_phase_has_its_terms():
    phases = BURG(max_steps=1, latent_size=5, flow_size=8, **SMALL).fit(VIEWS).phases_
    for name, terms in {
        "pretraining": ["reconstruction"],
        "flows": ["density"],
        "joint": ["reconstruction", "transfer"],
        "guided": ["reconstruction", "transfer", "neighbours", "prototypes"],
    }.items():
        assert is_weighted_sum(phases[name][0], **dict.fromkeys(terms, 1))
