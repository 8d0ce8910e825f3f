"""COMPLETER: incomplete multi-view clustering via contrastive prediction."""

from imcbench_plugins.methods.completer.estimator import Completer

__all__ = ["Completer"]
