"""The MCP server: `Brain`'s verbs as tools, over stdio or streamable HTTP."""
