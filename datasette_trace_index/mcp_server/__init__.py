"""The MCP server: an agent's read-only way into the index. Only `server` needs the SDK."""
