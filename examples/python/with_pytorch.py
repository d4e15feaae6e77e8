"""cuseam and PyTorch on each other's memory, through ctypes and with no copy.

Usage: python3 with_pytorch.py [PATH/TO/libcuseam.so]
"""

import argparse
import ctypes
import sys
from ctypes import Structure, byref, c_char_p, c_float, c_int32, c_size_t, c_uint32, c_uint64, c_void_p

SKIPPED = 77
NO_COMPILER = 21  # CUSEAM_ERROR_NO_COMPILER
COUNT = 1 << 20
BLOCK = 256

KERNEL = b"""
extern "C" __global__ void scale(float *out, const float *in, float by, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = by * in[i];
}
"""


class Handle(Structure):
    """Any 8-byte Opaque handle. Its bits are CUDA's, so PyTorch's numbers go in as they are."""

    _fields_ = (("bits", c_uint64),)


class Source(Structure):
    """The start of cuseam_source. The fields past struct_size take their defaults."""

    _fields_ = (("struct_size", c_uint32), ("reserved", c_uint32), ("name", c_char_p), ("text", c_char_p))


class LaunchConfig(Structure):
    """cuseam_launch_config."""

    _fields_ = (
        ("struct_size", c_uint32),
        ("flags", c_uint32),
        ("grid", c_uint32 * 3),
        ("block", c_uint32 * 3),
        ("cluster", c_uint32 * 3),
        ("shared_size", c_uint32),
    )


class CuseamError(RuntimeError):
    """A failed call, with its status and the library's message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Cuseam:
    """The library. Give each argument as a ctypes value of its C type."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.cuseam_last_error.restype = c_char_p

    def call(self, name: str, *arguments: object) -> None:
        """Call cuseam_NAME, and raise if it fails."""
        status = getattr(self.library, f"cuseam_{name}")(*arguments)
        if status != 0:
            raise CuseamError(status, self.library.cuseam_last_error().decode(errors="replace"))

    def launch(
        self, gpu: c_void_p, kernel: Handle, stream: Handle, *values: Handle | c_float | c_int32
    ) -> None:
        """Do what CUSEAM_LAUNCH does, with a thread for each of COUNT items."""
        config = LaunchConfig(ctypes.sizeof(LaunchConfig), grid=(COUNT // BLOCK, 1, 1), block=(BLOCK, 1, 1))
        addresses = (c_void_p * len(values))(*map(ctypes.addressof, values))
        sizes = (c_size_t * len(values))(*map(ctypes.sizeof, values))
        self.call("launch", gpu, kernel, byref(config), stream, addresses, sizes, c_size_t(len(values)))


class FloatArray:
    """Shows cuseam's memory to any library that knows the CUDA array interface."""

    def __init__(self, memory: Handle, count: int) -> None:
        self.__cuda_array_interface__ = {
            "version": 2,
            "shape": (count,),
            "typestr": "<f4",
            "data": (memory.bits, False),
        }


def run(cuseam: Cuseam, instance: c_void_p) -> int:
    """Return the exit code."""
    gpu, module, scale, memory = c_void_p(), Handle(), Handle(), Handle()
    try:
        cuseam.call("device_open", instance, b"cuda:0", byref(gpu))
        import torch
    except (CuseamError, ImportError) as error:
        print(f"skipped: {error}", file=sys.stderr)
        return SKIPPED
    if not torch.cuda.is_available():
        print("skipped: this PyTorch cannot use the GPU", file=sys.stderr)
        return SKIPPED

    source = Source(ctypes.sizeof(Source), name=b"scale.cu", text=KERNEL)
    cuseam.call("module_compile", gpu, byref(source), byref(module))
    cuseam.call("module_function", gpu, module, b"scale", byref(scale))
    cuseam.call("alloc", gpu, c_uint64(4 * COUNT), byref(memory))
    view = torch.as_tensor(FloatArray(memory, COUNT), device="cuda:0")

    # All work is on one stream, so neither library waits for the other. A stream is borrowed with one call,
    # and a pointer with none.
    theirs = torch.cuda.Stream(device=0)
    stream = Handle(theirs.cuda_stream)
    cuseam.call("stream_borrow", gpu, stream)
    with torch.cuda.stream(theirs):
        expected = torch.arange(COUNT, dtype=torch.float32, device="cuda:0")
        tensor = expected.clone()
        pointer = Handle(tensor.data_ptr())
        cuseam.launch(gpu, scale, stream, pointer, pointer, c_float(2), c_int32(COUNT))
        cuseam.launch(gpu, scale, stream, memory, pointer, c_float(3), c_int32(COUNT))
        wrong_in_tensor = int((tensor != 2 * expected).sum())
        wrong_in_memory = int((view != 6 * expected).sum())
    cuseam.call("stream_destroy", gpu, stream)  # only forgets it

    copied = view.data_ptr() != memory.bits
    print(f"cuseam's kernel on PyTorch's tensor: {wrong_in_tensor} wrong of {COUNT}")
    place = "copied" if copied else "in place"
    print(f"PyTorch on cuseam's memory, {place}: {wrong_in_memory} wrong of {COUNT}")
    return 1 if wrong_in_tensor or wrong_in_memory or copied else 0


def main() -> int:
    """Return the exit code."""
    parser = argparse.ArgumentParser(description="Runs cuseam and PyTorch on each other's memory.")
    parser.add_argument(
        "library", nargs="?", default="cuseam.dll" if sys.platform == "win32" else "libcuseam.so.1"
    )
    try:
        cuseam = Cuseam(parser.parse_args().library)
    except OSError as error:
        print(f"skipped: {error}; give the library's path as the argument", file=sys.stderr)
        return SKIPPED

    instance = c_void_p()
    cuseam.call("instance_create", None, byref(instance))
    try:
        return run(cuseam, instance)
    except CuseamError as error:
        skipped = error.status == NO_COMPILER
        print(f"{'skipped' if skipped else 'failed'}: {error}", file=sys.stderr)
        return SKIPPED if skipped else 1
    finally:
        cuseam.call("instance_destroy", instance)


if __name__ == "__main__":
    sys.exit(main())
