# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea ladder --package."""

import array
import json
import re
import subprocess

from harness import FFMPEG, FOVEA, ODD_NAME, QUICK, LadderTest, TitleTest, mean

SMALL = (*QUICK, "--sizes=90", "--crfs=28", "--rungs=1", "--gop=1")


def beep_in(test, folder, number):
    """Returns the seconds from a package's first picture to its sound, and the audio's length."""
    video, audio = (
        float(test.probe(f"{folder}/media_{n}.m3u8", "frame=pts_time", "")["frames"][0]["pts_time"])
        for n in (0, number)
    )
    test.ffmpeg(
        "-i", f"{folder}/media_{number}.m3u8", "-ac", "1", "-ar", "8000", "-f", "s16le", "pcm"
    )
    sound = array.array("h", (test.folder / "pcm").read_bytes())
    beep = next(i for i, sample in enumerate(sound) if abs(sample) > 1000) / 8000
    return beep + audio - video, len(sound) / 8000


class Title(TitleTest):
    def assert_delivered(self, folder, manifest="master.m3u8"):
        """`fovea compare` passes the package, and finds what its ladder.json says."""
        rungs = self.load(f"{folder}/ladder.json")["rungs"]
        gate = "--gate=frames.missing<=0|frames.extra<=0"
        self.fovea("compare", "title.mkv", f"{folder}/{manifest}", gate, "--json=log%d.json")
        for number, rung in enumerate(rungs):
            log, delivered = self.load(f"log{number}.json"), rung["delivered"]
            self.assertAlmostEqual(mean(log), delivered["vmaf"], delta=0.02)
            self.assertAlmostEqual(mean(log), rung["vmaf"], delta=0.5)
            rate = log["fovea"]["inputs"][0]["bit_rate"]
            self.assertAlmostEqual(rate / delivered["bit_rate"], 1, delta=0.02)
        return rungs

    def test_the_package_keeps_its_promise_and_its_sound(self):
        self.fovea("ladder", "title.mkv", *QUICK, "--sizes=108,70", "--rungs=2", "--package=out/")
        self.assertEqual(len(self.assert_delivered("out")), 2)
        if " dash " in self.call(FFMPEG, "-demuxers").stdout:
            self.assert_delivered("out", "manifest.mpd")
        for number in (0, 1):
            self.assertEqual(
                self.key_frame_times(f"out/media_{number}.m3u8"), list(range(0, 16, 2))
            )
        self.assertEqual(list(self.folder.glob(".out*")), [])

        start, length = beep_in(self, "out", 2)
        self.assertAlmostEqual(start, 1, delta=0.005)
        self.assertAlmostEqual(length, 16, delta=0.06)

    def test_shots_with_their_own_crfs_share_regular_segments(self):
        self.fovea("ladder", "title.mkv", *QUICK, "--target=80", "--per-shot", "--package=shots")
        (rung,) = self.assert_delivered("shots")
        self.assertGreater(len(set(rung["shot_crfs"])), 2)
        playlist = (self.folder / "shots/media_0.m3u8").read_text()
        self.assertEqual(re.findall(r"#EXTINF:([\d.]+)", playlist), ["2.000000"] * 8)
        keys = sorted({*range(0, self.FRAMES, 50), *self.CUTS})
        self.assertEqual(
            self.key_frame_times("shots/media_0.m3u8"), [round(k / 25, 1) for k in keys]
        )

    def test_a_rung_that_misses_is_encoded_again(self):
        """One sample cannot stand for four shots at a CRF so far from the pilots'."""
        options = ("--target=60", "--samples=1", "--package=again")
        self.fovea("ladder", "title.mkv", *QUICK, *options)
        (rung,) = self.load("again/ladder.json")["rungs"]
        self.assertGreater(rung["delivered"]["encodes"], 1)
        self.assertAlmostEqual(rung["delivered"]["score"], rung["score"], delta=0.5)

    def kill_after(self, pattern, *arguments):
        """Returns the lines that the run has printed."""
        lines = []
        with subprocess.Popen(
            [FOVEA, *arguments], cwd=self.folder, stderr=subprocess.PIPE, text=True
        ) as process:
            for line in process.stderr:
                lines.append(line.strip())
                if re.search(pattern, line):
                    break
            process.kill()
        self.assertEqual(process.returncode, -9, lines)
        return lines

    def test_a_killed_run_loses_no_trial_and_leaves_no_package(self):
        arguments = ("ladder", "title.mkv", *QUICK, "--rungs=2", "--package=killed", "--log=log")
        finished = []
        for moment in ("kbit/s", "Writing the segments"):
            lines = self.kill_after(moment, *arguments)
            self.assertFalse((self.folder / "killed").exists())
            self.assertLessEqual({f"{line} (kept)" for line in finished}, set(lines))
            finished = [line for line in lines if "kbit/s" in line and "kept" not in line]
        trials = [line for line in self.fovea(*arguments).stderr.splitlines() if "kbit/s" in line]
        self.assertEqual([line for line in trials if "(kept)" not in line], [])
        self.assertIn(trials[-1], (self.folder / "log").read_text())
        self.assert_delivered("killed")


class Sources(LadderTest):
    def test_only_an_unchanged_package_is_replaced(self):
        arguments = ("ladder", "ref.mkv", *SMALL, f"--package=#1?$Number$/{ODD_NAME}")
        folder = self.folder / "#1?$Number$" / ODD_NAME
        self.fovea(*arguments, "--sizes=180,90", "--rungs=2")
        self.assertTrue((folder / "media_1.m3u8").exists())
        self.fovea(*arguments)
        self.assertFalse((folder / "media_1.m3u8").exists())
        for name, cause in (("master.m3u8", "has been changed"), ("notes", "Fovea did not write")):
            (folder / name).write_text("mine")
            self.assert_error(f"it holds '{name}', which {cause}", *arguments)
            self.assertEqual((folder / name).read_text(), "mine")
            (folder / name).unlink()

    def test_bad_requests_fail_before_the_search(self):
        self.ffmpeg(
            "-i",
            "ref.mkv",
            "-f",
            "lavfi",
            "-i",
            "sine=d=2",
            "-c:v",
            "copy",
            "-c:a",
            "pcm_s16le",
            "av.mkv",
        )
        for message, *arguments in (
            ("Not a directory", "--package=ref.mkv"),
            ("working folder", "--package=."),
            ("cannot be in the package's folder", "--package=no", "--json=no/ladder.json"),
            ("--gop of at least 1", "--package=no", "--gop=0"),
            ("no audio stream that matches", "--package=no", "--audio-stream=a:1"),
            ("the audio would not fit", "--package=no", "--source-filter=trim=start=1"),
        ):
            with self.subTest(message):
                self.assert_error(message, "ladder", "av.mkv", *arguments)
        self.assertEqual([*self.folder.glob("no"), *self.folder.glob(".no*")], [])

    def test_broadcast_audio_that_starts_early_and_changes_its_layout(self):
        """In each of two joined recordings, the audio leads by 0.4 s. The second has a beep."""
        for name, sound in (
            ("a.ts", "anullsrc=r=48000:cl=mono"),
            ("b.ts", "sine=r=32000,adelay=1400"),
        ):
            inputs = ("-itsoffset", "0.4", "-i", "ref.mkv", "-f", "lavfi", "-t", "2.4", "-i", sound)
            channels = ("-ac", "2") if name == "b.ts" else ()
            self.ffmpeg(
                *inputs,
                "-fps_mode",
                "passthrough",
                "-c:v",
                "libx264",
                "-c:a",
                "mp2",
                *channels,
                name,
            )
        self.fovea("ladder", "b.ts", *SMALL, "--package=early")
        self.assertAlmostEqual(beep_in(self, "early", 1)[0], 1, delta=0.03)
        self.join("joined.ts", "a.ts", "b.ts")
        self.fovea("ladder", "joined.ts", *SMALL, "--package=joined")
        start, length = beep_in(self, "joined", 1)
        self.assertAlmostEqual(start, 3, delta=0.05)
        self.assertAlmostEqual(length, 4, delta=0.06)

    def test_a_frame_that_stays_for_long_is_repeated(self):
        self.derive("ref.mkv", "held.mkv", "setpts='if(lt(N,20),N,N+48)/FRAME_RATE/TB'")
        self.fovea("ladder", "held.mkv", *SMALL, "--package=held")
        self.assertEqual(self.key_frame_times("held/master.m3u8"), [0, 1, 2, 3])
        self.assertEqual(self.load("held/ladder.json")["title_frames"], 96)

    def test_frames_that_overlap_in_time_do_not_fall_behind_the_audio(self):
        self.derive(
            "ref.mkv",
            "crowded.mkv",
            "settb=1/1000,setpts='(N-clip(N-19,0,4)*0.75)/FRAME_RATE/TB'",
            "-enc_time_base",
            "1/1000",
        )
        self.assertEqual(self.ladder("crowded.mkv", *SMALL)["title_frames"], 45)

    def test_each_encoder_and_shape(self):
        """The source has a cut, a variable frame rate, and pixels that are not square."""
        times = "setpts='if(lt(N,20),N,2*N-20)/FRAME_RATE/TB'"
        self.derive("ref.mkv", "odd.mkv", f"negate=enable='gte(n,27)',setsar=4/3,{times}")
        built = self.call(FFMPEG, "-encoders").stdout
        presets = {"libx264": "fast", "libx265": "ultrafast", "libsvtav1": "12"}
        for encoder, preset in {**presets, "libvpx-vp9": "5", "libaom-av1": "8"}.items():
            if f"{encoder} " not in built:
                continue
            with self.subTest(encoder):
                options = (f"--encoder={encoder}", f"--preset={preset}", "--package=any")
                self.fovea("ladder", "odd.mkv", *SMALL, *options, "--per-shot")
                self.assertEqual(self.key_frame_times("any/master.m3u8"), [0, 1, 1.4, 2, 3])
                playlist = (self.folder / "any/master.m3u8").read_text()
                self.assertRegex(playlist, r'CODECS="(avc1|hvc1|vp09|av01)\.\w')
                self.assertIn('par="64:27"', (self.folder / "any/manifest.mpd").read_text())

    def test_hdr_keeps_its_tags_and_metadata(self):
        if "libx265" not in self.call(FFMPEG, "-encoders").stdout:
            self.skipTest("this FFmpeg has no libx265")
        tags = "setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
        display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
        parameters = f"log-level=none:max-cll=900,300:master-display={display}"
        self.ffmpeg(
            "-i",
            "ref.mkv",
            "-vf",
            f"format=yuv420p10,{tags}",
            "-c:v",
            "libx265",
            "-preset",
            "ultrafast",
            "-x265-params",
            parameters,
            "hdr.mp4",
        )
        # The SDR model is quick, and is a defect.
        options = (*SMALL, "--model=vmaf_v0.6.1", "--package=hdr")
        self.assertIn(
            "has the defect hdr", self.fovea("ladder", "hdr.mp4", *options, status=1).stderr
        )
        self.join("joined.mp4", "hdr/init-stream0.m4s", "hdr/chunk-stream0-00001.m4s")
        found = self.probe("joined.mp4", "stream:frame_side_data")
        (stream,) = found["streams"]
        self.assertEqual(
            [
                stream[k]
                for k in ("codec_tag_string", "pix_fmt", "color_transfer", "color_primaries")
            ],
            ["hvc1", "yuv420p10le", "smpte2084", "bt2020"],
        )
        for value in ('"max_content": 900', '"max_luminance": "10000000/10000"'):
            self.assertIn(value, json.dumps(found["frames"][0]))
        self.assertIn("VIDEO-RANGE=PQ", (self.folder / "hdr/master.m3u8").read_text())
