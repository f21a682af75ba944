import io
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ittsdemo.runtime.audio import Audio, read_audio
from ittsdemo.runtime.errors import InputError

seeded = settings(max_examples=150, derandomize=True, deadline=None)
SAMPLES = (np.random.default_rng(0).integers(-9000, 9000, 4000) / 32768).astype(np.float32)
WAV = Audio(SAMPLES, 16_000).encoded()
TAGS = b"LIST" + struct.pack("<I", 14) + b"INFOISFT\x02\0\0\0x\0"


def read(data):
    return read_audio(io.BytesIO(data)).samples


@seeded
@given(st.sampled_from([0, 0xFFFFFFFF, 0x7FFFFFFF, 2_000_000_000]) | st.integers(0, 4000).map(lambda n: 2 * n))
def test_every_sample_is_read_whatever_size_the_header_gives(size):
    header = WAV[:4] + struct.pack("<I", min(size + 36, 0xFFFFFFFF)) + WAV[8:40] + struct.pack("<I", size)
    np.testing.assert_array_equal(read(header + WAV[44:]), SAMPLES)


@seeded
@given(st.lists(st.integers(0, 4000), max_size=5), st.sampled_from([b"", TAGS]))
def test_chunks_with_their_own_headers_are_joined_and_tags_are_not_sound(cuts, tags):
    chunks = np.split(SAMPLES, sorted(cuts))
    np.testing.assert_array_equal(read(b"".join(Audio(chunk, 16_000).encoded() + tags for chunk in chunks)), SAMPLES)


@seeded
@given(st.integers(0, 60), st.binary(max_size=8), st.integers(0, len(WAV)))
def test_a_damaged_file_is_read_or_refused(at, junk, length):
    try:
        samples = read((WAV[:at] + junk + WAV[at + len(junk) :])[:length])
    except InputError as error:
        assert str(error).startswith(("The clip is damaged", "The clip is empty"))
    else:
        assert samples.ndim == 1


@pytest.mark.parametrize("container", ["WAV", "FLAC"])
def test_only_the_seconds_asked_for_are_read(container):
    assert read_audio(io.BytesIO(Audio(SAMPLES, 16_000).encoded(container)), 0.1).seconds == 0.1
