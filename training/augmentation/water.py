"""Absorption by liquid water."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from training.library import LIBRARY_NM

# Per cm at room temperature, rounded, after Kou, Labrie and Chylek (Applied Optics 32, 3531, 1993).
_PER_CM = {
    **{900: 0.065, 920: 0.11, 940: 0.24, 960: 0.44, 975: 0.48, 1000: 0.41, 1020: 0.29, 1040: 0.19, 1070: 0.14},
    **{1100: 0.19, 1120: 0.28, 1130: 0.42, 1140: 0.7, 1150: 1.03, 1160: 1.19, 1195: 1.28, 1230: 1.18, 1265: 1.09},
    **{1300: 1.34, 1320: 1.9, 1340: 2.9, 1360: 3.9, 1380: 6.5, 1400: 17, 1420: 27, 1450: 31.5, 1480: 26.5},
    **{1500: 20.5, 1520: 15.9, 1540: 12.4, 1570: 9.2, 1600: 7.4, 1640: 5.9, 1680: 5.45, 1710: 5.7, 1740: 6.8},
}
WATER_PER_MM = np.exp(PchipInterpolator(list(_PER_CM), np.log(list(_PER_CM.values())))(LIBRARY_NM), dtype="f") / 10
