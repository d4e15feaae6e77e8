"""CuPy's side of warm_start.c: prints the nanoseconds from the source in argv[1] to a launchable kernel."""

import sys
import time

import cupy

out = cupy.asarray([0], dtype=cupy.int32)
cupy.cuda.Device().synchronize()
began = time.perf_counter_ns()
kernel = cupy.RawKernel(sys.argv[1], "store")
kernel.compile()
took = time.perf_counter_ns() - began
kernel((1,), (1,), (out,))
assert out.get()[0] == 42
print(took)
