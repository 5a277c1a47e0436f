"""Which step lost a lesion, and by how much. Taught in notebook 13."""

from cadlib.explain.losses import funnel
from cadlib.explain.misses import why_missed

__all__ = ["funnel", "why_missed"]
