"""Turns runs into leaderboards, in three steps. `output.Report` is the way in.

1. Numbers: `scores`, `sections`, `ranking` and `significance`.
2. Words, as `blocks` without markup: `score_blocks`, `ranking_blocks`, `rate_curves` and
   `protocol`, in the order of `page` or of `brief`.
3. Formats: `markup`, `web`, `latex`, and `figures` through `figure_files`.
"""
