"""Benchmarks. `python scripts/run.py benchmark` runs them and rewrites the manual's figures."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
