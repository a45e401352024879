"""Names for NumPy arrays by element type, for annotations.

This module imports NumPy. Code that must start without it imports these under `TYPE_CHECKING`.
"""

import numpy as np
from numpy.typing import NDArray

BoolArray = NDArray[np.bool_]
Float32Array = NDArray[np.float32]
Float64Array = NDArray[np.float64]
Int32Array = NDArray[np.int32]
Int64Array = NDArray[np.int64]
IntpArray = NDArray[np.intp]
UInt64Array = NDArray[np.uint64]
