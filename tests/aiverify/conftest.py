import json
import pickle
import zipfile

import pytest

from evenhand.aiverify import stock
from evenhand.aiverify.bundle import write_bundle
from evenhand.data.synthetic import LOAN_FEATURES, loan_book
from evenhand.models.lender import loan_pipeline


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "plugin.zip"
    write_bundle(path)
    return path


@pytest.fixture(scope="session")
def plugin(bundle):
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(bundle.with_suffix(""))
    return bundle.with_suffix("")


@pytest.fixture(scope="session")
def book():
    return loan_book(600)


@pytest.fixture(scope="session")
def loans(book, tmp_path_factory):
    """The synthetic loan book and a pipeline, as a portal user uploads them."""
    folder = tmp_path_factory.mktemp("loans")
    book[[*LOAN_FEATURES, "repaid"]].to_csv(folder / "loans.csv", index=False)
    (folder / "model").mkdir()
    (folder / "model" / "pipeline.sav").write_bytes(pickle.dumps(loan_pipeline(book)))
    return folder / "loans.csv", folder / "model"


@pytest.fixture
def run_stock(tmp_path, monkeypatch, capsys, loans):
    """Run the stock command line here, for its record, or its message if it refuses. Frames are saved as CSV."""
    monkeypatch.chdir(tmp_path)

    def saved(table, name):
        if hasattr(table, "to_csv"):
            table.to_csv(name, index=False)
            return name
        return table

    def run(data, truth, *flags, name="parity", label="repaid", model=loans[1], model_type="CLASSIFICATION"):
        paths = {"data": saved(data, "data.csv"), "ground_truth": saved(truth, "truth.csv"), "model": model}
        arguments = [f"--{role}_path={path}" for role, path in paths.items()]
        arguments += [f"--ground_truth={label}", f"--model_type={model_type}", *map(str, flags)]
        if status := stock.main(name, arguments):
            assert status == 2
            return capsys.readouterr().err
        return json.loads((tmp_path / "output" / "results.json").read_text())

    return run
