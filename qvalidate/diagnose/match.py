"""One prediction beside one call's output."""

from functools import cached_property

import numpy as np

from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.prediction import Prediction, distance
from qvalidate.numerics.arrays import Array

_SURE = 64  # bits
_GROSS = 16  # honest errors


class Match:
    def __init__(
        self, prediction: Prediction, observed: Observation, region: Array | None = None
    ) -> None:
        """Outside a `region`, the prediction is not compared."""
        self.prediction, self.observed = prediction, observed
        self.gaps = distance(observed.got, prediction.value)
        if region is not None:
            self.gaps = np.where(region, self.gaps, 0)
        self.is_exact = prediction.known is None and not np.count_nonzero(self.gaps)

    @cached_property
    def nearness(self) -> float:
        """Gross errors all count alike, or one huge error would hide the others."""
        observed, known = self.observed, self.prediction.known
        if self.is_exact:
            return 1.0
        if observed.is_subtle:
            return self._correlation()
        among = observed.wrong if known is None else observed.wrong & known
        gaps, errors = self.gaps[among], observed.errors[among]
        left = np.where(gaps == 0, 0, np.where(np.isinf(errors), 1, np.fmin(gaps / errors, 1)))
        weights = np.fmin(errors / observed.width[among], _GROSS)
        return 1 - float(left @ weights / weights.sum()) if left.size else 0.0

    def _correlation(self) -> float:
        """Where errors hide in the rounding noise, the share of their energy that it removes."""
        observed = self.observed
        free = observed.around_wrong & observed.is_free & np.isfinite(observed.right.raw)
        error, change = (
            ((values - observed.right.raw) / observed.width)[free]
            for values in (observed.got, self.prediction.raw)
        )
        if not 0.8 < error @ change / (change @ change) < 1.25:
            return 0.0
        left = (error - change) @ (error - change) / (error @ error)
        is_real = -len(error) / 2 * np.log2(left) > _SURE
        return max(0.5, 1 - left) if is_real and left < 0.8 else 0.0

    @cached_property
    def fits(self) -> Array:
        observed, prediction = self.observed, self.prediction
        # A step is nothing beside errors that large, which spares working out the bound.
        if self.is_exact or (
            observed.tensor.type.quantized
            and prediction.known is None
            and observed.count >= _GROSS
            and self.gaps.max() <= 1 <= observed.errors.sum() / self.gaps.sum() / 16
        ):
            return np.ones(observed.shape, bool)
        fits = prediction.admits(observed.got) | (self.gaps <= observed.slack)
        return fits if prediction.known is None else fits & prediction.known

    @cached_property
    def against(self) -> Array:
        """The right elements that it gets wrong."""
        observed, known = self.observed, self.prediction.known
        if observed.is_subtle and not observed.around_wrong.all():
            return observed.valid & ~observed.around_wrong & (self.gaps > 0)
        if observed.is_float and not observed.count:
            # Errors that it predicts within the bound count too, if many of them fail to appear.
            absent = observed.valid & (self.gaps > 2 * observed.errors) & (observed.errors == 0)
            present = int(np.count_nonzero(observed.valid & (observed.errors > 0)))
            if np.count_nonzero(absent) > max(4 * present, _GROSS, absent.size // 4):
                return absent | (observed.valid & ~self.fits)
        return observed.valid & ~observed.wrong & ~self.fits & (True if known is None else known)
