"""What a run records of its machine, since a kernel's path depends on it."""

import platform
import re
from pathlib import Path
from typing import Any

import numpy as np

from qvalidate import __version__


def machine() -> dict[str, str]:
    cpuinfo = Path("/proc/cpuinfo")
    description = cpuinfo.read_text() if cpuinfo.exists() else ""
    model = re.search(r"^model name\s*: (.*)", description, re.MULTILINE)
    features = re.search(r"^(?:flags|Features)\s*: (.*)", description, re.MULTILINE)
    return {
        "qvalidate": __version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "cpu": model[1] if model else platform.machine(),
        "cpu_features": features[1] if features else "",
    }


def environment() -> dict[str, Any]:
    """The targets add their details when they start."""
    return {**machine(), "targets": {}}
