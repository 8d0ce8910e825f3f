"""Equal tuning. The `command` runs the `trials`, and the `rule` chooses among them."""
