// A runtime library that turns on flush-to-zero when it loads, as -ffast-math makes it do.
#include <xmmintrin.h>

namespace {

[[gnu::constructor]] void Load() { _mm_setcsr(_mm_getcsr() | 0x8040); }

}  // namespace
