"""Sessions for other tools: the relations as Parquet, or trajectories in ATIF."""
