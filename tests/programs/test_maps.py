# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pictures of where the damage is, and regions of interest made from them."""

import re
import statistics

from harness import FOOTAGE_FRAMES, FootageTest, rows

WIDTH, HEIGHT = 320, 180
BOX = (192, 48, 64, 64)  # x, y, width, height


def values_in(picture, x, y, width, height):
    return [picture[row * WIDTH + x + i] for row in range(y, y + height) for i in range(width)]


class Maps(FootageTest):
    def damaged(self, filters, source="ref.mkv"):
        x, y, width, height = BOX
        graph = f"split[a][b];[b]{filters},crop={width}:{height}:{x}:{y}[c];[a][c]overlay={x}:{y}"
        return self.derive(source, "damaged.mkv", graph)

    def pictures(self, graph, dis, ref, outputs):
        """The gray frames that leave by the graph's outputs of these names."""
        command = ["-i", dis, "-i", ref, "-lavfi", graph]
        for name in outputs:
            command += ["-map", f"[{name}]", "-fps_mode", "passthrough", "-f", "rawvideo", name]
        self.ffmpeg(*command)
        size, found = WIDTH * HEIGHT, []
        for name in outputs:
            data = (self.folder / name).read_bytes()
            found.append([data[at : at + size] for at in range(0, len(data), size)])
        return found

    def maps(self, options, dis, ref="ref.mkv"):
        return self.pictures(f"quality={options}[v][m];[v]nullsink", dis, ref, ["m"])[0]

    def assert_marks_the_box(self, picture):
        self.assertGreater(statistics.mean(values_in(picture, *BOX)), 20)
        self.assertLess(statistics.mean(values_in(picture, 0, 0, 128, HEIGHT)), 3)

    def test_a_map_shows_the_damaged_place_alone(self):
        blurred = self.damaged("gblur=sigma=3")
        for metric in ("vif", "ssim", "ssimulacra2"):
            with self.subTest(metric):
                maps = self.maps(f"map={metric}", blurred)
                self.assertEqual(len(maps), FOOTAGE_FRAMES)
                self.assert_marks_the_box(maps[5])
                self.assertLess(statistics.mean(self.maps(f"map={metric}", "ref.mkv")[5]), 1)

    def test_cambis_map_shows_the_banded_place_alone(self):
        noisy = self.derive("ref.mkv", "noisy.mkv", "trim=end_frame=2,noise=alls=30")
        banded = self.damaged("geq=lum=40+X/4:cb=128:cr=128", noisy)
        self.assert_marks_the_box(self.maps("map=cambi", banded, noisy)[0])

    def test_a_map_changes_no_score_and_is_the_same_everywhere(self):
        for metric in ("vif", "ssim", "cambi", "ssimulacra2"):
            options = f"metrics=vmaf+{metric}:end_frame=3"
            self.assertEqual(rows(self.score(f"{options}:map={metric}")), rows(self.score(options)))
            self.assertEqual(
                self.maps(f"{options}:map={metric}:threads=1", "dis.mkv"),
                self.maps(f"{options}:map={metric}:threads=3", "dis.mkv"),
            )

    def test_each_rendition_has_a_map_at_the_references_size(self):
        small = self.derive("dis.mkv", "small.mkv", "scale=160:90,framestep=2")
        graph = "[1]split[a][b];[0][a][b]quality=renditions=2:map=ssim[v][w][m][n]"
        graph += ";[v]nullsink;[w]nullsink"
        first, second = self.pictures(graph, small, "ref.mkv", ["m", "n"])
        self.assertEqual(first, self.maps("map=ssim", small))
        self.assertEqual(second, [bytes(WIDTH * HEIGHT)] * FOOTAGE_FRAMES)

    def regions(self, options, dis):
        """Each frame's, as (x, y, right, bottom, offset)."""
        shown = self.run_graph(
            f"quality=output=reference:side_data=roi:{options},showinfo", dis=dis
        )
        pattern = r"region: \((\d+), (\d+)\) -> \((\d+), (\d+)\), qp offset: (\S+?)\."
        return [
            [(*map(int, found[:4]), found[4]) for found in re.findall(pattern, frame)]
            for frame in re.split(r"\] n: *\d+ pts", shown.stderr)[1:]
        ]

    def test_the_worst_blocks_are_marked(self):
        frames = self.regions("roi_share=0.05:roi_offset=-1/5", self.damaged("gblur=sigma=3"))
        self.assertEqual([len(regions) for regions in frames], [12] * FOOTAGE_FRAMES)
        x, y, width, height = BOX
        for left, top, right, bottom, offset in frames[5]:
            self.assertTrue(x <= left < right <= x + width and y <= top < bottom <= y + height)
            self.assertEqual(offset, "-1/5")

    def test_marked_blocks_come_out_better_in_a_second_encode(self):
        self.needs_x264()
        errors = []
        for side_data in ("none", "roi"):
            graph = f"quality=output=reference:side_data={side_data}:roi_share=0.06"
            inputs = ("-i", self.damaged("gblur=sigma=3"), "-i", "ref.mkv")
            self.ffmpeg(*inputs, "-lavfi", graph, "-c:v", "libx264", "-crf", "32", "second.mp4")
            crop = "crop={2}:{3}:{0}:{1}".format(*BOX)
            log = self.score("metrics=psnr", f"[0]{crop}[d];[1]{crop}[r];[d][r]", dis="second.mp4")
            errors.append(log["aggregate_metrics"]["apsnr_y"])
        self.assertGreater(errors[1], errors[0] + 0.5)

    def test_regions_are_for_the_reference(self):
        self.assert_refused("quality=LOG:side_data=roi", "needs output=reference")

    def test_the_reference_passes_with_the_renditions_scores(self):
        half = self.derive("dis.mkv", "half.mkv", "scale=160:90,framestep=2,trim=end_frame=10")
        graph = "quality=output=reference,metadata=print:key=lavfi.quality.vmaf:file=scores"
        done = self.ffmpeg("-i", half, "-i", "ref.mkv", "-lavfi", graph, "-f", "framemd5", "-")
        self.assertEqual(done.stdout, self.ffmpeg("-i", "ref.mkv", "-f", "framemd5", "-").stdout)
        shown = re.findall(r"vmaf=(.*)", (self.folder / "scores").read_text())
        self.assertEqual(
            list(map(float, shown)), [row["vmaf"] for row in rows(self.score(dis=half))]
        )
