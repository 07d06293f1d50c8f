"""What `run` runs once it has found a Python."""

import sys

from .cli import main

sys.exit(main(sys.argv[1:]))
