"""Moves the nodes of an L-shaped mesh towards its corner, and writes the result for Gmsh."""

import fieldgrad as fg

result = fg.adapt(
    physics="heat",
    mesh={"shape": "l-shape", "cells": [20, 20], "size": [2, 2]},
    material={"conductivity": 1},
    fix={"on": "notch", "temperature": 0},
    load={"source": 1},
)
result.write_mesh("adapted.msh")
result.draw("adapted.png", "temperature")
before, after = result.before["estimated_error"], result.after["estimated_error"]
print(f"the estimated error fell from {before:.1%} to {after:.1%}")
