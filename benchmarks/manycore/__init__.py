"""The code behind benchmarks/manycore/run."""
