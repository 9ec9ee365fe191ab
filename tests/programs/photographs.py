# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes stereo photographs from JPEG files."""

import struct


def with_segment(jpeg: bytes, n: int, payload: bytes) -> bytes:
    return jpeg[:2] + struct.pack(">BBH", 0xFF, 0xE0 + n, 2 + len(payload)) + payload + jpeg[2:]


def mpo_of(images: list[tuple[bytes, int]], order: str = "<") -> bytes:
    """Each image has its viewpoint's number, or 0 for a thumbnail. `order` is struct's."""
    header = b"MPF\0" + (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8)

    def directory(tag: int, kind: int, count: int, value: int, following: int = 0) -> bytes:
        return struct.pack(f"{order}HHHIII", 1, tag, kind, count, value, following)

    def first(entries: bytes) -> bytes:
        index = directory(0xB002, 7, len(entries), 44, 26) + directory(0xB101, 4, 1, images[0][1])
        return with_segment(images[0][0], 2, header + index + entries)

    rest = [with_segment(jpeg, 2, header + directory(0xB101, 4, 1, n)) for jpeg, n in images[1:]]
    entries, start = b"", 0
    for image, (_, number) in zip([first(bytes(16 * len(images))), *rest], images, strict=True):
        kind = 0x020002 if number else 0x010001
        entries += struct.pack(f"{order}4I", kind, len(image), max(start - 10, 0), 0)
        start += len(image)
    return first(entries) + b"".join(rest)


def with_exif(jpeg, orientation):
    entry = struct.pack(">HHIHH", 0x112, 3, 1, orientation, 0)
    body = b"Exif\0\0MM\0*" + struct.pack(">IH", 8, 1) + entry + bytes(4)
    return jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(body) + 2) + body + jpeg[2:]
