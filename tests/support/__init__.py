"""What both the tests and the benchmarks use: servers, clusters, mail and models."""
