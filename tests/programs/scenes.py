# SPDX-License-Identifier: LGPL-2.1-or-later
"""Views of the rendered scene, and their cameras in each format that mvdepth reads."""

import json
import math
import struct
import subprocess
from array import array
from dataclasses import dataclass

from harness import BUILD


@dataclass
class View:
    name: str
    position: tuple
    yaw: float
    width: int
    height: int
    radial: float = 0

    def render(self, pixel_format, radial=None):
        numbers = (*self.position, self.yaw, self.radial if radial is None else radial)
        command = [BUILD / "build/tests/render", pixel_format, str(self.width), str(self.height)]
        line = " ".join(map(str, numbers)).encode()
        return subprocess.run(command, input=line, stdout=subprocess.PIPE, check=True).stdout

    def truth(self):
        return array("f", self.render("grayf32", radial=0))

    @property
    def focal(self):
        return 0.9 * self.width

    @property
    def rotation(self):
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return ((cos, 0, -sin), (0, 1, 0), (sin, 0, cos))

    def to_camera(self, point):
        return [
            sum(r * (p - c) for r, p, c in zip(row, point, self.position, strict=True))
            for row in self.rotation
        ]

    def to_world(self, x, y, depth):
        ray = ((x + 0.5 - self.width / 2) / self.focal, (y + 0.5 - self.height / 2) / self.focal, 1)
        return [
            self.position[i]
            + depth * sum(row[i] * r for row, r in zip(self.rotation, ray, strict=True))
            for i in range(3)
        ]

    def sees(self, point):
        x, y, z = self.to_camera(point)
        return (
            abs(x / z) * self.focal < self.width / 2 and abs(y / z) * self.focal < self.height / 2
        )


def row_of_views(count, width, height, radial=0):
    """They turn towards the middle of the room."""
    places = [(i - (count - 1) / 2) * 0.25 for i in range(count)]
    return [
        View(f"{i}.png", (x, 0.1 * (i % 2) - 0.2, 0.05 * (i % 3)), -x / 5, width, height, radial)
        for i, x in enumerate(places)
    ]


def sparse_points(views):
    """Each is a place, and the numbers of the views that it lies in."""
    own = views[len(views) // 2]
    truth, step = own.truth(), own.width // 12
    places = [
        own.to_world(x, y, truth[y * own.width + x])
        for y in range(3, own.height, step)
        for x in range(3, own.width, step)
    ]
    return [(p, [i for i, view in enumerate(views) if view.sees(p)]) for p in places]


def colmap_records(views, origin=(0, 0, 0)):
    """Each file's records of (struct code, value). L is a list's length, and N ends a line."""
    points = sparse_points(views)
    files = {"cameras": [], "images": [], "points3D": []}
    for i, v in enumerate(views):
        lens = [("d", n) for n in (v.focal, v.width / 2, v.height / 2, v.radial)]
        files["cameras"].append(
            [("I", i + 7), ("M", "SIMPLE_RADIAL"), ("Q", v.width), ("Q", v.height), *lens]
        )
        pose = (math.cos(v.yaw / 2), 0, -math.sin(v.yaw / 2), 0, *v.to_camera([-o for o in origin]))
        seen = [-1] + [n for n, (_, track) in enumerate(points) if i in track]
        files["images"].append(
            [
                ("I", 90 - i),
                *(("d", n) for n in pose),
                ("I", i + 7),
                ("S", v.name),
                ("N", 0),
                ("L", len(seen)),
            ]
            + [field for n in seen for field in (("d", 1), ("d", 1), ("q", n))]
        )
    for n, (place, track) in enumerate(points):
        files["points3D"].append(
            [("Q", n), *(("d", p + o) for p, o in zip(place, origin, strict=True))]
            + [*[("B", 9)] * 3, ("d", 0.5), ("L", len(track))]
            + [field for i in track for field in (("I", 90 - i), ("I", 0))]
        )
    return files


def packed(code, value):
    special = {"M": struct.pack("<I", 2), "S": f"{value}\0".encode(), "N": b""}
    return special[code] if code in special else struct.pack(f"<{code.replace('L', 'Q')}", value)


def write_colmap(folder, views, is_binary=False, origin=(0, 0, 0)):
    """`origin` is where the room lies in the model."""
    folder.mkdir(parents=True)
    for name, records in colmap_records(views, origin).items():
        if is_binary:
            body = b"".join(packed(*field) for record in records for field in record)
            (folder / f"{name}.bin").write_bytes(packed("Q", len(records)) + body)
        else:
            lines = (
                " ".join(
                    "\n" if code == "N" else str(value) for code, value in record if code != "L"
                )
                for record in records
            )
            (folder / f"{name}.txt").write_text("# made by a test\n" + "\n".join(lines) + "\n")


def sfm_of(views):
    """Version 1.2.11, with numbers as they are. write_sfm() turns them into strings."""
    size = [{"width": v.width, "height": v.height} for v in views]
    lens = {"type": "pinhole", "distortionType": "radialk3", "principalPoint": [-0.5, -0.5]}
    return {
        "version": [1, 2, 11],
        "views": [
            {
                "viewId": 90 - i,
                "poseId": i,
                "intrinsicId": i,
                "path": f"C:\\shots\\{v.name}",
                **size[i],
            }
            for i, v in enumerate(views)
        ],
        "intrinsics": [
            {
                "intrinsicId": i,
                "sensorWidth": 40,
                "focalLength": 36,
                "pixelRatio": 1,
                "distortionParams": [v.radial, 0, 0],
                **lens,
                **size[i],
            }
            for i, v in enumerate(views)
        ],
        "poses": [
            {
                "poseId": i,
                "pose": {
                    "transform": {
                        "rotation": [row[j] for j in range(3) for row in v.rotation],
                        "center": v.position,
                    }
                },
            }
            for i, v in enumerate(views)
        ],
        "structure": [
            {"X": place, "observations": [{"observationId": 90 - i} for i in track] or ""}
            for place, track in sparse_points(views)
        ],
    }


def write_sfm(path, scene):
    path.write_text(
        json.dumps(json.loads(json.dumps(scene), parse_int=str, parse_float=str), indent=1)
    )


def transforms_of(views):
    """nerfstudio's scene, without points."""

    def matrix(v):
        right, down, forward = v.rotation
        return [*([right[i], -down[i], -forward[i], v.position[i]] for i in range(3)), [0, 0, 0, 1]]

    v = views[0]
    camera = {"w": v.width, "h": v.height, "fl_x": v.focal, "fl_y": v.focal, "k1": v.radial}
    frames = [{"file_path": f"./images/{v.name}", "transform_matrix": matrix(v)} for v in views]
    centre = {"cx": v.width / 2, "cy": v.height / 2}
    return {"camera_model": "OPENCV", **camera, **centre, "frames": frames}


def write_nerfstudio(folder, views, **more):
    folder.mkdir(exist_ok=True)
    points = [" ".join(map(str, place)) for place, _ in sparse_points(views)]
    head = ["ply", "format ascii 1.0", f"element vertex {len(points)}"]
    head += [*(f"property float {axis}" for axis in "xyz"), "end_header"]
    (folder / "sparse_pc.ply").write_text("\n".join([*head, *points, ""]))
    scene = {**transforms_of(views), "ply_file_path": "sparse_pc.ply", **more}
    (folder / "transforms.json").write_text(json.dumps(scene, indent=1))
