"""Setting up a machine: a scheduled build, and the skill and MCP server in each agent that is found."""
