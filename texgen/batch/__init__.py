"""Build all of a game's assets from one TOML file."""

from ..jobs.options import Job
from .job import BatchOptions, run

JOB = Job(BatchOptions, run)
