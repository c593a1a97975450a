"""Benchmarks, sweeps, comparisons and the speed bench."""
