"""Reading and quoting text: shell lines, patterns, YAML, secrets and ranking. Nothing is stored."""
