import _thread
import copy
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fieldgrad as fg
import fieldgrad.numpy as fgn
import numpy as np
import pytest
from samples import conductor, meshed, near_one, plate, survey

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_solve_gives_a_bars_closed_form_and_writes_it(tmp_path):
    bar = plate(
        fix=[{"on": "xmin", "ux": 0}, {"on": np.arange(20).reshape(4, 5) < 5, "uy": 0}],
        load={"on": "xmax", "traction": np.array([0.1, 0])},
    )
    result = fg.solve(bar)
    np.testing.assert_allclose(result.displacement[-1, -1], [0.1, -0.3 * 0.05 * 1.5], atol=1e-12)
    np.testing.assert_allclose(result.stress[..., 0], 0.1)
    np.testing.assert_allclose(result.reactions, [[-0.15, 0], [0, 0]], atol=1e-12)
    result.draw(tmp_path / "a.png", "von_mises")
    result.write(tmp_path / "a.vti")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert b"von_mises" in (tmp_path / "a.vti").read_bytes()
    with pytest.raises(AttributeError, match=r"no temperature; it has .*displacement"):
        _ = result.temperature


def test_homogenize_gives_a_laminates_means_and_local_fields():
    result = fg.homogenize(
        physics="heat",
        grid={"image": np.tile([False, True], (2, 3, 2)), "spacing": np.array([1, 2, 3])},
        material=[{"label": np.int64(n), "conductivity": k} for n, k in enumerate([1, 3])],
        output={"fields": "all"},
    )
    np.testing.assert_allclose(result.effective, np.diag([1.5, 2, 2]), atol=1e-6)
    np.testing.assert_allclose(result.fields["x"].heat_flux[..., 0], -1.5, rtol=1e-3)


def test_an_array_serves_as_a_matrix():
    stiffness = np.array([[4, 1, 0], [1, 3, 0], [0, 0, 2]])
    cell = plate(material={"stiffness": stiffness}, fix=None, load=None)
    np.testing.assert_allclose(fg.homogenize(cell).effective, stiffness, atol=1e-10)
    some = fg.UnitCell(cell, cases=["xy", "xx"])
    assert some.shape_of("effective") == (2, 2)
    np.testing.assert_allclose(fgn.homogenize(some), [[4, 0], [0, 2]], atol=1e-10)


def test_keywords_replace_the_keys_of_a_file():
    file = EXAMPLES / "corner" / "problem.toml"
    result = fg.adapt(file, optimizer={"iterations": 300})
    assert result.after["potential_energy"] < result.before["potential_energy"]
    with pytest.raises(fg.InputError, match=r"^optimizer: unknown key \"iteration\""):
        fg.adapt(file, optimizer={"iteration": 3})


def test_a_mesh_from_arrays_is_the_same_mesh(tmp_path):
    problem = meshed(plate())
    first = fg.solve(problem)
    first.write_mesh(tmp_path / "a.msh")
    for mesh in ({"nodes": first.nodes, "elements": first.elements}, tmp_path / "a.msh"):
        np.testing.assert_allclose(fg.solve(problem, mesh=mesh).stress, first.stress, atol=1e-12)
    with pytest.raises(fg.InputError, match="corner 12, but the nodes count from 0 to 11"):
        fg.solve(problem, mesh={"nodes": first.nodes, "elements": first.elements + 1})


def test_identify_takes_a_field_or_points():
    seen = fg.solve(plate()).displacement
    y, x = np.mgrid[:4, :5] * 0.5
    points = np.column_stack([x.ravel(), y.ravel(), seen.reshape(-1, 2)])
    unknown = plate(material={"E": {"unknown": "constant", "start": 9}, "nu": 0.3})
    for measured in ({"displacement": seen}, {"points": points}):
        steps = {}
        found = fg.identify(unknown, measured=measured, progress=steps.setdefault)
        assert found.materials[0]["E"] == pytest.approx(2)
        assert steps and abs(found.residuals[0]).max() < 1e-6
        np.testing.assert_allclose(found.fields[0].displacement, seen, atol=1e-6)
    field = {"E": {"unknown": "field", "start": 9}, "nu": 0.3}
    by_cell = fg.gradient(unknown, material=field, measured=measured).gradient_E
    assert by_cell.sum() == pytest.approx(
        fg.gradient(unknown, measured=measured).unknowns[0]["gradient"]
    )


def test_waves_take_arrays_for_positions_wavelets_and_traces():
    listed, velocity = survey(), near_one(6, 7)
    time = 0.4 * np.arange(80)
    pulse = np.exp(-(((time - 16) / 5) ** 2))
    arrays = survey(wavelet=pulse, samples=80) | {
        "shot": {key: np.array(value) for key, value in listed["shot"].items()}
    }
    traces = fg.simulate(arrays, material={"velocity": velocity}).traces
    same = fgn.propagate(fg.WaveNetwork(arrays, shot=listed["shot"]), velocity, pulse)
    np.testing.assert_allclose(same, traces, atol=1e-6)
    found = fg.identify(
        arrays,
        physics="acoustic",
        material={"velocity": {"unknown": "constant", "start": 1, "bounds": [0.8, 1.5]}},
        measured={"traces": fg.simulate(arrays, material={"velocity": 1.1}).traces},
    )
    np.testing.assert_allclose(found.velocity, 1.1, rtol=1e-4)


def test_a_run_in_pieces_is_the_whole_run():
    whole, piece = (
        fg.WaveNetwork(survey(samples=n, substeps=3, precision="double")) for n in (90, 30)
    )
    for each, error in ((1, 1e-3), (piece.substeps, 1e-12)):
        pulse = np.exp(-(((np.arange(90 * each) / each - 33) / 9) ** 2))
        state, parts = None, []
        for part in np.split(pulse, 3):
            traces, state = fgn.evaluate(
                piece, ["traces", "state"], {"wavelets": part, "state": state}
            )
            parts.append(traces)
        expected = fgn.propagate(whole, wavelets=pulse)
        assert np.linalg.norm(np.concatenate(parts, -1) - expected) < error * np.linalg.norm(
            expected
        )


def test_results_and_networks_can_be_pickled():
    problem = meshed(plate())
    first = fg.solve(problem)
    network = fg.MeshNetwork(problem, mesh={"nodes": first.nodes, "elements": first.elements})
    result, network = copy.deepcopy(pickle.loads(pickle.dumps((first, network))))
    for name in ("stress", "reactions", "elements"):
        np.testing.assert_array_equal(getattr(result, name), getattr(first, name))
    np.testing.assert_allclose(fgn.solve(network), first.displacement, atol=1e-12)


def test_notes_are_warnings():
    with pytest.warns(fg.Note, match="points per wavelength"):
        fg.simulate(survey(wavelet={"ricker": 0.2}))


@pytest.mark.parametrize(
    ("keys", "error", "message"),
    [
        ({"material": {"E": -1, "nu": 0.3}}, fg.InputError, r"material\[0\].E"),
        ({"material": {"E": np.ones((4, 3)), "nu": 0.3}}, fg.InputError, r"\(4, 3\).*\(3, 4\)"),
        ({"material": {"E": object(), "nu": 0.3}}, fg.UsageError, "holds object"),
        ({"grid": {"image": "none.tif", "spacing": 1}}, fg.InputError, "none.tif"),
        ({"grid": {"cells": [40_000] * 2, "spacing": 1}}, fg.ResourceError, "bytes"),
        (
            {"grid": {"cells": [90, 90], "spacing": 1}, "solver": {"iterations": 1}},
            fg.ConvergenceError,
            "tolerance",
        ),
        ({"device": "cuda:99"}, fg.ResourceError, "GPU|driver|toolkit"),
        ({"device": "gpu"}, fg.UsageError, "cuda"),
    ],
)
def test_errors_have_fitting_types_and_leave_all_working(keys, error, message):
    with pytest.raises(error, match=message):
        fg.solve(plate(), **keys)
    assert fg.solve(conductor()).heat_flows[1] == pytest.approx(1.5)


def test_another_thread_runs_and_can_interrupt():
    endless = survey(samples=2_000_000) | {"grid": {"points": [900, 900], "spacing": 1}}
    endless["shot"] = {"sources": [1, 1], "receivers": [2, 2]}
    # A process that starts in the background ignores this signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, _thread.interrupt_main).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        fg.simulate(endless)
    assert time.monotonic() - start < 60  # It would take minutes.


def test_threads_may_share_a_device_and_a_network():
    device, network = fg.Device("cpu", threads=1), fg.VoxelNetwork(plate((20, 20)))

    def work(modulus):
        task = fg.solve(plate((20, 20), material={"E": modulus, "nu": 0.3}), device=device)
        return modulus * np.stack(
            [task.displacement, fgn.solve(network, {"material[0].E": modulus})]
        )

    with ThreadPoolExecutor(4) as pool:
        results = np.stack(list(pool.map(work, range(1, 17))))
    np.testing.assert_allclose(results - results[0, 0], 0, atol=1e-9)
