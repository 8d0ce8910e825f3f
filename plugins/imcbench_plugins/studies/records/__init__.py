"""Records of the studies. They sit apart from the code, so listing stays light."""
