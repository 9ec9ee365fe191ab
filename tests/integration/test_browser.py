# SPDX-License-Identifier: LGPL-2.1-or-later
"""The report in headless Chromium."""

import shutil

from browser import Browser
from harness import CommandTest

# With its folder, the name has the end tag of a script.
NAME = "<!--<script></script><img src=x onerror=document.title='run'>&amp;" + "long" * 30 + ".mp4"
TIME_CHARTS = "charts.filter((chart) => chart.spec.times)"
CANVAS = ".chart .canvas"


class Report(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.browser = Browser(cls.folder / "profile")
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.page = self.folder / "report.html"
        if not self.page.exists():
            (self.folder / NAME).parent.mkdir()
            shutil.copy(self.folder / "lossy.mp4", self.folder / NAME)
            self.derive("dis.mkv", "small.mkv", "scale=160:90,hue=s=0:enable='gte(n,24)'")
            self.fovea(
                "compare", "ref.mkv", NAME, "small.mkv", "--report=report.html", "--json=%d.json"
            )
        self.browser.open(self.page)

    def tearDown(self):
        self.assertEqual(self.browser.errors(), [])
        self.assertEqual(self.browser.requests(), [self.page.as_uri()])

    def ranges(self, which=TIME_CHARTS):
        return self.browser.evaluate(f"{which}.map((chart) => chart.graph.xAxisRange())")

    def test_names_stay_text_and_nothing_overflows(self):
        browser = self.browser
        score = self.load("0.json")["frames"][24]["metrics"]["vmaf"]
        for width, scheme in ((1200, "light"), (360, "dark")):
            browser.open(self.page, width, scheme)
            x = browser.evaluate("charts[0].graph.toDomXCoord(1)")
            browser.point(CANVAS, x / browser.box(CANVAS)["width"])
            self.assertEqual(
                browser.texts(".tip > div > div")[:2], ["0:01.00", f"{NAME}: {score:.5g}"]
            )
            self.assertEqual(browser.texts(".legend button")[:2], [NAME, "small.mkv"])
            self.assertEqual(browser.evaluate("document.title"), "ref.mkv - Fovea")
            self.assertEqual(browser.texts("img:not([src^='data:'])"), [])
            overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
            self.assertEqual((browser.evaluate(overflow), browser.errors()), (0, []))

    def test_axes_have_titles_and_clock_ticks(self):
        self.assertEqual(self.browser.texts(".y-title"), ["vmaf", "kbit/s", "mean vmaf"])
        self.assertEqual(self.browser.texts(".x-title"), ["time", "time", "kbit/s (log scale)"])
        self.assertIn("0:01.0", self.browser.texts(".dygraph-axis-label-x"))

    def test_time_charts_zoom_together(self):
        whole, rates = self.ranges(), self.ranges("charts.slice(-1)")
        self.browser.drag(CANVAS, 0.4, 0.6)
        scores, bit_rates = self.ranges()
        self.assertEqual(scores, bit_rates)
        self.assertTrue(0.6 < scores[0] < 0.9 and 1.1 < scores[1] < 1.3, scores)
        self.assertEqual(self.ranges("charts.slice(-1)"), rates)

        self.browser.click("[title='Move right']")
        self.assertAlmostEqual(self.ranges()[1][0], sum(scores) / 2)
        self.browser.click("[title='Show all']")
        self.assertEqual(self.ranges(), whole)

    def test_the_rate_chart_zooms_and_names_its_points(self):
        chart = ".chart:has(.hull) .canvas"
        place = "placeOf(charts[2].graph, charts[2].points[0].x, charts[2].points[0].y)"
        box, (x, y) = self.browser.box(chart), self.browser.evaluate(place)
        self.browser.mouse("Moved", box["x"] + x, box["y"] + y)
        self.assertRegex(self.browser.texts(".tip:not([hidden])")[0], r": [\d.]+ at [\d.]+ kbit/s")
        low, high = self.ranges("charts")[2]
        self.browser.drag(chart, 0.3, 0.7)
        zoomed = self.ranges("charts")[2]
        self.assertTrue(low < zoomed[0] < zoomed[1] < high, zoomed)

    def test_a_line_is_hidden_in_every_chart(self):
        def visible():
            return self.browser.evaluate("charts.map((chart) => chart.graph.visibility())")

        before = self.browser.screenshot(CANVAS)
        self.browser.click(".legend button")
        self.assertEqual(visible(), [[False, True], [False, True], [True, False, True]])
        self.assertTrue(self.browser.screenshot(CANVAS) != before)
        self.browser.click(".legend button + button")
        self.assertEqual(self.browser.texts(".mark:not([hidden])"), [])
        self.browser.click(".legend button")
        self.assertEqual(visible()[0], [True, False])

    def test_a_defect_is_marked_at_its_time(self):
        self.assertEqual(self.browser.texts(".mark"), ["color_lost"] * 2)
        x = self.browser.point(".mark")[0]
        (tip,) = self.browser.texts(".tip:not([hidden])")
        self.assertRegex(tip, r"^small.mkv at 0:01.00: 24 of 48 .* lost their colour")
        x -= self.browser.box(CANVAS)["x"]
        time = self.browser.evaluate(f"charts[0].graph.toDataXCoord({x})")
        self.assertAlmostEqual(time, 1, delta=0.01)

    def test_the_wipe_follows_the_pointer_and_the_keyboard(self):
        browser = self.browser

        def cut():
            return browser.evaluate("getComputedStyle(document.querySelector('.encode')).clipPath")

        self.assertEqual(cut(), "inset(0px 0px 0px 160px)")
        before = browser.screenshot(".layers")
        browser.drag(".layers", 0.5, 0.25)
        self.assertEqual(cut(), "inset(0px 0px 0px 80px)")
        self.assertTrue(browser.screenshot(".layers") != before)
        browser.press("ArrowRight", 39)
        self.assertEqual(cut(), "inset(0px 0px 0px 83px)")
        browser.press("End", 35)
        self.assertEqual(cut(), "inset(0px 0px 0px 320px)")

    def test_the_overlay_can_be_switched(self):
        plain = self.browser.screenshot(".layers")
        self.browser.click("[name=damage]")
        self.assertTrue(self.browser.screenshot(".layers") != plain)
        self.browser.click("[name=damage]")
        self.assertTrue(self.browser.screenshot(".layers") == plain)

    def test_a_source_pixel_covers_whole_pixels_of_the_screen(self):
        for width, pixel_ratio, pixels in ((1200, 1, 1), (300, 1, 1), (1200, 1.25, 1), (360, 3, 3)):
            self.browser.open(self.page, width, pixel_ratio=pixel_ratio)
            for factor in (1, 2):
                shown = self.browser.box(".layers .encode")["width"] * pixel_ratio
                self.assertAlmostEqual(shown, 320 * pixels * factor, delta=0.1)
                self.browser.click("[name=magnify]")
        style = "getComputedStyle(document.querySelector('.encode')).imageRendering"
        self.assertEqual(self.browser.evaluate(style), "pixelated")
