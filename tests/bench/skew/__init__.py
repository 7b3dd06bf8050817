"""The skew benchmark. docs/benchmark.md has the method."""
