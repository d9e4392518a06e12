#!/usr/bin/env python3
"""Writes a Chakra trace of one training step on four GPUs, with nothing but Python.

Ranks 0 and 1 are the first stage of a pipeline, and ranks 2 and 3 the second. Each stage
all-reduces its gradients in a group of its own. Usage: write_trace.py FOLDER
"""

import json
import sys
from pathlib import Path

COMPUTE, SEND, RECEIVE, COLLECTIVE = 4, 5, 6, 7
ALL_REDUCE = 0
MIB = 1 << 20
GROUPS = {"1": [0, 1], "2": [2, 3]}


def varint(number: int) -> bytes:
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + varint(rest) if rest else bytes([low])


def field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + record(value.encode() if isinstance(value, str) else value)


def record(message: bytes) -> bytes:
    return varint(len(message)) + message


def node(number: int, name: str, kind: int, after: list[int], microseconds: int = 0,
         **attributes: int | str) -> bytes:
    message = field(1, number) + field(2, name) + field(3, kind)
    message += field(5, b"".join(map(varint, after))) + field(7, microseconds)
    for key, value in attributes.items():
        message += field(10, field(1, key) + field(29 if isinstance(value, str) else 9, value))
    return record(message)


def first_stage(rank: int) -> list[bytes]:
    return [
        node(1, "forward", COMPUTE, [], 100),
        node(2, "activations", SEND, [1], comm_dst=rank + 2, comm_size=MIB),
        node(3, "their gradients", RECEIVE, [2], comm_src=rank + 2, comm_size=MIB),
        node(4, "backward", COMPUTE, [3], 200),
        node(5, "weights", COLLECTIVE, [4], comm_type=ALL_REDUCE, comm_size=4 * MIB, pg_name="1"),
    ]


def second_stage(rank: int) -> list[bytes]:
    return [
        node(1, "activations", RECEIVE, [], comm_src=rank - 2, comm_size=MIB),
        node(2, "forward and backward", COMPUTE, [1], 300),
        node(3, "their gradients", SEND, [2], comm_dst=rank - 2, comm_size=MIB),
        node(4, "weights", COLLECTIVE, [2], comm_type=ALL_REDUCE, comm_size=4 * MIB, pg_name="2"),
    ]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "groups.json").write_text(json.dumps(GROUPS) + "\n")
    for rank in range(4):
        nodes = first_stage(rank) if rank < 2 else second_stage(rank)
        (folder / f"step.{rank}.et").write_bytes(record(field(1, "0.0.4")) + b"".join(nodes))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
