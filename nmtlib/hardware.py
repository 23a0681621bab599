"""What this processor is and can do."""

import os
import platform
from functools import cache
from pathlib import Path


@cache
def _cpu_info() -> dict[str, str]:
    info = Path("/proc/cpuinfo")
    first_core = info.read_text().split("\n\n")[0] if info.exists() else ""
    fields = (line.partition(":") for line in first_core.splitlines())
    return {name.strip(): value.strip() for name, _, value in fields}


def cpu_has_bfloat16() -> bool:
    """Without these instructions bfloat16 is emulated, and slower than float32."""
    return bool({"avx512_bf16", "amx_bf16"} & set(_cpu_info().get("flags", "").split()))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor() -> str:
    name = _cpu_info().get("model name") or platform.processor() or platform.machine()
    count = f"{cores()} cores" if cores() > 1 else "1 core"
    return f"{name}, {count}, {'with' if cpu_has_bfloat16() else 'no'} bfloat16"
