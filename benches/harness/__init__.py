"""Data, rivals and reporting shared by the benchmark scripts."""
