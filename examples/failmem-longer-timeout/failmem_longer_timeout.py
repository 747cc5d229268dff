"""A kind of remedy: a longer `--timeout`, whatever number each session happened to choose."""

import re

import attrs

import failmem

LIMIT = re.compile(r"--timeout[= ](\d+)")
#: Sessions that chose 90 and 120 have made one remedy, so each is rounded up to a multiple of this.
STEP = 300


@attrs.frozen
class LongerTimeout(failmem.Remedy):
    seconds: int

    @property
    def text(self):
        return f"a longer `--timeout`, such as {self.seconds}"

    def apply(self, step, folder):
        if not (limit := LIMIT.search(step)):
            return None
        seconds = max(int(limit[1]), self.seconds)
        return f"{step[: limit.start(1)]}{seconds}{step[limit.end(1) :]}"


@failmem.hookimpl
def failmem_remedies(episode):
    old, new = LIMIT.search(episode.failed), LIMIT.search(episode.worked)
    if old and new and int(new[1]) > int(old[1]):
        yield LongerTimeout(-(-int(new[1]) // STEP) * STEP)
