"""What several methods need, once. An edit here reruns every method that imports the module."""
