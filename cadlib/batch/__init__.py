"""Running any detector over many images: parallel runs, the cache and cross-validation."""

from cadlib.batch.candidates import propose_all
from cadlib.batch.cross_validation import cross_validate
from cadlib.batch.training import labelled_candidates

__all__ = ["cross_validate", "labelled_candidates", "propose_all"]
