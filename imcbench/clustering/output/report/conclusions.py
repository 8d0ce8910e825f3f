"""The sentences with which the report opens."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from imcbench.clustering.covariates.findings import Covariates
from imcbench.clustering.covariates.hazards import ratio
from imcbench.clustering.evidence.markers import strongest
from imcbench.clustering.evidence.splits import LEVEL, splits
from imcbench.clustering.findings import Findings
from imcbench.clustering.output.report.wording import listed, p_is, percent
from imcbench.text import counted

SURE = 0.8
_MAX_CLUSTERS = 20  # that get a line of their own
_MAX_RISKS = 2


class Conclusion(NamedTuple):
    """An answer in one sentence, what it rests on, and any list that follows."""

    answer: str
    detail: str = ""
    points: Sequence[str] = ()


def conclusions(result: Findings, clustered_too: Mapping[str, str]) -> list[Conclusion]:
    if result.n_clusters == 1:
        return [_one_group(result)]
    found = [_groups(result), _certainty(result), _markers(result)]
    if (covariates := result.covariates) and covariates.follow_up is not None:
        found.append(_survival(result, covariates, clustered_too))
    if covariates and result.associations()["p"].notna().any():
        found.append(_covariates(result.associations(), clustered_too))
    return found


def _one_group(result: Findings) -> Conclusion:
    answer = f"The {len(result.labels):,} samples form one group."
    detail = "The method put them all together."
    if result.chosen_by and result.stability.rejected:
        detail = (
            f"The best division, into {result.n_asked} groups, was no clearer than those of random "
            "data. The samples may still vary gradually."
        )
    return Conclusion(answer, detail)


def _groups(result: Findings) -> Conclusion:
    clusters = result.table()["cluster"]
    sizes = listed((f"{n:,}" for n in clusters.value_counts().sort_index()), _MAX_CLUSTERS)
    last = result.n_clusters - 1
    detail = [f"They are clusters 0 {'and' if last == 1 else 'to'} {last}, with {sizes} samples."]
    if unplaced := clusters.isna().sum():
        detail.append(f"{counted(unplaced, 'sample')} could not be placed.")
    detail.append(
        "The number of groups was chosen from the data."
        if result.chosen_by
        else "The number of groups was asked for, not found in the data."
    )
    if ties := result.counts().query("near_tie")["clusters"].tolist():
        detail.append(f"A division into {listed(ties, last='or')} groups fits about as well.")
    tree = result.tree()
    if parents := tree.loc[tree["confirmed"].fillna(False), "parent"].unique().tolist():
        detail.append(f"There are distinct subgroups in {listed(f'cluster {p}' for p in parents)}.")
    answer = f"The {len(clusters):,} samples were divided into {result.n_clusters} groups."
    return Conclusion(answer, " ".join(detail))


def _certainty(result: Findings) -> Conclusion:
    stability = result.stability
    if not stability.shuffled:
        answer, detail = "The groups were not tested.", ["Even random data can be divided."]
    elif result.too_small:
        answer = "There are too few samples to confirm the groups."
        detail = ["They may be real, or they may be chance. More samples would tell."]
    elif stability.like_noise:
        answer = "The groups may well be chance."
        detail = ["They are no further apart than the groups that are found in random data."]
    elif not stability.confirmed:
        answer = "The groups may be slices of one gradual range."
        detail = ["They are further apart than in random data, but no clear gap lies between them."]
    else:
        answer, detail = _distinct(result)
    if stability.shuffled:
        kept = percent(pd.Series(stability.per_sample).mean())
        detail.append(
            f"When the analysis was repeated on parts of the samples, {kept} kept their group."
        )
    if unsure := (result.table()["confidence"] < SURE).sum():
        detail.append(
            f"For {counted(unsure, 'sample')}, it is under {SURE:.0%} certain where they belong."
        )
    return Conclusion(answer, " ".join(detail))


def _distinct(result: Findings) -> tuple[str, list[str]]:
    groups = pd.Series(splits(result.stability.valleys, result.stability.shuffled_separation).group)
    blended = [listed(same.index) for _, same in groups.groupby(groups) if len(same) > 1]
    if not blended:
        return "The groups are distinct.", ["Few samples lie between them, unlike in random data."]
    if groups.nunique() == 1:
        return "The groups are only just distinct.", ["The gap between them is a shallow one."]
    return "Only some of the groups are distinct.", [
        f"No clear gap lies between clusters {', or between clusters '.join(blended)}. They "
        "are apart from the rest."
    ]


def _markers(result: Findings) -> Conclusion:
    answer, detail, traits = "These measurements mark the groups most.", "", result.traits()
    if traits.empty:
        answer, traits = "No marker of a group is confirmed.", strongest(result.markers())
        detail = "These are the largest differences, but dividing any data creates some."
    by_cluster = dict(iter(traits.groupby("cluster")))
    points = [
        f"Cluster {cluster} has {listed(map(_trait, by_cluster[cluster].to_dict('records')))}."
        if cluster in by_cluster
        else f"Cluster {cluster} has no confirmed marker."
        for cluster in range(min(result.n_clusters, _MAX_CLUSTERS))
    ]
    return Conclusion(answer, detail, points)


def _trait(marker: Mapping[Any, Any]) -> str:
    name = f"{marker['feature']} ({marker['view']})"
    if marker["binary"]:
        shares = f"{marker['mean']:.0%}, against {marker['mean_of_others']:.0%} of others"
        return f"{name} {'more' if marker['difference'] > 0 else 'less'} often ({shares})"
    return f"{'higher' if marker['difference'] > 0 else 'lower'} {name}"


def _survival(result: Findings, covariates: Covariates, clustered: Mapping[str, str]) -> Conclusion:
    if (test := covariates.log_rank(result.labels)) is None:
        return Conclusion(covariates.survival_lines(result.labels)[0])
    time, event = covariates.survival_names
    detail = [
        f"This is the time “{time}” until the event “{event}”, which {test.n_events:,} of "
        f"{test.n_samples:,} samples had ({p_is(test.p)})."
    ]
    if test.few_events:
        detail.append("With so few events, the test is rough.")
    if repeated := [f"“{name}”" for name in (time, event) if name in clustered]:
        detail.append(f"But the clusters were made from {listed(repeated)} too, which biases this.")
    if test.p >= LEVEL:
        detail.append("A real difference may still have been missed.")
        return Conclusion("No difference in survival was found.", " ".join(detail))
    points = _risks(result.hazard_ratios(), covariates.adjust)
    return Conclusion("Survival differs between the groups.", " ".join(detail), points)


def _risks(table: pd.DataFrame, adjust: Sequence[str]) -> list[str]:
    """Of the clusters that differ most clearly from the reference."""
    points, clearest = [], table[~table["adjusted"]].nsmallest(_MAX_RISKS, "p")["cluster"]
    for adjusted, model in table.groupby("adjusted"):
        start = f"Allowing for {listed(adjust)}, cluster" if adjusted else "Cluster"
        reference = model.loc[model["reference"], "cluster"].max()
        for row in model[model["cluster"].isin(clearest)].dropna(subset="p").to_dict("records"):
            unclear = ", which may be chance" * (row["p"] >= LEVEL)
            points.append(
                f"{start} {row['cluster']} has the event at {ratio(row['hazard_ratio'])} times the "
                f"rate of cluster {reference} (95% confidence interval {ratio(row['lower'])} to "
                f"{ratio(row['upper'])}){unclear}."
            )
    if spared := table.query("not adjusted and events == 0")["cluster"].tolist():
        points.append(f"No sample had the event in {listed(f'cluster {c}' for c in spared)}.")
    return points


def _covariates(table: pd.DataFrame, clustered_too: Mapping[str, str]) -> Conclusion:
    differing = table.loc[table["fdr"] < LEVEL, "covariate"].tolist()
    others = table.loc[table["fdr"] >= LEVEL, "covariate"].tolist()
    if not differing:
        return Conclusion(f"The groups were not found to differ in {listed(others)}.")
    detail = [
        f"{name} is also among the clustered measurements, so it does not confirm the groups."
        for name in differing
        if name in clustered_too
    ][:_MAX_CLUSTERS]
    if others:
        detail.append(f"No difference was found in {listed(others)}.")
    return Conclusion(f"The groups also differ in {listed(differing)}.", " ".join(detail))
