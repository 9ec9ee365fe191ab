# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes small ONNX files that have the inputs and outputs of the learned models."""

from array import array

FLOAT, INT64, FLOAT16 = 1, 7, 10


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """A protobuf message, from pairs of a field's number and an integer, text or bytes."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            value = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(value)) + value
    return encoded


class Graph:
    """In a shape, a string is a size that is left open."""

    def __init__(self):
        self.fields, self.metadata = [(2, "test")], {}

    def new_name(self):
        return f"value{len(self.fields)}"

    def declare(self, field, name, shape, kind):
        dims = ((1, message((2 if isinstance(size, str) else 1, size))) for size in shape)
        tensor = message((1, kind), (2, message(*dims)))
        self.fields.append((field, message((1, name), (2, message((1, tensor))))))
        return name

    def input(self, name, shape, kind=FLOAT):
        return self.declare(11, name, shape, kind)

    def output(self, name, shape, value, kind=FLOAT):
        self.fields.append((1, message((1, value), (2, name), (4, "Identity"))))
        self.declare(12, name, shape, kind)
        return self

    def constant(self, values, shape=None, kind=FLOAT):
        name, data = self.new_name(), array("f" if kind == FLOAT else "q", values).tobytes()
        dims = ((1, size) for size in ([len(values)] if shape is None else shape))
        self.fields.append((5, message(*dims, (2, kind), (8, name), (9, data))))
        return name

    def constant_output(self, name, shape, values):
        return self.output(name, shape, self.constant(values, shape))

    def node(self, operator, *inputs, **attributes):
        """Attributes are integers or lists of them. An input that is a number is a constant."""
        inputs = [i if isinstance(i, str) else self.constant([i], ()) for i in inputs]
        name = self.new_name()
        fields = [*((1, i) for i in inputs), (2, name), (4, operator)]
        for key, value in attributes.items():
            if isinstance(value, int):
                fields.append((5, message((1, key), (3, value), (20, 2))))
            else:
                fields.append((5, message((1, key), *((8, v) for v in value), (20, 7))))
        self.fields.append((1, message(*fields)))
        return name

    def channel(self, image, index, keeps_axis=True):
        indices = self.constant([index], (1,) if keeps_axis else (), INT64)
        return self.node("Gather", image, indices, axis=1)

    def save(self, path):
        metadata = ((14, message((1, key), (2, value))) for key, value in self.metadata.items())
        graph = message(*self.fields)
        path.write_bytes(message((1, 8), (8, message((2, 13))), (7, graph), *metadata))


def channel_model(names, size=("h", "w"), index=0, gain=1, rank=4, activation="Identity"):
    """Each of its outputs, whose names follow the input's, is a channel of the input."""
    graph = Graph()
    image = graph.input(names[0], (1, 3, *size))
    value = graph.node(activation, graph.node("Mul", graph.channel(image, index, rank == 4), gain))
    for i, name in enumerate(names[1:]):
        graph.output(name, (1, 1, *size)[4 - rank :], graph.node("Neg", value) if i else value)
    return graph


def moge(size=("h", "w"), scale_name="scale", scale=2.5, has_normals=False):
    """Its point map is the picture: R, G and B from 0 to 1 are x, y and z from -4 to 4.

    A point is masked where B is 0. With num_tokens, the scale is multiplied by that over 3600.
    """
    graph = Graph()
    image = graph.input("image", (1, 3, *size))
    points = graph.node("Sub", graph.node("Mul", image, 8), 4)
    graph.output("points", (1, *size, 3), graph.node("Transpose", points, perm=(0, 2, 3, 1)))
    is_valid = graph.node("Greater", graph.channel(image, 2, False), 0.001)
    graph.output("mask", (1, *size), graph.node("Cast", is_valid, to=FLOAT))
    if has_normals:
        normal = graph.constant([0.6, 0, -0.8], (1, 3, 1, 1))
        normals = graph.node("Add", graph.node("Mul", image, 0), normal)
        graph.output("normal", (1, *size, 3), graph.node("Transpose", normals, perm=(0, 2, 3, 1)))
    value = graph.constant([scale])
    if isinstance(size[0], str):
        tokens = graph.node("Cast", graph.input("num_tokens", (), INT64), to=FLOAT)
        value = graph.node("Mul", value, graph.node("Div", tokens, 3600))
    return graph.output(scale_name, (1,), value) if scale_name else graph


def yolo(boxes, names=("cube", "ball"), side=64, count=84):
    """`boxes` has the centre, size, class and score of each candidate that is not empty."""
    graph = Graph()
    graph.input("images", (1, 3, side, side))
    rows = [[0.0] * count for _ in range(4 + len(names))]
    for i, (*box, label, score) in enumerate(boxes):
        for row, value in (*enumerate(box), (4 + label, score)):
            rows[row][count - 1 - 5 * i] = value
    graph.metadata["names"] = str(dict(enumerate(names)))
    return graph.constant_output("output0", (1, len(rows), count), sum(rows, []))


def mask_rcnn(boxes, scores):
    graph = Graph()
    graph.input("input", (1, 3, "h", "w"))
    graph.constant_output("boxes", (len(boxes), 4), [value for box in boxes for value in box])
    graph.constant_output("scores", (len(boxes),), scores)
    return graph.constant_output("masks", (len(boxes), 1, 1, 1), scores)


def roma(shift, width=64, height=32):
    """Matches each pixel at `shift` of the width to its left. The top half is certain."""
    graph = Graph()
    for name in ("im_A", "im_B"):
        graph.input(name, (1, 3, height, width))
    for name, step in (("coarse", 8), ("fine", 4)):
        w, h = width // step, height // step
        cells = [(x, y) for y in range(h) for x in range(w)]
        flow = [(2 * x + 1) / w - 1 - 2 * shift for x, _ in cells]
        flow += [(2 * y + 1) / h - 1 for _, y in cells]
        graph.constant_output(f"{name}_flow", (1, 2, h, w), flow)
        logits = [4 if y < h // 2 else -4 for _, y in cells]
        graph.constant_output(f"{name}_certainty", (1, 1, h, w), logits)
    return graph
