"""Arrays as the bytes of an .npz file."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np


def archived(arrays: Mapping[str, Any]) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    return archive.getvalue()
