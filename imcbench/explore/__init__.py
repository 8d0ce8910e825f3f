"""For someone with data and no benchmark in mind: look at it, and cluster it."""
