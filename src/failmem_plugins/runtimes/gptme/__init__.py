"""The adapter for gptme, which runs it in its own process."""
