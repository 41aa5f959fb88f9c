"""A backend for Neg and Identity with the fault that `args=fault=NAME` names."""

import ctypes
import os
from typing import Any

import numpy

LIBC = ctypes.CDLL(None)
LIBC.malloc.restype = ctypes.c_void_p
# The place of MXCSR in glibc's fenv_t, and its bits that flush subnormal numbers to zero.
MXCSR = 7
FLUSH_TO_ZERO = 0x8040


def flush_to_zero() -> None:
    libm = ctypes.CDLL("libm.so.6")
    environment = (ctypes.c_uint32 * 8)()
    libm.fegetenv(environment)
    environment[MXCSR] |= FLUSH_TO_ZERO
    libm.fesetenv(environment)
    assert numpy.float32(1e-30) * numpy.float32(1e-10) == 0


class Prepared:
    def __init__(self, computes: bool, fault: str) -> None:
        self.computes = computes
        self.fault = fault

    def run(self, inputs: list[Any]) -> list[Any]:
        x = inputs[0]
        if self.fault == "numpy":
            y = numpy.empty_like(x)
            return [numpy.negative(x, out=y) if self.computes else y]
        if self.fault == "malloc":
            # malloc() keeps its own pointers in the first bytes of a free block.
            block = LIBC.malloc(x.nbytes + 32)
            if self.computes:
                ctypes.memmove(block + 32, (-x).tobytes(), x.nbytes)
            y = numpy.frombuffer(ctypes.string_at(block + 32, x.nbytes), x.dtype)
            LIBC.free(ctypes.c_void_p(block))
            return [y]
        if self.fault == "flushes":
            return [x]
        if self.fault == "chatty":
            for _ in range(40):
                os.write(1, b"x" * (1 << 20))
            print("\nlast words")
            return [x]
        y = -x
        if self.fault == "overwrites":
            ctypes.memset(x.ctypes.data, 0, x.itemsize)
        return [y]


def prepare(model: Any, device: str, fault: str = "") -> Prepared:
    if fault == "flushes":
        flush_to_zero()
    return Prepared(model.graph.name != "lazy", fault)
