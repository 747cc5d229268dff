"""The Python under Wine loads this as it starts. Wine is too slow to judge a hook's deadline by."""

import sys

if "hook" in sys.orig_argv:
    from failmem._pipeline import hook

    hook.DEADLINE_SECONDS = 60
elif "doctor" in sys.orig_argv:
    from failmem._installing import probe

    probe.TIMEOUT_SECONDS = 60
