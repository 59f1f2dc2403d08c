import wave

import fieldgrad as fg
import numpy as np
import pytest

SMALL = {"design": {"size": 0.7}, "optimizer": {"iterations": 30}, "device": "cpu"}


def tones(count, seed):
    chance = np.random.default_rng(seed)
    phase = 2 * np.pi * np.arange(800) / 8000
    return [
        {
            "samples": np.hanning(800) * np.sin(pitch * chance.uniform(0.9, 1.1) * phase),
            "rate": 8000,
            "label": label,
        }
        for label, pitch in [("01", 700), ("hé", 1700)]
        for _ in range(count)
    ]


def write(file, sound):
    with wave.open(str(file), "wb") as out:
        out.setparams((1, 2, sound["rate"], 0, "NONE", ""))
        out.writeframes((32767 * sound["samples"]).round().astype("<i2").tobytes())


@pytest.fixture(scope="module")
def trained():
    return fg.train(recordings={"train": tones(12, 0), "test": tones(5, 1)}, **SMALL)


def test_arrays_are_classified(trained, tmp_path):
    assert trained.classes == ["01", "hé"]
    assert trained.test["confusion"] == [[5, 0], [0, 5]]
    assert trained.classifier.predict(tones(1, 2)).labels == ["01", "hé"]
    assert set(np.unique(trained.classifier.velocity)) == {171.5, 343}
    trained.classifier.draw(tmp_path / "design.png")
    trained.draw_confusion(tmp_path / "confusion.png")
    assert [file.read_bytes()[1:4] for file in tmp_path.iterdir()] == [b"PNG"] * 2


def test_a_saved_design_predicts_files_and_channels_alike(trained, tmp_path):
    sound = tones(1, 2)[1]
    write(tmp_path / "a.wav", sound)
    trained.classifier.save(tmp_path / "design.safetensors")
    loaded = fg.Classifier.load(tmp_path / "design.safetensors", device="cpu")
    stereo = {"samples": np.stack([sound["samples"], 0 * sound["samples"]]).T, "rate": 8000}
    found = loaded.predict([tmp_path, fg.read_wav(tmp_path / "a.wav"), stereo])
    assert found.names == [str(tmp_path / "a.wav"), "sounds[1]", "sounds[2]"]
    expected = trained.classifier.predict(sound).probabilities
    np.testing.assert_allclose(found.probabilities, expected.repeat(3, 0), atol=1e-4)


def test_a_folder_trains_and_reports_progress(tmp_path):
    for n, sound in enumerate(tones(6, 0)):
        write(tmp_path / f"{sound['label']}_{n}.wav", sound)
    seen = []
    result = fg.train(recordings={"train": tmp_path}, progress=lambda _, x: seen.append(x), **SMALL)
    assert (result.train["accuracy"], result.test) == (1, None)
    assert seen == list(result.history)


def test_wrong_sounds_are_named(trained):
    with pytest.raises(fg.InputError, match=r"sounds\[0\] is silent"):
        trained.classifier.predict({"samples": np.ones(9), "rate": 8000})
    with pytest.raises(fg.InputError, match=r"has the shape \(2, 800\)"):
        trained.classifier.predict({"samples": np.ones((2, 800)), "rate": 8000})
    with pytest.raises(fg.UsageError, match="must be a path"):
        trained.classifier.predict(np.ones(9))
    with pytest.raises(fg.InputError, match=r"recordings.train\[2\] has the rate 0"):
        fg.train(recordings={"train": [*tones(1, 0), {**tones(1, 0)[0], "rate": 0}]})
