"""The adapter for the Codex CLI."""
