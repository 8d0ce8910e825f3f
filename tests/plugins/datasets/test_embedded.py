import subprocess
import sys

import numpy as np
from sklearn.datasets import load_wine

import imcbench


def test_wine_is_that_of_scikit_learn():
    ours, theirs = imcbench.load("wine"), load_wine(as_frame=True)
    for view, names in zip(ours.views, ours.feature_names, strict=True):
        assert np.array_equal(view, theirs.data[list(names)])
    assert sum(ours.view_dims) == 13 and np.array_equal(ours.labels, theirs.target)


def test_a_tiny_run_leaves_the_slow_libraries_to_its_worker(tmp_path):
    code = "import sys, imcbench\n"
    code += "imcbench.run(methods='mean-kmeans', datasets='wine', rates=0.5, seeds=1, quiet=True)\n"
    code += "print(*{'sklearn', 'scipy.stats', 'matplotlib', 'torch'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split() == []
