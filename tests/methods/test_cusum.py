import math

import numpy as np
import pytest

from taskbook.methods import cusum


def test_evidence_is_the_log_likelihood_ratio_since_it_last_fell_to_nothing():
    path = cusum.evidence(np.array([False, True, True, False]), 0.1)

    assert path == pytest.approx([0, math.log(2), math.log(4), math.log(4 * 8 / 9)])


def test_a_long_good_record_does_not_hide_a_late_change():
    is_wrong = np.arange(3010) >= 3000

    assert cusum.alarming_stretch(is_wrong, 0.05) == slice(3000, 3007)


def test_no_alarm_without_cases_or_at_the_accepted_rate():
    assert cusum.alarming_stretch(np.array([], bool), 0.05) is None
    assert cusum.alarming_stretch(np.arange(5000) % 20 == 0, 0.05) is None
