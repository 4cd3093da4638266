"""Draws the speed-ups in the table of docs/performance.md, as docs/performance.svg."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"^\| (\w+) +\|[^x\n]*\| +([\d.]+)x \|[^x\n]*\| +([\d.]+)x \|", re.MULTILINE)
TICKS = (0.5, 1, 2, 4, 8, 16, 32, 64, 128)
LEFT, TOP, STEP, DOUBLING = 190, 56, 18, 66
RUN_COLOUR, COMPILE_COLOUR = "#2a6fb0", "#d9822b"


def position(ratio: float) -> int:
    return round(LEFT + DOUBLING * math.log2(ratio / TICKS[0]))


def draw(rows: list[tuple[str, float, float]]) -> str:
    width, bottom = position(TICKS[-1]) + 30, TOP + STEP * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 10}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="20">Times as fast as XLA: <tspan fill="{RUN_COLOUR}">■ to run</tspan>'
        f', <tspan fill="{COMPILE_COLOUR}">● to compile</tspan></text>',
    ]
    for tick in TICKS:
        x, colour = position(tick), "black" if tick == 1 else "#ddd"
        parts.append(f'<text x="{x}" y="{TOP - 10}" text-anchor="middle">{tick}</text>')
        parts.append(f'<path d="M{x} {TOP - 4}V{bottom}" stroke="{colour}"/>')
    for number, (name, run, compilation) in enumerate(sorted(rows, key=lambda row: -row[1])):
        y = TOP + STEP * number + STEP // 2
        parts += [
            f'<text x="{LEFT - 10}" y="{y + 4}" text-anchor="end">{name}</text>',
            f'<path d="M{position(1)} {y}H{position(run)}" stroke="{RUN_COLOUR}" '
            'stroke-width="11"/>',
            f'<circle cx="{position(compilation)}" cy="{y}" r="4" fill="{COMPILE_COLOUR}"/>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    table = ROW.findall((DOCS / "performance.md").read_text())
    rows = [(name, float(run), float(compilation)) for name, run, compilation in table]
    (DOCS / "performance.svg").write_text(draw(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
