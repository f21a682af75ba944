"""What `whisper-probe` hears of each voiced frame: Whisper tiny's encoder states, and the pitch."""

from typing import NamedTuple

import numpy as np

from ittsdemo.scoring.signals import Array, Signals, beside, library_of
from ittsdemo.scoring.voicing import HOP, Voicing, track_voicings
from ittsdemo.scoring.whisper_encoder import LAYERS, WhisperEncoder

DEPTHS = (0, LAYERS)  # Encoder layers passed. Probes at these two depths seldom err on the same voice.
_PIECE_FRAMES = 60  # States depend on their context, so a long clip is heard in pieces as short as those of the fit.
_MOST_PIECES = 3  # The most voiced ones. More would add time, and seldom change a label.
_PITCH_BANDS = np.linspace(6, 9, 13, dtype=np.float32)  # In octaves: 64 to 512 Hz.


class Frames(NamedTuple):
    features: Array  # [depths, clips, frames, features]
    heard: Array  # [clips, frames]. The others are unvoiced, or padding.


def whisper_frames(encoder: WhisperEncoder, speech: Signals) -> Frames:
    """Of 16 kHz speech."""
    xp, centred = library_of(speech.samples), speech.centred().samples
    speech = Signals(centred * (0.08 * speech.mean(centred * centred) ** -0.5), speech.lengths)
    voicings = track_voicings(speech)
    voiced = [_heard(voicing)[: length // HOP] for voicing, length in zip(voicings, speech.lengths, strict=True)]
    pieces = [_most_voiced(frames) for frames in voiced]

    # Every clip gets as many pieces. Those that it lacks are one frame long, and are not heard.
    shape = len(pieces), max(map(len, pieces)), max(len(piece) for each in pieces for piece in each)
    starts, lengths = np.zeros(shape[:2], int), np.ones(shape[:2], int)
    heard, hertz = np.zeros(shape, bool), np.ones(shape, np.float32)
    for clip, each in enumerate(pieces):
        for at, piece in enumerate(each):
            starts[clip, at], lengths[clip, at], place = piece[0], len(piece), (clip, at, slice(len(piece)))
            heard[place], hertz[place] = voiced[clip][piece], voicings[clip].hertz[piece]

    states = encoder(speech.parts(np.arange(shape[0]).repeat(shape[1]), HOP * starts.ravel(), HOP * lengths.ravel()))
    octaves = beside(centred, np.log2(hertz).reshape(-1, shape[2], 1)) - beside(centred, _PITCH_BANDS)
    pitch = xp.exp(-((octaves / 0.25) ** 2) / 2)
    features = xp.stack([xp.concat([states[depth], pitch], axis=2) for depth in DEPTHS])
    return Frames(
        features.reshape(len(DEPTHS), shape[0], -1, features.shape[-1]), beside(centred, heard.reshape(shape[0], -1))
    )


def _heard(voicing: Voicing) -> np.ndarray:
    """A clipped word can be too brief to give a voiced frame, and is then heard wherever it is loud."""
    return voicing.voiced if voicing.voiced[:-1].any() else voicing.active


def _most_voiced(heard: np.ndarray) -> list[np.ndarray]:
    """The frames of each piece."""
    pieces = np.array_split(np.arange(len(heard)), -(-len(heard) // _PIECE_FRAMES))
    return sorted(pieces, key=lambda frames: -heard[frames].sum())[:_MOST_PIECES]
