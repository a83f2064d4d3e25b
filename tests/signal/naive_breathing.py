"""`signal.breathing` in plain NumPy, for three antennas, no holes and no radio that switches."""

import numpy as np

RATES = np.arange(6.5, 36.6, 0.5)
RADIANS = 2 * np.pi * np.arange(96) / 240
SPECTRA = [
    np.exp(-((width * RADIANS) ** 2) / 2)
    * np.where(RADIANS, 2, 1)
    * np.cos(np.outer(RATES, RADIANS))
    for width in (0.75, 8.0, 11.3)
]


def frames(recording):
    """`[frame, feature]`, from six packets of each quarter second."""
    moments = np.arange(0, recording.duration // 0.25 * 0.25 - 0.01, 0.25 / 6)
    csi = recording.csi[np.searchsorted(recording.times, recording.times[0] + moments), :, :, 0]
    width = csi.shape[1]
    powers = np.add.reduceat(np.abs(csi) ** 2, np.arange(4) * width // 4, axis=1)
    gains = powers.mean(axis=1, keepdims=True)
    powers = np.concatenate([gains / (gains + gains[..., :1]), powers[:, 1:] / gains], axis=1)
    amplitudes = np.sqrt(powers.reshape(-1, 6, 12).mean(axis=1))[:, 1:]
    products = csi[..., 1:] * csi[..., :1].conj() / np.sqrt(gains[..., 1:] * gains[..., :1])
    phasors = np.add.reduceat(products, np.arange(3) * width // 3, axis=1) * 0.75
    turns = np.round(np.angle((phasors * phasors[0].conj()).sum(axis=1)) / (np.pi / 2))
    phasors = (phasors * 1j ** -turns[:, None]).reshape(-1, 6, 6).mean(axis=1)
    return np.hstack([amplitudes, (phasors / np.sign(phasors.mean(axis=0))).imag])


def whiten(window, weights):
    return np.linalg.qr((window - np.average(window, 0, weights)) * weights[:, None])[0]


def damping(window, limit):
    power = (window**2).sum(axis=1)
    return np.minimum(1, limit * np.median(power) / power)


def rhythms(recording):
    """The rate and the strength, every 4 s from the twelfth on."""
    changes, mean = np.diff(frames(recording), axis=0), 0
    for age in range(12, len(changes) // 4 + 1, 4):
        window = changes[max(4 * age - 129, 0) : 4 * age - 1]
        white = whiten(window, np.ones(len(window)))
        white = whiten(white, np.minimum(damping(window, 4), damping(white, 1)))
        correlation = np.fft.irfft((np.abs(np.fft.rfft(white, 256, axis=0)) ** 2).mean(axis=1))[:96]
        mean += (1 if age <= 32 else 4 / min(age - 16, 80)) * (correlation - mean)
        peak, background, wider = (spectrum @ mean for spectrum in SPECTRA)
        background -= np.clip((age - 32) / 80, 0, 1) * np.clip(
            wider - background, 0, background / 2
        )
        excess = peak - background
        below, at, above = excess[:-2], excess[1:-1], excess[2:]
        prominence = np.interp(RATES, (6, 9, 22, 30), (0.7, 1, 1, 0.7)) * excess / background
        best = np.where((at > below) & (at >= above), prominence[1:-1], 0).argmax()
        vertex = (above - below)[best] / (2 * (2 * at - below - above)[best])
        scale = np.sqrt(white.shape[1] * min(age, 112) / 32)
        yield RATES[best + 1] + vertex / 2, scale * prominence[best + 1]


def breathing(recording):
    rates = [rate for rate, strength in rhythms(recording) if strength >= 3]
    return float(np.median(rates)) if rates else None
