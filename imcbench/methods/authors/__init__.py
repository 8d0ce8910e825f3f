"""For the authors of methods: a package to start from, and checks of the contract."""
