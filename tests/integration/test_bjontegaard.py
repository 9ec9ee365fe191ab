# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea bdrate against the bjontegaard package, on seeded random curves."""

import json
import math
import random
from itertools import accumulate

import bjontegaard
from harness import CommandTest


class Bjontegaard(CommandTest):
    def test_random_curves(self):
        rng = random.Random(9)
        for _ in range(40):
            curves = []
            for name in ("a.json", "b.json"):
                count = rng.randint(2, 8)
                rates = [
                    1e5 * math.exp(n) for n in accumulate(rng.uniform(0.3, 1) for _ in range(count))
                ]
                scores = [
                    rng.uniform(38, 42),
                    *sorted(rng.uniform(43, 99) for _ in range(count - 1)),
                ]
                rates[0] = rng.uniform(0.5e5, 1e5)
                points = [
                    {"bit_rate": r, "means": {"vmaf": q}}
                    for r, q in zip(rates, scores, strict=True)
                ]
                (self.folder / name).write_text(json.dumps({"points": points}))
                curves += [rates, scores]
            got = json.loads(self.fovea("bdrate", "a.json", "b.json", "--json=-").stdout)
            options = {"method": "pchip", "require_matching_points": False, "min_overlap": 0}
            self.assertAlmostEqual(
                got["bd_rate_percent"], bjontegaard.bd_rate(*curves, **options), 6
            )
            self.assertAlmostEqual(got["bd_quality"], bjontegaard.bd_psnr(*curves, **options), 6)
