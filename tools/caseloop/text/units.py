"""Units of measure, in lower case, each with its dimension and its size in that dimension."""

_ROWS: dict[str, dict[str, float]] = {
    "share": {"% percent pct": 1, "ppm": 1e-4},
    "time": {
        "ns": 1e-9,
        "us µs μs 微秒": 1e-6,
        "ms msec millisecond milliseconds 毫秒": 1e-3,
        "s sec secs second seconds 秒": 1,
        "min mins minute minutes 分钟 分鐘": 60,
        "h hr hrs hour hours 小时 小時": 3600,
        "day days 天": 86400,
    },
    "data": {
        "byte bytes": 1,
        "kb": 1e3,
        "mb": 1e6,
        "gb": 1e9,
        "tb": 1e12,
        "ki kib": 2**10,
        "mi mib": 2**20,
        "gi gib": 2**30,
        "ti tib": 2**40,
    },
    "data rate": {"bps": 1, "kbps": 1e3, "mbps": 1e6, "gbps": 1e9, "kb/s": 8e3, "mb/s": 8e6, "gb/s": 8e9},
    "frequency": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9, "rpm": 1 / 60},
    "voltage": {"mv": 1e-3, "v volts": 1, "kv": 1e3},
    "current": {"ma": 1e-3, "amps": 1},
    "power": {"w watts": 1, "kw": 1e3},
    "length": {"nm": 1e-9, "um µm μm": 1e-6, "mm 毫米": 1e-3, "cm": 1e-2, "m 米": 1, "km 公里": 1e3},
    "speed": {"mm/s": 1e-3, "m/s": 1, "km/h kph": 1 / 3.6, "mph": 0.44704},
    "pressure": {"pa": 1, "kpa": 1e3, "mpa": 1e6, "mbar": 100, "bar": 1e5, "psi": 6894.76},
    "mass": {"mg": 1e-3, "g": 1, "kg": 1e3},
    "volume": {"ml": 1e-3, "l litres liters": 1},
    "flow": {"l/min lpm": 1, "l/s": 60, "m3/h m³/h": 1000 / 60, "cfm": 28.3168, "gpm": 3.78541},
    "degrees": {"° °c ℃ c degree degrees 度": 1},
    "fahrenheit": {"°f ℉": 1},
    "ratio": {"db": 1},
    "level": {"dbm": 1},
}

UNITS = {
    name: (dimension, size)
    for dimension, sizes in _ROWS.items()
    for names, size in sizes.items()
    for name in names.split()
}


def convert(value: float, unit: str, to: str) -> float | None:
    """The value in another unit, or None if the two measure different things. No unit fits any."""
    unit, to = unit.lower(), to.lower()
    if unit == to or not unit or not to:
        return value
    if unit not in UNITS or to not in UNITS or UNITS[unit][0] != UNITS[to][0]:
        return None
    return round(value * UNITS[unit][1] / UNITS[to][1], 12)
