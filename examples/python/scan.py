"""The stiffness of a porous scan. usage: scan.py [IMAGE THRESHOLD]"""

import sys

import fieldgrad as fg
import numpy as np

if len(sys.argv) > 1:
    image, threshold = fg.read_image(sys.argv[1]), float(sys.argv[2])
else:  # A gyroid.
    z, y, x = np.mgrid[:48, :48, :48] * 2 * np.pi / 48
    image, threshold = np.sin(x) * np.cos(y) + np.sin(y) * np.cos(z) + np.sin(z) * np.cos(x), 0.1

result = fg.homogenize(
    physics="elasticity",
    grid={"image": image, "spacing": 1, "thresholds": [threshold]},
    material=[{"label": 0, "void": True}, {"label": 1, "E": 110e3, "nu": 0.34}],
)
print(f"porosity {result.porosity:.3f}, E along x {result.constants['E_x']:.0f} MPa")
print(result.effective.round())
