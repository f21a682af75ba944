"""Audio files as phones, browsers and editors save them."""

import io

import av
import numpy as np
import pytest
import soundfile

from ittsdemo.runtime.audio import Audio, Unreadable, decoded

RATE = 48_000
TONE = (0.3 * np.sin(2 * np.pi * 220 * np.arange(RATE) / RATE)).astype(np.float32)


def recorded(container, codec, channels=(TONE,), **options):
    with av.open(file := io.BytesIO(), "w", container, container_options=options) as output:
        layout = "mono" if len(channels) == 1 else "stereo"
        stream = output.add_stream(codec, RATE, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.stack(channels), "fltp", layout)
        frame.rate = RATE
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def wav(*channels):
    soundfile.write(file := io.BytesIO(), np.stack(channels, 1), RATE, "FLOAT", format="WAV")
    return file.getvalue()


def pitch_and_level(audio):
    return np.abs(np.fft.rfft(audio.samples)).argmax() / audio.seconds, audio.samples.std()


FILES = {
    "m4a": lambda *channels: recorded("ipod", "aac", channels),
    "fragmented mp4": lambda *channels: recorded("mp4", "aac", channels, movflags="empty_moov+frag_keyframe"),
    "lossless m4a": lambda *channels: recorded("ipod", "alac", channels),
    "aac": lambda *channels: recorded("adts", "aac", channels),
    "tagged aac": lambda *channels: recorded("adts", "aac", channels, write_id3v2="1"),
    "live webm": lambda *channels: recorded("webm", "libopus", channels, live="1"),
    "opus": lambda *channels: recorded("ogg", "libopus", channels),
    "wav": wav,
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("channels", [(TONE,), (TONE, TONE), (TONE, -TONE)], ids=["mono", "stereo", "out of phase"])
def test_every_format_gives_the_same_sound(kind, channels, capfd):
    audio = decoded(data := FILES[kind](*channels))
    assert (audio.seconds, *pitch_and_level(audio)) == pytest.approx((1, 220, TONE.std()), rel=0.07)
    assert decoded(data, 0.25).seconds == 0.25
    assert not capfd.readouterr().err


def test_ordinary_stereo_is_the_mean_of_its_channels():
    other = np.random.default_rng(0).normal(0, 0.2, RATE).astype(np.float32) - TONE / 10
    for right in (other, TONE / 2, 0 * TONE):
        np.testing.assert_array_equal(decoded(wav(TONE, right)).samples, (TONE + right) / 2)


def test_arrays_that_are_out_of_phase_keep_their_sound():
    pcm = (np.stack([TONE, -0.8 * TONE]) * 32768).astype(np.int16)
    for samples in (pcm, pcm.T):
        np.testing.assert_allclose(Audio.of(samples, RATE).samples, 0.9 * TONE, atol=1e-4)


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_read_or_refused_plainly(kind):
    random, whole, refused = np.random.default_rng(0), FILES[kind](TONE[: RATE // 5]), 0
    for length in np.geomspace(1, len(whole), 30).astype(int):
        data = np.frombuffer(whole[:length], np.uint8).copy()
        data[random.integers(length, size=3)] = random.integers(256, size=3)
        try:
            assert decoded(data.tobytes(), 1).seconds <= 1
        except Unreadable:
            refused += 1
    assert refused


def test_a_playlist_cannot_lead_to_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.aac").write_bytes(FILES["aac"](TONE))
    with pytest.raises(Unreadable, match="is damaged, or is not"):
        decoded(b"ffconcat version 1.0\nfile other.aac\n")
