"""Speed and memory. Each module with a `run(bench)` is one suite: `python -m benchmarks --help`."""
