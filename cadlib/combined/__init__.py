"""The default detector: the network, `mass` and `calc` on one scale. See docs/combined.md."""

from cadlib.combined.detector import CombinedDetector

__all__ = ["CombinedDetector"]
