import triton
import triton.language as tl

HALF = tl.constexpr(0.5)


@triton.jit
def halve(x):
    return x * HALF
