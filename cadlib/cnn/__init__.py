"""A convolutional network for masses, run by onnxruntime. See docs/cnn.md."""

from cadlib.cnn.contrast import local_contrast
from cadlib.cnn.detector import FEATURES, CNNDetector
from cadlib.cnn.heat import frozen_features, heat_map, heat_peaks
from cadlib.cnn.network import LAYERS, Network, load_network

__all__ = [
    "FEATURES",
    "LAYERS",
    "CNNDetector",
    "Network",
    "frozen_features",
    "heat_map",
    "heat_peaks",
    "load_network",
    "local_contrast",
]
