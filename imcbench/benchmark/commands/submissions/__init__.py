"""Submissions to a leaderboard, which are checked and never trusted.

There are three groups of checks. `rows` needs the leaderboard's data, `code` also the method, and
`refits` fits it. `submitting` and `reviewing` make all three, and `joining` the first.
"""
