"""An MCP server with one tool, on stdio."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("documents", log_level="CRITICAL")


@server.tool()
def search(query: str, limit: int) -> str:
    return f"{limit} documents"


server.run()
