"""Records of the methods, by family. They sit apart from the code, so listing stays light."""
