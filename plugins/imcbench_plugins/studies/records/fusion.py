"""The theory and the experiments of fusion-penalty clustering."""

from imcbench import Study

_PACKAGE = "imcbench_plugins.studies.fusion"

RECORDS = [
    Study(
        name="fusion-penalties",
        target=f"{_PACKAGE}.penalties:study",
        summary="the paths of the centres under the l1, lp and h1 penalties",
    ),
    Study(
        name="fusion-guarantee",
        target=f"{_PACKAGE}.guarantee:study",
        summary="κ and the coherence of labelled datasets, and whether the guarantee applies",
    ),
    Study(
        name="fusion-bound",
        target=f"{_PACKAGE}.bound:study",
        summary="the bound on success against the share observed, for several M and κ",
    ),
    Study(
        name="fusion-success",
        target=f"{_PACKAGE}.success:study",
        summary="the bound beside the success rate of 20 trials on two clusters",
        options={"seeds": 20},
    ),
    Study(
        name="fusion-centres",
        target=f"{_PACKAGE}.centres:study",
        summary="points and fused centres as more entries go missing",
    ),
]
