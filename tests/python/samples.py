"""Small problems, and each differentiable operation on them."""

import fieldgrad as fg
import numpy as np

TIGHT = {"tolerance": 1e-12}


def plate(cells=(4, 3), **keys):
    return {
        "physics": "elasticity",
        "plane": "stress" if len(cells) == 2 else None,
        "grid": {"cells": cells, "spacing": 0.5},
        "material": {"E": 2, "nu": 0.3},
        "fix": {"on": "xmin", "ux": 0, "uy": 0, "uz": 0 if len(cells) == 3 else None},
        "load": {"on": "xmax", "traction": [0.1, -0.02, 0.01][: len(cells)]},
        "solver": TIGHT,
        **keys,
    }


def conductor(cells=(4, 3), **keys):
    fix = [{"on": "xmin", "temperature": 0}, {"on": "xmax", "temperature": 1}]
    return (
        plate(cells, physics="heat", plane=None, material={"conductivity": 2}, fix=fix, load=None)
        | keys
    )


def meshed(problem):
    return problem | {"grid": None, "mesh": {"shape": "box", "cells": [3, 2], "size": [3, 2]}}


def survey(**wave):
    return {
        "grid": {"points": [7, 6], "spacing": 1},
        "material": {"velocity": 1},
        "wave": {
            "step": 0.4,
            "samples": 24,
            "wavelet": {"ricker": 0.11, "delay": 8},
            "fastest": 1.5,
            "layer": 4,
            "order": 8,
            **wave,
        },
        "shot": {"sources": [[1.3, 2], [4, 1]], "receivers": [[5, 4.5], [2, 3]], "separate": True},
    }


def near_one(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0.9, 1.3, shape)


def operations():
    """By name: a function of a framework's module and of arrays, and those arrays."""
    solid, heat = fg.VoxelNetwork(plate()), fg.VoxelNetwork(conductor((3, 2, 2)))
    rubber = fg.VoxelNetwork(plate((3, 2), physics="neo-hookean", plane="strain"))
    mesh, cell = fg.MeshNetwork(meshed(plate())), fg.UnitCell(plate(fix=None, load=None))
    waves = fg.WaveNetwork(survey(precision="double"))
    moved, modulus = mesh.nodes + 0.2 * near_one(12, 2), "material[0].E"
    return {
        "solve": (
            lambda f, e, t, n: f.solve(
                solid, {modulus: e, "load[0].traction[1]": t, "nodal_loads": n}
            ),
            [near_one(3, 4), near_one(), near_one(4, 5, 2)],
        ),
        "heat": (
            lambda f, k, t: f.evaluate(
                heat,
                ["temperature", "heat_flux", "heat_flows"],
                {"material[0].conductivity": k, "fix[1].temperature": t},
            ),
            [near_one(2, 2, 3), near_one(3, 3, 4)],
        ),
        "stress": (
            lambda f, e: f.evaluate(
                solid, ["stress", "reactions"], {modulus: e, "material[0].nu": 0.2}
            ),
            [near_one(3, 4)],
        ),
        "rubber": (lambda f, e: f.solve(rubber, {modulus: e}), [3 * near_one(2, 3)]),
        "product": (
            lambda f, u, e: f.stiffness_product(solid, u, {modulus: e}),
            [near_one(4, 5, 2), near_one(3, 4)],
        ),
        "homogenize": (lambda f, e: f.homogenize(cell, {modulus: e}), [near_one(3, 4)]),
        "mesh solve": (lambda f, x: f.solve(mesh, {"positions": x}), [moved]),
        "strain energy": (
            lambda f, u, x, e: f.strain_energy(mesh, u, {"positions": x, modulus: e}),
            [near_one(12, 2, seed=1), moved, near_one(12)],
        ),
        "potential energy": (
            lambda f, u, x: f.potential_energy(mesh, u, {"positions": x}),
            [near_one(12, 2, seed=1), moved],
        ),
        "propagate": (lambda f, v, w: f.propagate(waves, v, w), [near_one(6, 7), near_one(2, 24)]),
        "wave field": (
            lambda f, v: f.evaluate(
                waves,
                ["field"],
                {"velocity": v, "state": f.evaluate(waves, ["state"], {"velocity": v})[0]},
            ),
            [near_one(6, 7)],
        ),
    }


OPERATIONS = operations()


def listed(results):
    return list(results) if isinstance(results, tuple) else [results]
