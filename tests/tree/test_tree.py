import io
import json

import pytest

CONTEXT = ["sex", "a loan", "", ""]


@pytest.fixture
def tree(command, monkeypatch):
    def answer(replies, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{reply}\n" for reply in CONTEXT + replies)))
        return command("tree", *flags)

    return answer


# The leaves of the Fairness Metrics Toolbox's tree.
@pytest.mark.parametrize(
    ("path", "metric"),
    [
        ("1 no", "Equal Parity"),
        ("1 yes", "Disparate Impact"),
        ("2 1 no", "False Negative Rate Parity"),
        ("2 1 yes", "False Omission Rate Parity"),
        ("2 2 no", "False Positive Rate Parity"),
        ("2 2 yes", "False Discovery Rate Parity"),
        ("3 1 no", "True Positive Rate Parity / Equal Opportunity"),
        ("3 1 yes", "Positive Predictive Value Parity"),
        ("3 2 no", "True Negative Rate Parity"),
        ("3 2 yes", "Negative Predictive Value Parity"),
    ],
)
def test_each_path_leads_to_its_metric(tree, path, metric):
    status, out, _ = tree([reply for step in path.split() for reply in (step, "")], "--json")
    assert (status, json.loads(out)["metrics"]) == (0, [metric])


def test_several_goals_keep_every_metric_and_reason(tree):
    _, out, _ = tree(["2, 1", "Both are in our policy.", "Yes", "", "1", "", "2", "People review each case."])
    assert "--metric disparate_impact --metric fnr\n" in out
    assert "harmful outcome:\n  --metric disparate_impact --metric fpr" in out
    assert "Both are in our policy." in out
    assert "People review each case." in out


def test_an_unclear_reply_is_asked_again(tree):
    _, out, err = tree(["", "4", "1", "", "1,2", "2", ""], "--json")
    assert json.loads(out)["answers"] == {"goals": ["benefit"], "sizes": ["no"]}
    assert err.count("The choices are") == 3


def test_input_that_ends_early_is_bad_input(tree):
    status, out, err = tree(["1"])
    assert (status, out) == (2, "")
    assert "ended before the last question" in err
