"""What is read from a book's votes."""

import numpy as np
import pytest

from taskbook.services.insights.progress.history import Votes


@pytest.mark.parametrize(("timed", "usual"), [(4, None), (10, 2)])
def test_a_few_timed_votes_do_not_set_the_time_of_a_vote(timed, usual):
    seconds = np.where(np.arange(400) < timed, 2, np.nan)
    zeros = np.zeros(400)

    assert Votes(zeros, zeros, zeros, zeros > 0, seconds).usual_seconds == usual
