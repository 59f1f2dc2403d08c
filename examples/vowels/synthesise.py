"""Writes vowels of random voices as WAV files. usage: synthesise.py [FOLDER]"""

import itertools
import math
import random
import struct
import sys
import wave
from pathlib import Path

RATE = 8000
# A man's first three formants in "had", "hayed" and "heed", roughly, in Hz.
FORMANTS = {"ae": (660, 1720, 2410), "ei": (480, 2050, 2650), "iy": (300, 2300, 3000)}
BANDWIDTHS = (80, 110, 160)


def resonate(signal: list[float], frequency: float, bandwidth: float) -> list[float]:
    radius = math.exp(-math.pi * bandwidth / RATE)
    pull = 2 * radius * math.cos(2 * math.pi * frequency / RATE)
    out = [0.0, 0.0]
    for value in signal:
        out.append(value + pull * out[-1] - radius**2 * out[-2])
    return out[2:]


def vowel(formants: tuple[int, ...], chance: random.Random) -> list[float]:
    """Glottal pulses through a vocal tract, with white noise 25 dB below them."""
    count = round(RATE * chance.uniform(0.2, 0.4))
    pitch, glide = chance.uniform(90, 240), chance.uniform(-0.2, 0.2)
    cycles = [pitch * n / RATE * (1 + glide * n / count / 2) for n in range(count + 1)]
    signal = [float(int(cycles[n + 1]) - int(cycles[n])) for n in range(count)]
    # The glottis and the lips together make speech fall by 6 dB an octave.
    signal = list(itertools.accumulate(signal, lambda last, value: 0.95 * last + value))
    tract = chance.uniform(0.95, 1.15)
    for formant, bandwidth in zip(formants, BANDWIDTHS, strict=True):
        signal = resonate(signal, formant * tract * chance.gauss(1, 0.03), bandwidth)
    mean = sum(signal) / count
    signal = [(value - mean) * math.sin(math.pi * n / count) for n, value in enumerate(signal)]
    noise = math.sqrt(sum(value**2 for value in signal) / count) * 10 ** (-25 / 20)
    signal = [value + chance.gauss(0, noise) for value in signal]
    gain = chance.uniform(0.1, 0.9) / max(map(abs, signal))
    return [gain * value for value in signal]


def write(path: Path, signal: list[float]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(struct.pack(f"<{len(signal)}h", *(round(32767 * x) for x in signal)))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "sounds"
    chance = random.Random(0)
    for part in ("train", "test"):
        for label, formants in FORMANTS.items():
            for n in range(50):
                write(folder / part / label / f"{n:02}.wav", vowel(formants, chance))
