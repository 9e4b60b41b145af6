"""Messages between the window and its own workers.

Large arrays travel apart from the pickle, since copying them into it would hold Python's lock, and
with it the window.
"""

import pickle
from typing import Any

_LARGE = 100_000  # bytes


def send(connection: Any, message: object) -> None:
    apart: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if large := buffer.raw().nbytes > _LARGE:
            apart.append(buffer.raw())
        return not large

    connection.send((pickle.dumps(message, 5, buffer_callback=stays_inside), len(apart)))
    for buffer in apart:
        connection.send_bytes(buffer)


def receive(connection: Any) -> Any:
    body, count = connection.recv()
    return pickle.loads(body, buffers=[bytearray(connection.recv_bytes()) for _ in range(count)])
