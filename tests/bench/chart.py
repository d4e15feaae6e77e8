#!/usr/bin/env python3
"""Draws docs/performance.svg from the JSON of run.sh: chart.py BUILD_DIR/bench.json > docs/performance.svg"""

import json
import math
import sys
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

Case = dict[str, Any]

WIDTH, LEFT, RIGHT, BAR, GAP = 820, 150, 740, 11, 9
COLOURS = ["#0b6e4f", "#d9822b", "#8a8f98"]
SHAPES = [f"{count} x {size}" for count in (16, 256, 4096) for size in ("256 B", "4 KiB", "64 KiB")]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style and " " + style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>'


def median_ns(case: Case, name: str) -> float:
    for contender in case["contenders"]:
        if contender["name"] == name:
            return float(contender["median_ns"])
    raise KeyError(f"{name} in {case['case']}")


def panel(
    parts: list[str],
    top: int,
    title: str,
    series: list[str],
    rows: dict[str, list[float]],
    ticks: list[int],
    scale: Callable[[float], float],
) -> int:
    """Adds grouped bars and returns where they end."""

    def place(value: float) -> float:
        low, high = scale(ticks[0]), scale(ticks[-1])
        return LEFT + (RIGHT - LEFT) * (scale(value) - low) / (high - low)

    parts.append(text(10, top, title, 'font-size="14" font-weight="bold"'))
    for index, name in enumerate(series):
        parts.append(box(LEFT + 170 * index, top + 11, BAR, BAR, COLOURS[index]))
        parts.append(text(LEFT + 170 * index + 16, top + 21, name))
    y = top + 34
    bottom = y + len(rows) * (len(series) * BAR + GAP)
    for tick in ticks:
        parts.append(box(place(tick), y - 4, 1, bottom - y, "#ddd"))
        parts.append(text(place(tick), bottom + 10, f"{tick:,}", 'text-anchor="middle"'))
    for label, values in rows.items():
        parts.append(text(LEFT - 8, y + len(series) * BAR / 2 + 4, label, 'text-anchor="end"'))
        for value, colour in zip(values, COLOURS):
            parts.append(box(LEFT, y, place(value) - LEFT, BAR - 1, colour))
            figure = f"{value:,.0f}" if value >= 100 else f"{value:.1f}"
            parts.append(text(place(value) + 4, y + BAR - 2, figure, 'font-size="10"'))
            y += BAR
        y += GAP
    return bottom + 44


def draw(cases: dict[str, Case]) -> str:
    parts: list[str] = []
    series = ["cuseam", "CUB", "driver batch"]
    batches = {shape: cases[f"{shape} on the device"] for shape in SHAPES}
    times = {shape: [median_ns(case, name) / 1e3 for name in series] for shape, case in batches.items()}
    title = "A batch of copies on the device, microseconds (log scale; shorter is better)"
    y = panel(parts, 24, title, series, times, [10**power for power in range(6)], math.log10)

    series = ["cuseam", "driver", "driver, pinned"]
    transfers = {way: cases[f"pageable {way} of 512 MiB"] for way in ("upload", "download")}
    rates = {
        way: [case["bytes"] / median_ns(case, name) for name in series] for way, case in transfers.items()
    }
    top_rate = max(max(values) for values in rates.values())
    title = "512 MiB of pageable memory, GB/s (longer is better)"
    y = panel(parts, y, title, series, rates, list(range(0, math.ceil(top_rate) + 10, 10)), float)
    parts.append(text(10, y - 10, transfers["upload"]["hardware"]))

    font = 'font-family="sans-serif" font-size="12"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" {font}>'
    return "\n".join([svg, box(0, 0, WIDTH, y, "#fff"), *parts, "</svg>"])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    results = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    try:
        print(draw({case["case"]: case for case in results if "contenders" in case}))
    except KeyError as missing:
        sys.exit(
            f"{sys.argv[1]} has no result for {missing}; the chart needs a whole run on a GPU, with nvcc"
        )


if __name__ == "__main__":
    main()
