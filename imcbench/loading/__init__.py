"""From files, downloads and Python objects to the container."""
