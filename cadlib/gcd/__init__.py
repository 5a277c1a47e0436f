"""Zheng's Gabor Cancer Detection (Algorithms 3(1), 2010), one module per step.

`enhance` and `diffusion` prepare the image; `spectrum`, `circular`, `alarms` and `segments` find
candidates; `gabor` and `ehd` describe them; `training`, `fuzzy` and `knn` learn to score them.
`specks` adds what it needs to find microcalcifications.
"""

from cadlib.gcd.detector import GCD, LITERAL, SPECK

__all__ = ["GCD", "LITERAL", "SPECK"]
