# SPDX-License-Identifier: LGPL-2.1-or-later
"""The report in headless Chromium."""

import html
import json
import re
import shutil

from harness import CommandTest

NAME = "<img src=x onerror=document.title='run'>&amp;" + "long" * 30 + ".mp4"

# The frame has the width under test, which Chromium's window cannot always take.
PROBE = """<iframe src="report.html" style="width:%dpx;height:900px"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, chart = page.querySelector(".chart.time");
  const box = chart.querySelector("svg").getBoundingClientRect();
  const line = chart.querySelector("polyline").getBoundingClientRect();
  chart.dispatchEvent(new PointerEvent("pointermove", { clientX: box.left + box.width / 2 }));
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title,
    tip: [...page.querySelector(".tip").children].map((row) => row.textContent),
    pictures: [...page.images].map((picture) => picture.naturalWidth),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    fetched: frames[0].performance.getEntriesByType("resource").length,
    lineIsInside: line.top >= box.top && line.bottom <= box.bottom && line.width > 0.9 * box.width,
  });
};
</script>"""


class Browser(CommandTest):
    def test_the_report_works_wide_and_narrow(self):
        shutil.copy(self.folder / "lossy.mp4", self.folder / NAME)
        self.derive("dis.mkv", "small.mkv", "scale=160:90")
        self.fovea(
            "compare", "ref.mkv", NAME, "small.mkv", "--report=report.html", "--json=%d.json"
        )
        score = self.load("0.json")["frames"][24]["metrics"]["vmaf"]
        for width in (1200, 360):
            (self.folder / "probe.html").write_text(PROBE % width)
            flags = (
                "--headless",
                "--no-sandbox",
                "--allow-file-access-from-files",
                "--disable-background-networking",
            )
            dom = self.call(
                "chromium",
                *flags,
                f"--user-data-dir={self.folder}/profile",
                "--dump-dom",
                "probe.html",
            ).stdout
            seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom)[1]))
            self.assertEqual(seen["title"], "ref.mkv - Fovea")
            self.assertEqual(seen["tip"][0], f"{NAME}: {score:.5g} at 00:01.00")
            self.assertEqual(set(seen["pictures"]), {320})
            self.assertEqual(
                (seen["overflow"], seen["fetched"], seen["lineIsInside"]), (0, 0, True)
            )
