"""A whole plugin: one more row for the family table."""

import failmem


@failmem.hookimpl
def failmem_families():
    return [
        failmem.Family(
            name="gpu-quota",
            patterns=[r"GPU quota exhausted"],
            strategy="escalate",
            advice="Ask for more quota; retrying will not help.",
        )
    ]
