"""The values, records and hooks that everything else speaks in. It imports nothing above it."""
