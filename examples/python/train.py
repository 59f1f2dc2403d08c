"""Trains a PyTorch network through the solver: it learns a plate's modulus from its strains."""

import fieldgrad as fg
import fieldgrad.torch as fgt
import torch

plate = fg.VoxelNetwork(
    physics="elasticity",
    plane="stress",
    grid={"cells": [32, 32], "spacing": 1 / 32},
    material={"E": 1, "nu": 0.3},
    fix={"on": "ymin", "ux": 0, "uy": 0},
    load={"on": "ymax", "traction": [0, 0.01]},
    warm_start=True,
)
centres = (torch.arange(32) + 0.5) / 16 - 1
y, x = torch.meshgrid(centres, centres, indexing="ij")
truth = 1 + 2 * torch.exp(-((x - 0.2) ** 2 + y**2) / 0.4**2)
(measured,) = fgt.evaluate(plate, ["strain"], {"material[0].E": truth})

torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Linear(2, 32),
    torch.nn.Tanh(),
    torch.nn.Linear(32, 32),
    torch.nn.Tanh(),
    torch.nn.Linear(32, 1),
)
optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
for _ in range(600):
    modulus = model(torch.stack([x, y], -1)).squeeze(-1).exp()
    (strain,) = fgt.evaluate(plate, ["strain"], {"material[0].E": modulus})
    loss = ((strain - measured) / 0.01).square().sum()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()

error = (modulus.detach() - truth).norm() / truth.norm()
print(f"the modulus is off by {error:.1%}")
