"""A certified port still gives the output that was compared with its original's."""

import pytest

import certified
from imcbench_plugins.methods.records import ALL_RECORDS


@pytest.mark.parametrize(
    ("method", "case"),
    [
        pytest.param(method, case, id=f"{method}-{number}")
        for method, cases in certified.CASES.items()
        for number, case in enumerate(cases)
    ],
)
def test_the_output_has_not_moved(method, case):
    output = getattr(certified.fitted(method, case), case.get("output", "embedding_"))
    assert certified.fingerprint(output) == pytest.approx(case["distances"], rel=1e-8, abs=0)


def test_levels_a_and_b_each_have_a_case_with_gaps():
    claimed = {m.name for m in ALL_RECORDS if m.certificate and m.certificate.level != "C"}
    with_gaps = {m for m, cases in certified.CASES.items() if any(c["rate"] for c in cases)}
    assert claimed == with_gaps
