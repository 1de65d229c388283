import evenhand
from evenhand.data.synthetic import loan_book

from .portal import mock_data


def test_the_verdict_comes_before_the_score_and_each_deduction_is_shown(portal):
    results = mock_data("audit_cover")
    audit, text = results["evenhand_audit"], portal.show("audit_cover", results)
    assert text.index("Disparity") < text.index("Who is hit?") < text.index(f"Score: {audit['score']} of 100")
    assert all(deduction["rule"] in text for deduction in audit["score_detail"]["deductions"])


def test_an_audit_of_counts_has_no_score_and_says_what_it_skipped(portal):
    counts = loan_book(300).assign(people=2)
    audit = evenhand.audit(counts, prediction="approved", sensitive=["sex"], weight="people", fail_on="disparity")
    text = portal.show("audit_cover", {"evenhand_audit": audit.model_dump(mode="json")})
    assert "There is no score" in text
    assert "of 100" not in text
    assert f"flip\t{audit.skipped['flip']}" in text
    assert "The gate failed" in text
