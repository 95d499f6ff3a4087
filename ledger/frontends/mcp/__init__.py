"""The MCP server. `tools` says what it offers, and `server` speaks the protocol."""
