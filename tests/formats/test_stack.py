"""The quick way through a plain stack of layers gives what the module gives, and is left alone where it might not."""

import numpy as np
import pandas as pd
import pytest

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402
from torch.nn.utils import parametrizations, prune  # noqa: E402

from evenhand.models import network  # noqa: E402
from evenhand.models.stack import plain_layers  # noqa: E402

# As many rows as neurons, so that mixing the two up would go unnoticed by the shapes.
ROWS = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)


def stack(*middle):
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(4, 6), nn.Sequential(*middle), nn.Linear(6, 2, bias=False))
    for weight in module.parameters():
        nn.init.normal_(weight)
    module(3 * torch.randn(50, 4) + 1)  # gives batch norm its running figures
    return module


def assert_answers_as_itself(module):
    rows = ROWS.copy()
    answer = network.Network(module).answer_matrix(rows).values
    with torch.no_grad():
        expected = module.eval()(torch.tensor(ROWS, dtype=module[0].bias.dtype)).numpy()
    assert answer == pytest.approx(expected, abs=1e-5)
    assert (rows == ROWS).all()


@pytest.mark.parametrize(
    "layer",
    [
        *(nn.ReLU(), nn.LeakyReLU(0.3, inplace=True), nn.ELU(), nn.SELU(), nn.GELU(), nn.SiLU(), nn.Tanh()),
        *(nn.Sigmoid(), nn.Identity(), nn.Dropout(0.5), nn.BatchNorm1d(6), nn.LayerNorm(6)),
        *(nn.Softmax(dim=1), nn.LogSoftmax(dim=-1)),
    ],
    ids=lambda layer: type(layer).__name__,
)
def test_each_known_layer(layer):
    module = stack(layer)
    assert len(plain_layers(module)) == 3
    assert_answers_as_itself(module)


@pytest.mark.parametrize("shape", [(), (1,), (1, 6)])
def test_a_bias_set_in_a_shape_that_broadcasts(shape):
    module = stack(nn.ReLU())
    module[0].bias.data = torch.randn(shape)
    assert_answers_as_itself(module)


class Doubling(nn.Linear):
    def forward(self, inputs):
        return 2 * super().forward(inputs)


def prune_and_edit(module):
    prune.l1_unstructured(module[0], "weight", 0.5)
    module[0].weight_orig.data *= 2


CHANGES = {
    "hook": lambda module: module[0].register_forward_hook(lambda part, inputs, output: output + 1),
    "pre-hook": lambda module: module[1].register_forward_pre_hook(lambda part, inputs: inputs[0] * 2),
    "own forward": lambda module: setattr(module[1][0], "forward", torch.sin),
    "subclass": lambda module: module.__setitem__(0, Doubling(4, 6)),
    "pruned": prune_and_edit,
    "parametrised": lambda module: parametrizations.weight_norm(module[0]),
    "double precision": lambda module: module.double(),
    "unknown layer": lambda module: module[1].append(nn.PReLU(6)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_anything_more_goes_through_the_module(change):
    module = stack(nn.ReLU())
    CHANGES[change](module)
    assert plain_layers(module) is None
    assert_answers_as_itself(module)


def test_a_hook_on_every_module_is_called():
    with nn.modules.module.register_module_forward_hook(lambda part, inputs, output: output + 1):
        assert_answers_as_itself(stack(nn.ReLU()))


def test_table_rows_never_take_the_quick_way(monkeypatch):
    module = stack(nn.ReLU())
    monkeypatch.setattr(network, "run_stack", lambda layers, inputs: torch.zeros(len(inputs), 2))
    adapter = network.Network(module)
    assert not adapter.answer_matrix(ROWS).values.any()
    assert (adapter.answer(pd.DataFrame(ROWS)).values == module(torch.tensor(ROWS)).detach().numpy()).all()
