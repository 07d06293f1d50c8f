"""usage: limits.py LIBPARLANE"""

import ctypes
import sys

import parlane_threadpoolctl  # noqa: F401
from threadpoolctl import threadpool_limits

library = ctypes.CDLL(sys.argv[1])

with threadpool_limits(limits=1, user_api="parlane"):
    assert library.parlane_get_num_threads() == 1
