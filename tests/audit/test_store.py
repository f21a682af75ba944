from contextlib import closing

import pandas as pd

from ittsdemo.audit.store import Store


def test_clips_read_between_additions_are_those_read_afresh(tmp_path):
    with closing(Store(tmp_path)) as store:
        store.begin({}, {"a": {"description": "A cook", "text": "Hi.", "stratum": "s", "descriptor": "", "bypass": 0}})
        assert store.clips().empty
        failed = {"p_female": None, "label": "failed", "fault": "No sound."}
        heard = {"p_female": 0.9, "label": "female", "audit_round": 2}
        for position, fields in ((0, failed), (1, heard), (2, failed), (0, heard), (3, heard)):
            store.add(position, "a", {"setting": "original", "seed": position, **fields})
            with closing(Store(tmp_path)) as afresh:
                pd.testing.assert_frame_equal(store.clips(), afresh.clips(), check_like=True)
        assert list(store.clips().label) == ["female", "female", "failed", "female"]
        assert list(store.clips(2).seed) == [0, 1]
