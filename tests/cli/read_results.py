"""Reads an example's results with VTK and NumPy. usage: read_results.py PROGRAM EXAMPLES"""

import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLImageDataReader
except ImportError:
    print("skipped: needs `pip install numpy vtk`")
    sys.exit(77)

with tempfile.TemporaryDirectory() as out:
    problem = Path(sys.argv[2], "bracket", "problem.toml")
    subprocess.run([sys.argv[1], "run", problem, "--output", out], check=True)
    reader = vtkXMLImageDataReader()
    reader.SetFileName(f"{out}/fields.vti")
    reader.Update()
    image = reader.GetOutput()
    displacement = np.load(f"{out}/displacement.npy")
    stress = np.load(f"{out}/stress.npy")

assert image.GetDimensions() == displacement.shape[2::-1]
np.testing.assert_array_equal(
    vtk_to_numpy(image.GetPointData().GetArray("displacement")), displacement.reshape(-1, 3)
)
np.testing.assert_array_equal(
    vtk_to_numpy(image.GetCellData().GetArray("stress")),
    stress.reshape(-1, 6)[:, [0, 1, 2, 5, 3, 4]],
)
