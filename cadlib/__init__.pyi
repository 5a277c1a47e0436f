from . import batch as batch
from . import bayes as bayes
from . import breast as breast
from . import calc as calc
from . import course as course
from . import datasets as datasets
from . import evaluation as evaluation
from . import explain as explain
from . import gcd as gcd
from . import io as io
from . import mass as mass
from . import methods as methods
from . import paths as paths
from . import viz as viz
from .datasets import load_dataset as load_dataset
from .datasets import samples as samples
from .detection import Candidates as Candidates
from .detection import Detection as Detection
from .detection import Mark as Mark
from .detector import Detector as Detector
from .explain import funnel as funnel
from .explain import why_missed as why_missed
from .io import load as load
from .mammogram import InputError as InputError
from .mammogram import Lesion as Lesion
from .mammogram import Mammogram as Mammogram
from .methods import detect as detect
from .methods import evaluate as evaluate
from .methods import get_detector as get_detector
from .methods import load_model as load_model
from .methods import sweep as sweep
from .viz import explore as explore

__version__: str
_IMPORTED_AT: float
