"""Runs the real agent runtimes against a scripted model."""

from tests.e2e.harness.agents import VARIANTS, Agent
from tests.e2e.harness.steps import Edit, Mcp, Read, Say, Tool, Write

__all__ = ["VARIANTS", "Agent", "Edit", "Mcp", "Read", "Say", "Tool", "Write"]
