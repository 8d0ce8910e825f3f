"""Turns runs into leaderboards, in three steps. `output` has the functions to call.

1. Numbers: `scores`, `sections`, `ranking` and `significance`.
2. Words, as `blocks` without markup: `score_blocks` and `ranking_blocks`, in the order of `page`
   or of `brief`.
3. Formats: `markup`, `web`, `latex` and `figures`.
"""
