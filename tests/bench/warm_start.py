"""The peers of warm_start.c. Usage: warm_start.py cupy|cuda.core SOURCE

Prints the nanoseconds from the source to a launchable kernel, in a process whose device is open.
"""

import os
import sys
import time

import cupy


def with_cupy(source: str, out: cupy.ndarray) -> int:
    began = time.perf_counter_ns()
    kernel = cupy.RawKernel(source, "store")
    kernel.compile()
    took = time.perf_counter_ns() - began
    kernel((1,), (1,), (out,))
    return took


def with_cuda_core(source: str, out: cupy.ndarray) -> int:
    """cuda.core refuses to cache a source that has an include path, so it runs only those without headers."""
    from cuda import core  # noqa: PLC0415 (CuPy's side must run where this is missing)
    from cuda.core.utils import FileStreamProgramCache  # noqa: PLC0415

    device = core.Device()
    device.set_current()
    stream = device.create_stream()
    began = time.perf_counter_ns()
    cache = FileStreamProgramCache(os.environ["WARM_CUDA_CORE_CACHE"])
    program = core.Program(source, "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    kernel = program.compile("cubin", cache=cache).get_kernel("store")
    took = time.perf_counter_ns() - began
    core.launch(stream, core.LaunchConfig(grid=1, block=1), kernel, out.data.ptr)
    stream.sync()
    return took


result = cupy.asarray([0], dtype=cupy.int32)
cupy.cuda.Device().synchronize()
nanoseconds = {"cupy": with_cupy, "cuda.core": with_cuda_core}[sys.argv[1]](sys.argv[2], result)
assert result.get()[0] == 42
print(nanoseconds)
