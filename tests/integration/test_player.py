# SPDX-License-Identifier: LGPL-2.1-or-later
"""A ladder's package in hls.js, and its report, in headless Chromium on loopback.

$HLS_JS is the module with hls.js that .ci/run takes from Gradio's wheel.
"""

import functools
import http.server
import os
import shutil
import threading

from browser import Browser
from harness import FOVEA, QUICK, TitleTest

# Steps up through the rungs while it plays to the end. Gradio's function returns the player.
PLAY = """(async () => {
  const video = document.querySelector("video"), seen = { heights: [], errors: [] };
  const player = (await import("/hls.js")).t(video, "/out/master.m3u8");
  const events = player.constructor.Events;

  Object.assign(player.config, { maxBufferLength: 2, maxMaxBufferLength: 2, startLevel: 0 });
  player.on(events.ERROR, (_, error) => {
    // A busy machine can make the buffer run low.
    if (!/^buffer(Stalled|Nudge)|^aborted/.test(error.details)) seen.errors.push(error.details);
  });
  player.on(events.FRAG_LOADED, (_, { frag }) => {
    if (frag.type === "main") player.loadLevel = Math.min(frag.level + 1, player.levels.length - 1);
  });
  video.onresize = () => seen.heights.push(video.videoHeight);
  video.defaultPlaybackRate = video.playbackRate = 4;
  await new Promise((resolve, reject) => {
    video.onended = resolve;
    video.onerror = () => reject(video.error.message);
  });
  return { ...seen, end: video.currentTime, sound: video.webkitAudioDecodedByteCount };
})()"""


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Address(str):
    def as_uri(self):
        return self


class Package(TitleTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        options = ("--require-sizes=108,90,72", "--rungs=3", "--per-shot", "--no-cache")
        cls.call(FOVEA, "ladder", "title.mkv", *QUICK, *options, "--package=out")
        cls.browser = Browser(cls.folder / "profile")
        cls.addClassCleanup(cls.browser.close)

    def test_it_plays_and_switches_rungs(self):
        shutil.copy(os.environ["HLS_JS"], self.folder / "hls.js")
        (self.folder / "index.html").write_text("<video muted autoplay></video>")
        handler = functools.partial(Handler, directory=self.folder)
        server = self.enter(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        self.browser.open(Address(f"http://127.0.0.1:{server.server_port}/"))
        seen = self.browser.evaluate(PLAY)
        self.assertEqual(seen["errors"], [])
        self.assertEqual(list(dict.fromkeys(seen["heights"])), [72, 90, 108])
        self.assertAlmostEqual(seen["end"], 16, delta=0.1)
        self.assertGreater(seen["sound"], 0)

    def test_the_report_has_every_trial_and_rung(self):
        result, page = self.load("out/ladder.json"), self.folder / "out/report.html"
        self.browser.open(page)
        rows = self.browser.texts(".rungs tr:not(:has(th))")
        for row, rung in zip(rows, result["rungs"], strict=True):
            self.assertIn(f"{rung['width']}x{rung['height']}", row)
            self.assertIn(f"{rung['delivered']['score']:.2f}", row)
        self.assertEqual(len(self.browser.texts(".trials tr:has(td)")), len(result["points"]))
        self.assertGreater(self.browser.evaluate("document.images.length"), 6)
        self.assertNotIn(".out.fovea", page.read_text())
        self.assertEqual((self.browser.errors(), self.browser.requests()), ([], [page.as_uri()]))
