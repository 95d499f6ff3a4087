"""An MCP server that is not the ledger's, with the one tool `query`."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("db")


@server.tool()
def query(host: str) -> str:
    """Ask a database."""
    return f"asked {host}"


if __name__ == "__main__":
    server.run()
