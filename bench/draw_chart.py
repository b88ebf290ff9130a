#!/usr/bin/env python3
"""Draws the headline speed-ups that `gpuabi-bench --json=FILE` measured, as SVG."""

import argparse
import json
import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

FORMAT_VERSION = 1

WIDTH = 800
MARGIN = 24
BARS_LEFT = 340
BARS_RIGHT = WIDTH - 84
BARS_TOP = 84
ROW_HEIGHT = 46
BAR_HEIGHT = 22

# The chart brings its own background, since a page's theme need not be the browser's.
STYLE = """
svg { font: 14px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif }
text { fill: #1f2328 }
.card { fill: #ffffff; stroke: #d1d9e0 }
.title { font-size: 18px; font-weight: 600 }
.note { font-size: 12px; fill: #59636e }
.figure { font-weight: 600 }
.bar { fill: #0969da }
.grid { stroke: #d1d9e0 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc }
  .card { fill: #0d1117; stroke: #3d444d }
  .note { fill: #9198a1 }
  .bar { fill: #4493f8 }
  .grid { stroke: #3d444d }
}
"""


@dataclass(frozen=True)
class Bar:
    label: str
    speed_up: float
    detail: str


@dataclass(frozen=True)
class Axis:
    """Logarithmic, between two powers of ten."""

    first_power: int
    last_power: int

    def position(self, speed_up: float) -> float:
        share = (math.log10(speed_up) - self.first_power) / (self.last_power - self.first_power)
        return BARS_LEFT + share * (BARS_RIGHT - BARS_LEFT)


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{brief(value)} {unit}"


def brief(value: float) -> str:
    return f"{value:.1f}" if value < 10 else f"{value:.0f}"


def bar_of(row: dict[str, Any]) -> Bar:
    ours, best = row["timings"][:2]
    detail = f"{duration(ours['seconds'])}, against {duration(best['seconds'])} ({best['name']})"
    return Bar(row["headline"].replace("^3", "³"), row["speed_up"], detail)


def read(path: Path) -> tuple[str, list[Bar]]:
    """The GPU's name and the bars, longest first."""
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    if records[:1] != [{"format_version": FORMAT_VERSION}]:
        raise ValueError(f"it is not in version {FORMAT_VERSION} of gpuabi-bench's format")
    bars = [bar_of(record) for record in records if record.get("headline")]
    if not bars:
        raise ValueError("it has no headline rows: run the groups pageable, batch, halo and face")
    gpu = re.search(r"GPU: ([^,;]+)", records[1]["hardware"])
    return gpu[1] if gpu else "one GPU", sorted(bars, key=lambda bar: -bar.speed_up)


def text(x: float, y: float, style: str, content: str, anchor: str = "start") -> str:
    return (f'<text x="{x:.1f}" y="{y:.1f}" class="{style}" text-anchor="{anchor}">'
            f"{escape(content)}</text>")


def draw_axis(axis: Axis, bottom: float) -> list[str]:
    shapes = []
    for power in range(axis.first_power, axis.last_power + 1):
        x = axis.position(10.0**power)
        shapes += [f'<path class="grid" d="M{x:.1f} {BARS_TOP - 6}V{bottom}"/>',
                   text(x, bottom + 16, "note", f"{10.0**power:g}×", "middle")]
    return shapes


def draw_bar(axis: Axis, bar: Bar, top: float) -> list[str]:
    left, right = sorted([axis.position(1), axis.position(bar.speed_up)])
    return [text(MARGIN, top + 16, "label", bar.label),
            text(MARGIN, top + 32, "note", bar.detail),
            f'<rect class="bar" x="{left:.1f}" y="{top + 8}" width="{right - left:.1f}" '
            f'height="{BAR_HEIGHT}" rx="2"/>',
            text(right + 8, top + 24, "figure", f"{brief(bar.speed_up)}×")]


def draw(gpu: str, bars: list[Bar]) -> str:
    powers = [math.log10(bar.speed_up) for bar in bars]
    axis = Axis(min(0, math.floor(min(powers))), max(1, math.ceil(max(powers))))
    bottom = BARS_TOP + ROW_HEIGHT * len(bars)
    height = bottom + 16 + MARGIN
    title = "gpuabi's speed-up over the CUDA driver"
    summary = "; ".join(f"{bar.label}: {brief(bar.speed_up)} times" for bar in bars)
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img">',
        f"<title>{title}</title>",
        f"<desc>{escape(summary)}</desc>",
        f"<style>{STYLE}</style>",
        f'<rect class="card" x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="8"/>',
        text(MARGIN, 38, "title", title),
        text(MARGIN, 58, "note", f"{gpu}. Median time to completion. Logarithmic scale."),
        *draw_axis(axis, bottom),
    ]
    for index, bar in enumerate(bars):
        shapes += draw_bar(axis, bar, BARS_TOP + ROW_HEIGHT * index)
    return "\n".join([*shapes, "</svg>", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what gpuabi-bench wrote")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    try:
        arguments.chart.write_text(draw(*read(arguments.results)), encoding="utf-8")
    except OSError as error:
        sys.exit(f"{parser.prog}: {error}")
    except ValueError as error:
        sys.exit(f"{parser.prog}: {arguments.results}: {error}")


if __name__ == "__main__":
    main()
