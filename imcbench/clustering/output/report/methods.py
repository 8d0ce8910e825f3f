"""The paragraph on methods, to be pasted into a paper."""

from importlib.metadata import version

from imcbench.clustering.covariates.survival import MIN_AT_RISK
from imcbench.clustering.findings import Findings
from imcbench.clustering.output.report.wording import listed
from imcbench.clustering.output.request import Request
from imcbench.data.views import presence
from imcbench.text import counted


def methods(result: Findings, request: Request) -> str:
    """It tells only what was done in this run."""
    sentences = [*_clustering(result, request), *_evidence(result, request)]
    if result.n_clusters > 1:
        sentences += _comparisons(result)
    return " ".join(sentences)


def _clustering(result: Findings, request: Request) -> list[str]:
    data, names = result.data, list(result.labels_by_method)
    parts = zip(data.view_names, data.view_dims, presence(data.views).sum(axis=0), strict=True)
    views = [
        f"{name} ({counted(dim, 'feature')}, {counted(n, 'sample')})" for name, dim, n in parts
    ]
    method = f"the consensus of the methods {listed(names)}"
    if len(names) == 1:
        cited = f" ({result.method.citation})" if result.method.year else ""
        method = f"the method {names[0]}{cited}"
    steps = [line.removesuffix(".") for line in result.preparation if line[:2] != "--"]
    return [
        f"We clustered {data.n_samples:,} samples on {listed(views, 30)} with imcbench "
        f"{version('imcbench')}, using {method} and the random seed {request.seed}.",
        *([f"The values were first prepared ({'; '.join(steps)})."] if steps else []),
        *(["Samples that lacked a view were kept."] * int(not presence(data.views).all())),
        f"The number of clusters was chosen by {result.chosen_by}."
        if result.chosen_by
        else f"The number of clusters was set to {result.n_asked}.",
    ]


def _evidence(result: Findings, request: Request) -> list[str]:
    stability = result.stability
    if not stability.shuffled:
        return ["The stability of the clusters was not tested."]
    has_subgroups = (result.tree()["kind"] == "subgroup").any()
    return [
        f"Stability was the mean adjusted Rand index over {request.subsamples} subsamples, each "
        f"without a fifth of the samples ({stability.overall:.2f}).",
        "Separation was the depth of the valley in density between the clusters, in standard "
        f"errors, and was compared with that in {len(stability.shuffled_separation)} shuffled "
        "copies of the data with the same covariance and gaps "
        f"({stability.describe_separation()}).",
        *["Subgroups within a cluster were tested likewise."] * int(has_subgroups),
    ]


def _comparisons(result: Findings) -> list[str]:
    sentences = [
        "Features were compared between each cluster and the other samples by the Mann–Whitney "
        "test, or by Fisher's exact test if binary or sparse, with the Benjamini–Hochberg "
        "adjustment in each view. Since the clusters were derived from these features, a marker "
        "also needed a significant valley around its cluster, or around a set of clusters that "
        "shared the marker."
    ]
    if (covariates := result.covariates) is None:
        return sentences
    if result.associations()["p"].notna().any():
        sentences.append(
            "Covariates were compared by the Kruskal–Wallis or chi-squared test, with 9,999 "
            "permutations where counts were small, and with the Benjamini–Hochberg adjustment."
        )
    if covariates.log_rank(result.labels):
        adjusted = f", unadjusted and adjusted for {listed(covariates.adjust, 30)}"
        sentences.append(
            "Survival was estimated by the Kaplan–Meier method with 95% log-log bands, and "
            f"compared by the log-rank test. Medians needed {MIN_AT_RISK} samples at risk. Hazard "
            "ratios came from Cox regression with Efron's method for ties"
            f"{adjusted * bool(covariates.adjust)} (statsmodels {version('statsmodels')})."
        )
    return sentences
