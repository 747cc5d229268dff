"""An agent made with the Claude Agent SDK. It sends each of its arguments as a prompt."""

import argparse
import asyncio

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

import failmem
from failmem.integrations import with_memory


async def main(arguments):
    options = ClaudeAgentOptions(allowed_tools=["Bash", "Read", "Edit", "Write", "Agent"])
    if arguments.memory:
        options = with_memory(options, failmem.Memory(), category=arguments.category)
    async with ClaudeSDKClient(options) as client:
        for prompt in arguments.prompts:
            await client.query(prompt)
            async for _ in client.receive_response():
                pass


parser = argparse.ArgumentParser()
parser.add_argument("--memory", action="store_true")
parser.add_argument("--category")
parser.add_argument("prompts", nargs="+")
asyncio.run(main(parser.parse_args()))
