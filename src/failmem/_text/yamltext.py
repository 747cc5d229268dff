"""Reading YAML that users wrote, within limits."""

from __future__ import annotations

import json
from typing import Any


def parse_yaml(text: str) -> Any:
    """YAML as plain JSON values. Raises a ValueError that names the line."""
    import yaml

    try:
        # Aliases can make a small file stand for gigabytes, or for a loop.
        size, chunks = 0, []
        for chunk in json.JSONEncoder(default=str).iterencode(yaml.safe_load(text)):
            chunks.append(chunk)
            if (size := size + len(chunk)) > 8 * len(text) + 65536:
                raise ValueError("its aliases expand too far")
        return json.loads("".join(chunks))
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(f"{line}{error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise ValueError("not UTF-8 text; save it as UTF-8") from error
    except (RecursionError, TypeError, LookupError, AttributeError) as error:  # as for `!!bool x`
        raise ValueError(f"not plain YAML: {error}") from error
