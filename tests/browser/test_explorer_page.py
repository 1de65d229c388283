"""The explorer's page, as a newcomer uses it. The tests share one server and one audit."""

import re
import threading

import numpy as np
import pytest

from evenhand.explorer.options import as_on_page
from evenhand.spelling import spelt
from tests.explorer.serving import FEATURES, lender, serving, small_book

MARKUP = "<img src=x onerror=window.ran=1> {{ 7*7 }}"
GOOD = "Which outcome is good for a person?"
LABEL, DECISIONS, THRESHOLD = "holds the true outcome", "already in a column", "At what score"
QUICK = "skip=search\nskip=debug\nskip=repair\nskip=explain\nskip=scan\nskip=qid"
PHONE = {"width": 390, "height": 800}

expect = pytest.importorskip("playwright.sync_api").expect
allowed = threading.Event()


def held_lender(rows):
    allowed.wait(120)
    return lender(rows)


@pytest.fixture(scope="module")
def explorer():
    """Row 0 is a woman whom the model refuses, though the table has her approved."""
    book = small_book().rename(columns={"region": MARKUP})
    book["tenth"] = np.resize(np.arange(10, 0, -1), len(book))
    book["approved"] = (book["tenth"] >= 5).astype(int)
    inputs = [*FEATURES[:2], MARKUP]
    allowed.set()
    expect.set_options(timeout=60_000)
    with spelt(as_on_page), serving(book, model=held_lender, feature=inputs) as started:
        yield started


@pytest.fixture(scope="module")
def tab(browser, explorer):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(explorer.origin) or faults.append(request.url))
    page.goto(explorer.address)
    yield page
    assert {frame.evaluate("window.ran") for frame in page.frames} == {None}
    page.close()
    assert not faults


def run(page):
    page.get_by_role("button", name="Run the audit").click()


def unfold(page):
    page.evaluate("document.querySelectorAll('form > details').forEach((it) => (it.open = true))")


def group(page, name):
    return page.get_by_role("group", name=name).last


def test_the_good_outcome_is_only_ever_the_users_choice(tab):
    good = group(tab, GOOD)
    tab.get_by_label(DECISIONS).select_option("approved")
    expect(good.get_by_label("approved = 1")).not_to_be_checked()
    run(tab)
    expect(tab.get_by_role("alert")).to_contain_text(f'Answer "{GOOD}"')
    good.get_by_label("approved = 0").check()
    tab.get_by_label(LABEL).select_option("repaid")
    expect(good.get_by_label("repaid = 0")).to_be_checked()

    tab.get_by_label(LABEL).select_option("")
    tab.get_by_label(DECISIONS).select_option("tenth")
    good.get_by_label("tenth = 1", exact=True).check()
    tab.get_by_label(THRESHOLD).fill("5")
    expect(good.locator(".tick")).to_have_text(["Low: tenth below 5", "High: tenth of 5 or more"])
    expect(good).to_contain_text("“tenth = 1” no longer applies")
    tab.get_by_label(LABEL).select_option("repaid")
    expect(good).to_contain_text("which predicts repaid = 1")
    expect(good.locator(":checked")).to_have_count(0)


@pytest.fixture(scope="module")
def audited(tab):
    tab.get_by_label(LABEL).select_option("repaid")
    tab.get_by_label(DECISIONS).select_option("approved")
    tab.get_by_label(THRESHOLD).fill("")
    group(tab, GOOD).get_by_label(re.compile("^repaid = 0")).check()
    unfold(tab)
    tab.get_by_label("compared with").fill("sex=female")
    tab.get_by_label("What should the repair remove?").select_option(label="Equalized odds")
    lines = tab.get_by_label("Other options")
    lines.fill(f"{lines.input_value()}\n{QUICK}")
    tab.get_by_label("In how often they get a wrong outcome").check()
    run(tab)
    expect(tab.get_by_role("alert")).to_contain_text('answer "Which wrong outcome matters most?"')
    tab.get_by_label("A qualified person is refused").check()
    last = group(tab, "Does the decision rest mainly")
    last.get_by_label("No", exact=True).check()
    last.get_by_label("Why?").fill("An officer has the last word.")
    run(tab)
    expect(tab.frame_locator("#report").locator(".ruling")).to_contain_text("Verdict")
    return tab


def test_the_choices_reach_the_report_and_both_outlast_a_reload(audited, explorer):
    page = audited
    page.evaluate("sessionStorage.clear()")
    page.goto("about:blank")
    page.goto(explorer.address)
    report = page.frame_locator("#report")
    expect(report.locator("body")).to_contain_text("The favourable outcome is")
    expect(group(page, GOOD).get_by_label("repaid = 0")).to_be_checked()
    expect(page.get_by_label("A qualified person is refused")).to_be_checked()
    result = page.evaluate("JSON.parse(frames[0].document.getElementById('result').textContent)")["parity"]
    assert result["metrics"] == ["fpr"]  # The tree's false negative rate, mirrored since the benefit is class 0.
    assert result["tree"]["picks"][0]["steps"][-1]["reason"] == "An officer has the last word."
    assert {tuple(it["reference"]) for it in result["findings"]} == {("female",)}

    with page.expect_download() as saved:
        page.get_by_role("link", name="Save the report").click()
    assert "Values of these rows" in report.locator("body").inner_html()
    assert "Values of these rows" not in saved.value.path().read_text("utf-8")


def test_the_whole_report_is_printed(audited):
    sections = audited.frame_locator("#report").locator("main > section").evaluate_all("all => all.map((it) => it.id)")
    audited.evaluate("""() => addEventListener("beforeprint", () => {
        window.onPaper = [...document.querySelectorAll("#paper main > section")].map((it) => it.id);
    })""")
    assert len(re.findall(rb"/Type\s*/Page\b", audited.pdf(prefer_css_page_size=True))) > 2
    assert audited.evaluate("window.onPaper") == sections
    expect(audited.locator("#paper")).to_have_count(0)


def test_one_person(audited):
    """The score is the chance of the outcome that was ticked as good, which is 0."""
    audited.get_by_role("tab", name="One person").click()
    person, book = audited.frame_locator("#one-person"), small_book()
    expect(person.locator("#score")).to_have_text("62.2%")
    expect(person.locator("#decided")).to_have_text("The model's decisionrepaid = 0")
    expect(person.locator("#in-table")).to_contain_text("decisionapproved = 1It stands for the decision repaid = 1")
    expect(person.locator("#variants .flips")).to_have_text("sex = male37.8% · flips")
    expect(person.locator("#lime")).to_contain_text(f"{MARKUP} = north")
    span = f"In the data it runs from {book.debt_ratio.min():g} to {book.debt_ratio.max():g}."
    for typed, named in (("abc", "'abc'"), ("", "a blank")):
        person.get_by_label("debt_ratio").fill(typed)
        expect(person.get_by_role("alert")).to_have_text(f"debt_ratio takes a number, and not {named}. {span}")
    person.get_by_label("debt_ratio").fill("0")
    expect(person.locator("#score")).to_have_text("26.9%")
    expect(person.locator("#variants .flips")).to_have_count(0)
    expect(person.locator("#lime .bar").first).to_have_text(f"debt_ratio = 0-{5 * book.debt_ratio.mean():.2f}")
    person.get_by_label("sex", exact=True).select_option(label="male")
    expect(person.locator("#score")).to_have_text("11.9%")

    def with_pool(route):
        reply = route.fetch().json()
        route.fulfill(json=reply | {"lime": reply["lime"] | {"9 lesser features together": 50}})

    audited.route(re.compile("explain-instance"), with_pool, times=1)
    person.get_by_role("button", name="Undo the edits").click()
    expect(person.locator("#score")).to_have_text("62.2%")
    expect(person.locator("#lime .bar").first).to_have_text("9 lesser features together+50")


def test_on_a_phone_errors_show_and_a_run_can_be_cancelled_after_a_reload(audited):
    page = audited
    page.set_viewport_size(PHONE)
    sex = group(page, "Which columns hold a sensitive attribute?").get_by_label("sex")
    sex.uncheck()
    run(page)
    expect(page.get_by_role("alert")).to_contain_text('with your answer to "Which columns hold a sensitive attribute?"')
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    sex.check()
    allowed.clear()
    try:
        run(page)
        expect(page.get_by_role("progressbar")).to_be_visible()
        page.get_by_label("Seed").fill("7")
        page.reload()
        expect(page.get_by_label("Seed")).to_have_value("7")
        cancel = page.get_by_role("button", name="Cancel")
        expect(cancel).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        with page.expect_response(lambda reply: reply.request.method == "DELETE"):
            cancel.click()
    finally:
        allowed.set()
    audits = page.get_by_role("list", name="Audits").get_by_role("listitem")
    expect(audits).to_contain_text(["cancelled", "failed", "Verdict"])
    audits.last.get_by_role("link").click()
    expect(page.frame_locator("#report").locator(".ruling")).to_be_visible()
    expect(page.get_by_label("Seed")).to_have_value("7")
    audits.last.get_by_role("button", name="Use its choices").click()
    expect(page.get_by_label("Seed")).to_have_value("")
