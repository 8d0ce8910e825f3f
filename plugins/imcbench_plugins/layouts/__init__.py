"""The files that instruments and archives write. A point in a name also matches R's renaming."""

import imcbench
from imcbench_plugins.layouts import archives, microbes, sequencing, spectrometry


@imcbench.hookimpl
def imcbench_layouts() -> list[imcbench.Layout]:
    return [*sequencing.LAYOUTS, *archives.LAYOUTS, *spectrometry.LAYOUTS, *microbes.LAYOUTS]
