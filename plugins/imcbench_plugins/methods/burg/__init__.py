"""BURG: incomplete multi-view clustering with distribution dual-consistency recovery guidance."""
