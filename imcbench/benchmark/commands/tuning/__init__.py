"""Equal tuning. The `command` runs the `trials`, the `rule` chooses, and `presets` use that."""
