"""meter.py FILE COMMAND...: writes the command's seconds, CPU seconds and peak bytes to FILE.

A child's peak memory starts from its parent's, so the parent must be a process as small as this.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(sys.argv[1], "w", encoding="utf-8") as costs:
    print(seconds, usage.ru_utime + usage.ru_stime, peak_bytes, file=costs)
sys.exit(os.waitstatus_to_exitcode(status))
