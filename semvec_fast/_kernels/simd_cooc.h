#include "simd.h"

#ifdef __GNUC__
#define highest_bit(bits) (63 - __builtin_clzll(bits))
#else
PRIMITIVE int highest_bit(uint64_t bits) { int n = 0; while (bits >>= 1) n++; return n; }
#endif
