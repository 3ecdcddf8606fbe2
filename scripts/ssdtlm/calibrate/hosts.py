"""The host on which a figure was measured, whose time is not the drive's."""

import json
from functools import cache

from ssdtlm.executable import call
from ssdtlm.sweep.quantities import magnitude

HOSTS = ("io-uring", "spdk")
ON_A_THREAD = ("host.submit_time", "host.completion_time")
OFF_A_THREAD = "host.software_latency"


@cache
def host_settings(preset: str) -> dict[str, str]:
    shown = json.loads(call("config", "show", "-c", preset))["host"]
    return {key: shown[key.removeprefix("host.")] for key in (*ON_A_THREAD, OFF_A_THREAD)}


def host_of_fio(engine: str, cpu_us: float) -> dict[str, str]:
    """A preset's latency, on a thread that is no slower than the one that fio has timed."""
    if not cpu_us:
        return {}
    preset = host_settings("spdk" if "spdk" in engine else "io-uring")
    times = {key: float(magnitude(value) or 0) for key, value in preset.items()}
    share = min(1, 0.9 * cpu_us / sum(times[key] for key in ON_A_THREAD))
    faster = {key: times[key] * share for key in ON_A_THREAD}
    faster[OFF_A_THREAD] = sum(times.values()) - sum(faster.values())
    return {key: f"{round(1000 * time)}ns" for key, time in faster.items()}
