"""One JVM for each Python process, and the requests that J48Server.java answers."""

import atexit
import os
import struct
import subprocess
import tempfile
import threading
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from dataworth_weka.installation import WekaError, server_command

Floats = NDArray[np.float64]
TRAIN, PREDICT = b"T", b"P"


def train(options: str, levels: list[int], rows: Floats, weights: Floats) -> tuple[bytes, float]:
    """The serialised tree, and the CPU seconds of building it.

    `levels` counts the values of each column, and is 0 for a numeric one. The last column is the class.
    """
    answer = _ask(TRAIN, _block(options.encode()), *_table(levels, np.column_stack([rows, weights])))
    return answer[8:], struct.unpack(">d", answer[:8])[0]


def predict(tree: bytes, levels: list[int], features: Floats) -> Floats:
    """The probability of each class for each row."""
    unknown_class, weight = np.full(len(features), np.nan), np.ones(len(features))
    answer = _ask(PREDICT, _block(tree), *_table(levels, np.column_stack([features, unknown_class, weight])))
    return np.frombuffer(answer, ">f8").astype(np.float64).reshape(-1, levels[-1])


def _block(content: bytes) -> bytes:
    return struct.pack(">i", len(content)) + content


def _table(levels: list[int], weighted_rows: Floats) -> tuple[bytes, bytes]:
    shape = np.array([len(levels), *levels, len(weighted_rows)], ">i4")
    return shape.tobytes(), weighted_rows.astype(">f8").tobytes()


class _Server:
    def __init__(self) -> None:
        self.log = tempfile.TemporaryFile()  # noqa: SIM115  It lives as long as the process.
        # In its own process group, Java does not receive Ctrl-C. It exits when its input is closed.
        self.process = subprocess.Popen(
            server_command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            process_group=0,
        )

    def ask(self, request: tuple[bytes, ...]) -> tuple[bool, bytes]:
        """Whether the request succeeded, and the answer or Weka's complaint."""
        assert self.process.stdin is not None
        with suppress(BrokenPipeError):
            self.process.stdin.writelines(request)
            self.process.stdin.flush()
        succeeded, length = struct.unpack(">?i", self._read(5))
        return succeeded, self._read(length)

    def _read(self, count: int) -> bytes:
        assert self.process.stdout is not None
        content: bytes = self.process.stdout.read(count)
        if len(content) == count:
            return content
        status = self.process.wait()
        self.log.seek(0)
        said = " ".join(self.log.read(300).decode(errors="replace").split())
        if "OutOfMemoryError" in said:
            raise WekaError("Java ran out of memory. Give it more, for example with JDK_JAVA_OPTIONS=-Xmx8g.")
        raise WekaError(f"Java ended with status {status}. {said}".strip())

    def stop(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError), self.log, self.process:
            pass


_server: _Server | None = None
_lock = threading.Lock()


def _ask(*request: bytes) -> bytes:
    global _server
    with _lock:
        _server = _server or _Server()
        try:
            succeeded, answer = _server.ask(request)
        except BaseException:  # An interrupted request leaves the pipes out of step.
            stop()
            raise
    if not succeeded:
        raise WekaError(f"Weka reported an error: {answer.decode(errors='replace')}")
    return answer


@atexit.register
def stop() -> None:
    """End the JVM. The next fit starts another."""
    global _server
    if _server is not None:
        _server.stop()
        _server = None


def _leave_to_parent() -> None:
    global _server, _lock
    _server, _lock = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
