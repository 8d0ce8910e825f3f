"""Fusion-penalty clustering: each sample has its own centre, and a penalty fuses the centres.

`neighbour_graph` and `all_pairs` hold the two estimators, and `theory` the paper's guarantees.
"""
