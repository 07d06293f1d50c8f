"""What `compare` runs once it has found a Python."""

import sys

from driver.cli import main

sys.exit(main(sys.argv[1:]))
