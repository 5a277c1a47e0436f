"""Figures and widgets. `Picture` and `Plot` describe; `show`, `panels` and `live` draw."""

import lazy_loader

# Names load on first use, so that saving a figure from the command line needs no ipywidgets.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
