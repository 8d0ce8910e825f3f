"""The plugin's records. They name their code as strings, so listing them imports none of it."""

import imcbench


@imcbench.hookimpl
def imcbench_methods() -> list[imcbench.Method]:
    return [
        imcbench.Method(
            name="spectral",
            target="imcbench_example.method:Spectral",
            summary="spectral clustering of the similarities in the views that two samples share",
            presets={"fast": {"width": 0.5}, "paper": {"width": 0.5}},
            gaps="views",
            scaled=True,
            memory=lambda n_samples, dims: 40 * n_samples**2,
        )
    ]


@imcbench.hookimpl
def imcbench_datasets() -> list[imcbench.Dataset]:
    return [
        imcbench.Dataset(
            name="iris",
            target="imcbench_example.parts:load_iris",
            summary="150 flowers, 3 classes; sepal 2, petal 2",
            credit="Fisher, Annals of Eugenics, 1936",
        )
    ]


@imcbench.hookimpl
def imcbench_maskings() -> list[imcbench.Masking]:
    return [
        imcbench.Masking(
            name="first-view",
            target="imcbench_example.parts:hide_first_view",
            summary="each sample loses its first view with that probability",
            min_views=2,
        )
    ]


@imcbench.hookimpl
def imcbench_metrics() -> list[imcbench.Metric]:
    return [imcbench.Metric(name="homogeneity", target="sklearn.metrics:homogeneity_score")]


@imcbench.hookimpl
def imcbench_suites() -> list[imcbench.Suite]:
    return [
        imcbench.Suite(
            name="flowers",
            datasets=["iris"],
            methods=["spectral", "mean-kmeans"],
            masking="first-view",
            rates=[0, 0.5],
            metrics=["acc", "homogeneity"],
        )
    ]
