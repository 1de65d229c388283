"""debug against hand calculations and planted faults."""

import copy
import json
import signal
import threading

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.data.synthetic import loan_book
from evenhand.models.lender import loan_pipeline
from evenhand.report import view

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402

from evenhand.models.network import Network  # noqa: E402
from tests.dice import dice_network, dice_table  # noqa: E402
from tests.planted import people, planted_network  # noqa: E402

TABLE = pd.DataFrame({"sex": [0, 1] * 20, "x": np.repeat([1.0, 2.0, 3.0, 4.0], 10)})


def debug(data, model, **options):
    return evenhand.debug(data, model=model, **{"sensitive": "sex", "picture_rows": 0} | options)


def by_hand(outputs=((2.0, 1.0, 0.0),), last=None):
    """Neuron 0 is sex + 1, neuron 1 is 10 x, and neuron 2 is 5 sex."""
    hidden, out = nn.Linear(2, 3), nn.Linear(3, len(outputs), bias=False)
    hidden.load_state_dict({"weight": torch.tensor([[1.0, 0], [0, 10], [5, 0]]), "bias": torch.tensor([1.0, 0, 0])})
    out.load_state_dict({"weight": torch.tensor(outputs)})
    return nn.Sequential(hidden, nn.ReLU(), out, last or nn.Identity())


def sigmoid(value):
    return 1 / (1 + np.exp(-value))


def test_every_figure_matches_a_hand_calculation():
    result = debug(TABLE, by_hand(), output_type="regression", threshold=23)
    (layer,) = result.layers
    assert (layer.name, layer.width, layer.neurons_for_half) == ("0", 3, 1)
    assert [(it.index, it.effect.value, it.activation, it.response, it.flip_rate) for it in layer.neurons] == [
        (0, 2, 1.5, 1, 0.25),
        (1, 0, 25, 0, 0),
        (2, 0, 2.5, 5, 0),
    ]
    assert layer.gradient == pytest.approx((np.hypot(1, 10) + np.hypot(6, 10)) / 6)
    assert result.score_change.value == 2
    assert "neuron 0 in layer 0 carries sex" in result.sentences[0]


def test_sensitivity_is_measured_against_the_distance_between_people():
    # Of two people drawn at random, half differ in sex, while every variant does.
    table = pd.DataFrame({"sex": [0, 1] * 1000, "x": 1.0})
    assert debug(table, by_hand(), output_type="regression").layers[0].sensitivity == pytest.approx(2, rel=0.07)


@pytest.mark.parametrize(
    ("outputs", "last", "options"),
    [
        ([[1.0, -0.1, 0]], nn.Sigmoid(), {}),
        ([[0.5, -0.05, 0]], nn.Tanh(), {}),
        ([[1.0, -0.1, 0]], None, {"output_type": "binary_with_logits"}),
        ([[0.0, 0, 0], [1.0, -0.1, 0]], None, {}),
        ([[0.0, 0, 0], [1.0, -0.1, 0]], nn.Softmax(1), {"favourable": 0}),
        ([[0.0, 0, 0], [1.0, -0.1, 0]], nn.LogSoftmax(1), {}),
    ],
)
def test_each_way_to_write_a_probability_gives_the_same_effect_and_interval(outputs, last, options):
    changes = sigmoid(2 - TABLE.x) - sigmoid(1 - TABLE.x)
    (layer,) = debug(TABLE, by_hand(outputs, last), **options).layers
    margin = 2.0227 * changes.std() / 40**0.5  # Student's t with 39 degrees of freedom.
    expected = {"value": changes.mean(), "low": changes.mean() - margin, "high": changes.mean() + margin}
    assert dict(layer.neurons[0].effect) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("favourable", "classes"), [([], [2]), ([0], [0]), ([0, 1], [0, 1])])
def test_multiclass_follows_the_favourable_classes_or_else_the_one_that_moves_most(favourable, classes):
    female, male = (np.exp([0, 0, value]) / np.exp([0, 0, value]).sum() for value in (1, 2))
    result = debug(TABLE, by_hand([[0.0, 0, 0], [0, 0, 0], [1, 0, 0]]), favourable=favourable)
    assert result.strongest[0].effect.value == pytest.approx(abs((male - female)[classes].sum()), abs=1e-6)


def test_a_strongly_planted_neuron_ranks_first_in_19_of_20_networks():
    table, networks = people(), map(planted_network, range(20))
    assert sum(debug(table, it).layers[depth].neurons[0].index == planted for it, depth, planted in networks) >= 19


def test_the_census_network_matches_patching_in_numpy(shared_data):
    table = dice_table(shared_data, "census").iloc[:1500]
    weights = np.load(shared_data / "dice" / "census.npz")

    def through(values, layers):
        for at in layers:
            values = values @ weights[f"W{at}"] + weights[f"b{at}"]
            values = np.maximum(values, 0) if at < 5 else sigmoid(values[:, 1] - values[:, 0])
        return values

    result = debug(table, dice_network(shared_data, "census"), label="label")
    inputs = table.drop(columns="label")
    assert [layer.width for layer in result.layers] == [64, 32, 16, 8, 4]
    for depth, layer in enumerate(result.layers, start=1):
        own, other = (through(it.to_numpy(float), range(depth)) for it in (inputs, inputs.assign(sex=1 - inputs.sex)))
        for neuron in layer.neurons:
            patched = np.where(np.arange(layer.width) == neuron.index, other, own)
            expected = np.abs(through(patched, range(depth, 6)) - through(own, range(depth, 6))).mean()
            assert neuron.effect.value == pytest.approx(expected, abs=1e-6)


def test_with_three_groups_the_interval_covers_the_mean_over_all_other_variants():
    table = pd.DataFrame({"sex": [0, 1, 2] * 300, "x": 1.0})
    effect = debug(table, by_hand(), output_type="regression").strongest[0].effect
    assert effect.low < 2 * (1 + 2 + 1 + 1 + 2 + 1) / 6 < effect.high


def test_a_blind_network_has_exactly_no_effect():
    network = planted_network(0)[0]
    network[0].weight.data[:, 0] = 0
    result = debug(people(), network)
    assert {it.effect.value for layer in result.layers for it in layer.neurons} == {0}
    assert [layer.sensitivity for layer in result.layers] == [0, 0, 0]
    assert not result.strongest
    assert "the same for all 400 people" in result.sentences[0]


def test_an_effect_the_size_of_rounding_is_not_the_headline():
    assert "almost the same" in debug(TABLE, by_hand([[1e-6, 0.01, 0]], nn.Sigmoid())).sentences[0]


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_module_with_a_torchscript_part_is_mimicked():
    module = nn.Sequential(torch.jit.script(planted_network(0)[0]))
    assert debug(people(), module, epochs=1, architecture="4").surrogate is not None


def test_neurons_that_cancel_are_named_though_the_score_does_not_move():
    result = debug(TABLE, by_hand([[5.0, 1, -1]]), output_type="regression")
    assert result.score_change.value == 0
    assert [it.effect.value for it in result.strongest] == [5, 5]
    assert "cancel" in result.sentences[1]


def test_a_path_round_every_hidden_layer_is_reported():
    class Skipping(nn.Module):
        def __init__(self):
            super().__init__()
            self.body = by_hand([[0.0, 1, 0]])

        def forward(self, inputs):
            return self.body(inputs) + inputs[:, :1]

    assert "another path" in debug(TABLE, Skipping(), output_type="regression").sentences[0]


def test_the_module_is_left_as_it_was_even_after_a_failure():
    network = nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8), nn.ReLU(True), nn.Dropout(), nn.Linear(8, 2)).train()
    before, state = copy.deepcopy(network.state_dict()), torch.get_rng_state()

    def fail(share, activity):
        if share > 0.5:
            raise OSError

    first = debug(people(), network, picture_rows=20)
    with pytest.raises(OSError):
        debug(people(), network, progress=fail)
    assert debug(people(), network, picture_rows=20) == first
    torch.testing.assert_close(network.state_dict(), before)
    assert torch.equal(torch.get_rng_state(), state)
    assert all(part.training and not part._forward_hooks and not part._forward_pre_hooks for part in network.modules())
    assert all(weights.grad is None for weights in network.parameters())
    assert not torch.overrides.has_torch_function((torch.zeros(1),))


def test_a_module_stays_in_eval_mode_until_the_last_thread_has_finished():
    module = nn.Dropout()
    entered, leave = threading.Event(), threading.Event()

    def use():
        with Network(module).evaluating():
            entered.set()
            leave.wait(10)

    other = threading.Thread(target=use)
    with Network(module).evaluating():
        other.start()
        entered.wait(10)
    still_off = not module.training
    leave.set()
    other.join()
    assert still_off
    assert module.training


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_the_callers_gradient_mode_changes_nothing(mode):
    network = planted_network(0)[0]
    expected = debug(people(), network, output_type="binary_sigmoid")
    with mode():
        assert debug(people(), network, output_type="binary_sigmoid") == expected


def interrupting_at(point):
    sent = []

    def listen(share, activity):
        if share >= point and not sent:
            sent.append(signal.raise_signal(signal.SIGINT))

    return listen


def test_ctrl_c_keeps_the_batches_that_were_finished():
    network, depth, planted = planted_network(0)
    result = debug(people(2000), network, progress=interrupting_at(0.6), picture_rows=50)
    assert (result.stopped, result.rows, result.pictures) == ("interrupted", 1100, None)
    assert result.layers[depth].neurons[0].index == planted
    assert any("interrupted" in note for note in result.notes)


def test_neurons_that_were_never_tested_have_no_effect_figure():
    result = debug(people(100), planted_network(0)[0], progress=interrupting_at(0.5))
    tested = [sum(it.effect.value is not None for it in layer.neurons) for layer in result.layers]
    assert tested[0] == 16
    assert tested[2] == 0
    assert result.sentences[0].startswith("Of the neurons tested")
    assert view.blocks(result)


def test_a_spent_time_limit_still_gives_the_layers():
    result = debug(people(), planted_network(0)[0], time_limit=1e-6)
    assert result.stopped == "time_limit"
    assert all(layer.sensitivity > 0 and layer.neurons[0].effect.value is None for layer in result.layers)
    assert "ended before" in result.sentences[0]


def test_pictures_match_pca_keep_groups_apart_and_count_as_rows():
    from sklearn.decomposition import PCA

    table, network = people(), planted_network(0)[0]
    network[0].weight.data[:2, 0] = 15
    result = debug(table, network, picture_rows=60)
    pictures, shown = result.pictures, table.loc[result.pictures.rows]
    assert [layer.name for layer in pictures.layers] == ["0", "2", "4"]
    assert pictures.attributes[0].codes == shown.sex.tolist()
    pca = PCA(2)
    expected = pca.fit_transform(network[:2](torch.tensor(shown.to_numpy("float32"))).detach().numpy())
    first = pictures.layers[0]
    np.testing.assert_allclose(np.abs([first.pca.x, first.pca.y]).T, np.abs(expected), atol=0.011)
    assert first.variance_shown == pytest.approx(pca.explained_variance_ratio_.sum(), abs=1e-4)
    points = np.array([first.tsne.x, first.tsne.y]).T
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1]
    assert (shown.sex.to_numpy()[nearest] == shown.sex).all()
    assert result.without_rows().pictures is None
    gallery = view.blocks(result.without_rows())[-1].alternatives["0 by sex"]
    assert [len(series.x) for series in gallery[0].series] == (shown.sex.value_counts().sort_index() // 5).tolist()


def test_an_exported_program_is_debugged_itself():
    network = planted_network(0)[0]
    program = torch.export.export(network, (torch.zeros(4, 6),), dynamic_shapes=({0: torch.export.Dim("rows")},))
    result = debug(people(), program)
    assert result.surrogate is None
    assert result.layers == debug(people(), network).layers


def test_a_pipeline_is_debugged_through_a_mimic_that_shares_its_bias():
    book = loan_book(1500)
    pipeline = loan_pipeline(book)
    result = debug(book, pipeline, label="repaid", debug_rows=1500)
    female, male = (pipeline.predict_proba(book.assign(sex=sex))[:, 1] for sex in ("female", "male"))
    assert result.score_change.value == pytest.approx(np.abs(male - female).mean(), rel=0.05)
    assert result.surrogate.agreement > 0.95
    assert "surrogate that mimics the model" in result.sentences[0]
    assert any("mimic" in note for note in result.notes)


def test_a_model_that_ignores_the_attribute_gets_no_mimic():
    result = debug(people(), lambda rows: sigmoid(rows.a))
    assert (result.layers, result.surrogate, result.score_change.value) == ([], None, 0)
    assert result.to_frame().empty


def test_a_random_model_is_not_debugged():
    random = np.random.default_rng(0)
    result = debug(people(), lambda rows: random.random(len(rows)))
    assert result.chance is not None
    assert not result.layers


def test_a_network_with_no_hidden_layer_is_refused():
    with pytest.raises(evenhand.InputError, match="no hidden layer"):
        debug(TABLE, nn.Sequential(nn.Linear(2, 1), nn.Sigmoid()))


def test_the_command_debugs_a_surrogate(command, tmp_path):
    loan_book(300).to_csv(tmp_path / "book.csv", index=False)
    arguments = "--sensitive sex --prediction approved --exclude score --architecture 8,4 --picture-rows 0"
    status, output, _ = command("debug", tmp_path / "book.csv", *arguments.split(), "--json")
    assert status == 0
    assert [(it["name"], len(it["neurons"])) for it in json.loads(output)["layers"]] == [("hidden1", 8), ("hidden2", 4)]
    assert "hidden2" in command("debug", tmp_path / "book.csv", *arguments.split())[1]


def test_a_difference_in_the_last_digits_is_none():
    network = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Tanh(), torch.nn.Linear(2, 1), torch.nn.Sigmoid())
    weights = [[1e-12, 1], [0, -1]], [0, 0], [[1, 0.5]], [0]
    network.double().load_state_dict(dict(zip(network.state_dict(), map(torch.tensor, weights), strict=True)))
    table = pd.DataFrame({"sex": np.arange(200) % 2, "points": np.linspace(-1, 1, 200)})
    result = evenhand.debug(table, model=network, sensitive="sex")
    assert (result.score_change.value, result.strongest, result.layers[0].sensitivity) == (0, [], 0)
