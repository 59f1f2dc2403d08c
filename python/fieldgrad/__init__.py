"""Heat, elasticity and waves on grids, scans and meshes. See docs/python.md.

The tasks take the keys of a problem file. `fieldgrad.torch`, `fieldgrad.jax` and `fieldgrad.numpy`
have the functions of networks, of which the first two differentiate.
"""

from . import keys
from ._classifier import Classifier, Predictions, Sound, Trained, read_wav, train
from ._design import Optimized, optimize
from ._device import Device
from ._errors import ConvergenceError, Error, InputError, Note, ResourceError, UsageError
from ._learning import Learned
from ._material import MaterialNetwork, StressPath, train_material_network
from ._native import version as __version__
from ._networks import MeshNetwork, Network, UnitCell, VoxelNetwork, WaveNetwork
from ._neural_ode import NeuralOde, train_neural_ode
from ._results import Adapted, Fields, Homogenized, Identified, Result, Simulated, Solution
from ._separated import SeparatedModel, SeparatedSolution
from ._surrogate import Surrogate, train_surrogate
from ._tasks import adapt, gradient, homogenize, identify, read_image, simulate, solve

__all__ = [
    "Adapted",
    "Classifier",
    "ConvergenceError",
    "Device",
    "Error",
    "Fields",
    "Homogenized",
    "Identified",
    "InputError",
    "Learned",
    "MaterialNetwork",
    "MeshNetwork",
    "Network",
    "NeuralOde",
    "Note",
    "Optimized",
    "Predictions",
    "ResourceError",
    "Result",
    "SeparatedModel",
    "SeparatedSolution",
    "Simulated",
    "Solution",
    "Sound",
    "StressPath",
    "Surrogate",
    "Trained",
    "UnitCell",
    "UsageError",
    "VoxelNetwork",
    "WaveNetwork",
    "__version__",
    "adapt",
    "gradient",
    "homogenize",
    "identify",
    "keys",
    "optimize",
    "read_image",
    "read_wav",
    "simulate",
    "solve",
    "train",
    "train_material_network",
    "train_neural_ode",
    "train_surrogate",
]
