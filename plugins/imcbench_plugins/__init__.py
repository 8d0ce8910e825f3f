"""Everything that ships with imcbench, registered the way any other plugin is."""
