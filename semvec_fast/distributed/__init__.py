"""Fitting and applying models on a Dask cluster. Text stays on the workers."""

from semvec_fast._core.checks import import_optional

import_optional("distributed", "semvec_fast.distributed", "dask[distributed]")

from semvec_fast.distributed._cluster import LostWorkError  # noqa: E402
from semvec_fast.distributed._fit import fit, word_counts  # noqa: E402
from semvec_fast.distributed._transform import transform  # noqa: E402

__all__ = ["LostWorkError", "fit", "transform", "word_counts"]
