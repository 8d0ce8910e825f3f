"""This project's own method. `estimator` joins the steps, and each other module is one of them."""

from imcbench_plugins.methods.kcca_diffusion.estimator import KCCADiffusion

__all__ = ["KCCADiffusion"]
