"""When a user's own fit leaves out the PCA step that tuning chose. A benchmark never does."""

import psutil

from imcbench.data.views import Views
from imcbench.methods.finding import preset_params, skip_reason
from imcbench.methods.fitting import gaps_in
from imcbench.plugin.records import Method, Params

# A method that scales its input makes the components weigh the same, those of noise too.
MIN_SAMPLES = 500


def has_front_by_default(method: Method, preset: str | None, given: Params) -> bool:
    """Whether the fit has the PCA step, though the user named neither it nor a preset."""
    is_chosen = preset or "front" in given
    return not is_chosen and preset_params(method, "tuned").get("front") == "pca"


def why_no_front(method: Method, views: Views) -> str:
    """A sentence on the harm that the step would do to data unlike the tuning's, or nothing.

    The step stays if the views are too wide for the method without it.
    """
    n_samples, dims, gaps = len(views[0]), [view.shape[1] for view in views], gaps_in(views)
    if skip_reason(method, n_samples, dims, gaps, psutil.virtual_memory().total):
        return ""
    if n_samples < MIN_SAMPLES and not method.keeps_front:
        harm = f"would lift the noise of under {MIN_SAMPLES} samples"
    elif method.gaps == gaps == "entries":
        harm = "would fill gaps with means"
    else:
        return ""
    return f"{method.name} runs without its tuned PCA step, which {harm}."
