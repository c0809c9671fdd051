"""On call: the page, the alert webhook and MCP. Each is a thin door to the Python API."""
