import sys

from imcbench.cli import main

sys.exit(main())
