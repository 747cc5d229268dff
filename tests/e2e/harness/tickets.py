"""An MCP server with a tool that is easy to call wrongly."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("tickets")


@server.tool()
def search(query: str, project: str = "") -> str:
    """Find tickets."""
    if not project:
        raise ToolError(f"missing required argument 'project' when searching for {query}")
    return "No tickets."


if __name__ == "__main__":
    server.run()
