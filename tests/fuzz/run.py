# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the fuzzers from small generated seeds.

Usage: run.py BUILD_FOLDER [--keep] [-LIBFUZZER_FLAG]... [TARGET]...
With --keep it continues from the inputs of earlier runs.
A failing input is left in BUILD_FOLDER/fuzz.
"""

import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from photographs import mpo_of
from scenes import row_of_views, sfm_of, write_colmap, write_nerfstudio, write_sfm

SAMPLES = Path(__file__).resolve().parents[1] / "samples"
SEPARATOR = b"\n----\n"
SVM = "svm_type nu_svr\nkernel_type rbf\ngamma 0.04\nnr_class 2\ntotal_sv 2\nrho -1\nSV\n"
SVM += "4 1:0.5 2:1 \n-4 2:0.25 \n"
PCD = b"# a\nFIELDS x y z i\nSIZE 4 4 4 1\nTYPE F F F U\nCOUNT 1 1 1 2\nWIDTH 1\nHEIGHT 1\nDATA "
PLY = b"ply\nformat %s 1.0\nelement vertex 1\n"
PLY += b"property float x\nproperty short y\nproperty double z\nend_header\n"


def model_seed():
    transform = {
        "enabled": True,
        "p0": 1.7,
        "p1": 1,
        "p2": None,
        "knots": [[0, 0], [100, 99]],
        "out_gte_in": "true",
    }
    model = {
        "model_type": "LIBSVMNUSVR",
        "norm_type": "linear_rescale",
        "feature_names": ["VMAF_integer_feature_adm2_score", "VMAF_integer_feature_motion2_score"],
        "feature_opts_dicts": [{"adm_enhn_gain_limit": 1}, {}],
        "slopes": [0.01, 2, 0.1],
        "intercepts": [-0.3, -1, 0],
        "score_clip": [0, 100],
        "score_transform": transform,
        "model": SVM,
    }
    return [
        json.dumps(root).encode()
        for root in (
            {"model_dict": model},
            {"0": {"model_dict": model}, "1": {"model_dict": model}},
        )
    ]


def rig_seeds():
    k, d = "[50, 0, 32, 0, 50, 24, 0, 0, 1]", "[-0.2, 0.1, 0, 0, 0]"
    pose = "[[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]"
    camera = "camera_model: pinhole, intrinsics: [50, 50, 32, 24], resolution: [64, 48], "
    camera += "distortion_model: equidistant, distortion_coeffs: [0.1, 0, 0, 0]"
    ros = f"image_width: 64\nimage_height: 48\ncamera_matrix: {{rows: 3, cols: 3, data: {k}}}\n"
    ros += f"distortion_model: plumb_bob\nD: {d}\nR: [1, 0, 0, 0, 1, 0, 0, 0, 1]\nbinning_x: 2\n"
    ros += "roi: {x_offset: 2, width: 8, height: 6}\nP: [50, 0, 32, %d, 0, 50, 24, 0, 0, 0, 1, 0]"
    opencv = {"K1": k, "D1": d, "K2": k, "D2": d, "R": "[0, 0.1, 0]", "T": "[-60, 0, 0]"}
    xml = "".join(
        f'<{key} type_id="opencv-matrix"><data>{text[1:-1].replace(",", "")}</data></{key}>\n'
        for key, text in opencv.items()
    )
    lens = "fx=700\nfy=700\ncx=640\ncy=360\nk1=-0.1\n"
    zed = f"[LEFT_CAM_HD]\n{lens}[RIGHT_CAM_HD]\n{lens}[LEFT_DISTO]\nk1=1\nk4=0.1 ; a\n"
    texts = {
        "rig_yaml": [
            f"%YAML:1.0\n---\nM1: &k !!opencv-matrix {k}\nD1: {d}\nM2: *k\nD2: []\n----\n"
            f"R: [0, 0.1, 0]\nT: [-60, 0, 0]\nunit: mm\ncamera_from_lidar: {pose}",
            f"{ros % 0}\n----\n{ros % -5}",
            f"cam0: {{{camera}}}\ncam1: {{{camera}, T_cn_cnm1: {pose}}}",
            f"{{{camera}, T_BS: {pose}}}\n----\n{{{camera}, T_cam_imu: {pose}}}",
        ],
        "rig_xml": [
            f'<?xml version="1.0"?>\n<s>{xml}<size><_>64</_><_>4&#56;</_></size><!-- a --></s>',
            '<!DOCTYPE s [<!ENTITY a "1">]><s><K><![CDATA[1]]>&a;</K></s>',
        ],
        "rig_zed": [zed + "[STEREO]\nBaseline=120\nTY=1\nCV_HD=0.01\nRX_HD=0\n"],
    }
    return {target: [text.encode() for text in seeds] for target, seeds in texts.items()}


def make_seeds(scratch):
    views = row_of_views(3, 36, 16)
    write_colmap(scratch / "text", views)
    write_colmap(scratch / "binary", views, is_binary=True)
    write_nerfstudio(scratch, views, distortion_params=[0] * 6, is_fisheye=False)
    write_sfm(scratch / "scene.sfm", sfm_of(views))
    point, camera = struct.pack("<3f2B", 1, 2, 3, 4, 5), b": 700 0 600 44 0 700 170 0 0 0 1 0\n"
    stream = (SAMPLES / "sei-1.h264").read_bytes().replace(b"\0\0\3", b"\0\0")
    return {
        "svm": [SVM.encode()],
        "model": model_seed(),
        "mpo": [mpo_of([(b"\xff\xd8", 2), (b"\xff\xd8", 1)], order) for order in "<>"],
        "gate": [b"vmaf.mean>=80|a.b.p1 < 1e3\nframes.missing==0"],
        "sei": [stream[stream.index(bytes.fromhex("3c898a7d")) :].split(b"\x80\0\0")[0]],
        "calibration": [
            b"P2"
            + camera
            + b"P3"
            + camera.replace(b"44", b"-300")
            + b"R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n",
            b"P_rect_02" + camera + b"S_rect_02: 1242 375\nR: 0 -1 0 0 0 -1 1 0 0\nT: 0 0 0\n",
            b"cam0=[9 0 5; 0 9 4; 0 0 1]\ndoffs=1\nbaseline=100\nwidth=10\nheight=8\n",
            (SAMPLES / "pose-1.json").read_bytes(),
            (SAMPLES / "pose-1.json")
            .read_bytes()
            .replace(b'"pinhole"', b'"mei", "xi": 1, "k1": 0, "k2": 0, "p1": 0, "p2": 0'),
        ],
        **rig_seeds(),
        "pcd": [
            PCD + b"ascii\n1 2 nan 4 5\n",
            PCD + b"binary\n" + point,
            PCD + b"binary_compressed\n" + struct.pack("<2IB", 15, 14, 13) + point,
            struct.pack("<10f", 0.5, 2, 3, 4, 5, 6, 7, 8, 9, 10),
        ],
        "ply": [
            PLY % b"ascii" + b"1 2 3\n",
            PLY % b"binary_big_endian" + point,
            PLY % b"binary_little_endian" + point,
        ],
        "colmap": [
            SEPARATOR.join(path.read_bytes() for path in sorted((scratch / kind).iterdir()))
            for kind in ("text", "binary")
        ],
        "sfm": [
            json.dumps(json.loads((scratch / "scene.sfm").read_text()), separators=",:").encode()
        ],
        "nerfstudio": [
            SEPARATOR.join((scratch / n).read_bytes() for n in ("transforms.json", "sparse_pc.ply"))
        ],
        "segments": [
            SEPARATOR.join(path.read_bytes() for path in sorted(SAMPLES.glob("segment-1-*.json")))
        ],
    }


def fuzz(build, target, seeds, flags, keeps):
    corpus = build / "fuzz/inputs" / target
    if not keeps:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed{number}").write_bytes(seed)
    limits = (
        "-timeout=10",
        "-malloc_limit_mb=1000",
        "-close_fd_mask=3",
        f"-artifact_prefix={build}/fuzz/{target}-",
    )
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [build / "tests/fuzz", corpus, *limits, *flags],
            cwd=folder,
            env={**os.environ, "FUZZ_TARGET": target},
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            check=False,
        )
    lines = done.stderr.splitlines()
    if done.returncode:
        print(
            f"{target} FAILED:",
            *[line for line in lines if not line.startswith(("#", "\t"))][-60:],
            sep="\n",
            flush=True,
        )
    else:
        print(target, *[line for line in lines if "DONE" in line], flush=True)
    return not done.returncode


def main(build, *words):
    flags = [word for word in words if word.startswith("-") and word != "--keep"]
    with tempfile.TemporaryDirectory() as scratch:
        seeds = make_seeds(Path(scratch))
    targets = [word for word in words if not word.startswith("-")] or seeds
    results = [fuzz(Path(build).resolve(), t, seeds[t], flags, "--keep" in words) for t in targets]
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
