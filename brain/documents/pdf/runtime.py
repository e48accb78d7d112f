"""Settings for onnxruntime, which PyMuPDF's layout model and rapidocr both load."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@contextmanager
def single_threaded_sessions() -> Iterator[None]:
    """Give one thread to each model loaded in here: work is spread over processes instead.

    PyMuPDF has no option for this, and its default pool spins on every core of every process.
    """
    import onnxruntime

    original = onnxruntime.SessionOptions

    def one_thread() -> object:
        options = original()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        return options

    onnxruntime.SessionOptions = one_thread
    try:
        yield
    finally:
        onnxruntime.SessionOptions = original
