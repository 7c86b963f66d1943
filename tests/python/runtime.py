"""Runs models in ONNX Runtime, in worker processes, because a bad model can crash it."""

import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import onnxruntime

_this_thread = threading.local()


class RunError(Exception):
    """ONNX Runtime refused a model or its inputs, or crashed."""


def open_session(model):
    """A session that runs the graph as written, with no optimizations of its own."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"], enable_fallback=0
    )


def run_in_this_process(model, feeds):
    """The outputs by name, for each feed."""
    try:
        session = open_session(model)
        names = [output.name for output in session.get_outputs()]
        return [dict(zip(names, session.run(None, feed), strict=True)) for feed in feeds]
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise RunError(str(error)) from None


def isolated(function, *arguments):
    """Calls `function` in the calling thread's worker process, which is replaced if it dies."""
    if getattr(_this_thread, "worker", None) is None:
        _this_thread.worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    try:
        return _this_thread.worker.submit(function, *arguments).result()
    except BrokenProcessPool:
        _this_thread.worker = None
        raise RunError("ONNX Runtime crashed") from None


def run(model, feeds):
    return isolated(run_in_this_process, model, feeds)


def runs_with(model, feeds):
    """The feeds on which the model runs: it may index an empty axis, for one."""

    def runs(feed):
        try:
            return bool(run(model, [feed]))
        except RunError:
            return False

    return [feed for feed in feeds if runs(feed)]


def map_on_all_cores(function, items):
    """Threads suffice: they spend their time waiting for onnxfold or for a worker."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(function, items))
