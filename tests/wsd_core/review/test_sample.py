import pytest

from wsd_core.review.sample import _estimate_error_rate


@pytest.mark.parametrize(
    ("error_count", "row_count", "expected_interval"),
    [(0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718)), (15, 148, (0.0624, 0.1605)), (20, 20, (0.8389, 1))],
)
def test_error_rate_has_a_95_percent_wilson_interval(error_count, row_count, expected_interval):
    error_rate = _estimate_error_rate([False] * error_count + [True] * (row_count - error_count))
    assert error_rate.rate == error_count / row_count
    assert (error_rate.low, error_rate.high) == pytest.approx(expected_interval, abs=5e-5)
