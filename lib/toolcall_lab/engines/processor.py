"""Says what this machine computes with. Another processor may round differently, and so give another reply."""

import os
import platform
import re
import shutil
import sys
from functools import cache
from pathlib import Path

_CPU_INFO = Path("/proc/cpuinfo")


@cache
def cpu_name() -> str:
    """Returns a name such as "AMD EPYC 7B13", or the architecture where the system gives none."""
    return _cpu_field("model name") or platform.processor() or platform.machine()


def cpu_features() -> str:
    """Returns the instruction sets that the CPU has, where the system lists them."""
    return _cpu_field("flags") or _cpu_field("Features")


def may_have_gpu() -> bool:
    """Says whether the machine shows signs of a GPU from NVIDIA, AMD or Apple."""
    has_nvidia = bool(shutil.which("nvidia-smi"))
    has_amd = os.path.exists("/dev/kfd")
    has_apple = sys.platform == "darwin" and platform.machine() == "arm64"
    return has_nvidia or has_amd or has_apple


def _cpu_field(name: str) -> str:
    if not _CPU_INFO.exists():
        return ""
    found = re.search(rf"^{name}\s*: (.*)$", _CPU_INFO.read_text(), re.MULTILINE)
    return found[1] if found else ""


def memory_bytes() -> int:
    """Returns the size of this machine's memory."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
