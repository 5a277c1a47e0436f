"""Computer-aided detection in mammography, for teaching and research. Never for diagnosis."""

import lazy_loader

__version__ = "0.2.0"

# Names load on first use, so that `import cadlib` and `cadlib --help` do not wait for SciPy.
# They are listed in __init__.pyi, where editors and type checkers see them too.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
