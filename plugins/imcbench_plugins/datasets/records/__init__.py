"""Records of the datasets. They sit apart from the loaders, so listing stays light."""
