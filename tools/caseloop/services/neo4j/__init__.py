"""Named graphs in a Neo4j database. Only `connection` loads the driver, when it first connects."""
