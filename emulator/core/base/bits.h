// Bit tricks and compiler hints. Nothing here knows of the chip.
#pragma once
#include <stdint.h>

#ifdef __GNUC__
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
static inline int lowest_bit(uint64_t x) {
    return __builtin_ctzll(x);
}
static inline int highest_bit(uint64_t x) {
    return 63 - __builtin_clzll(x);
}
#else
#include <intrin.h>
#define LIKELY(x) (x)
#define UNLIKELY(x) (x)
static inline int lowest_bit(uint64_t x) {
    unsigned long index;
    _BitScanForward64(&index, x);
    return (int)index;
}
static inline int highest_bit(uint64_t x) {
    unsigned long index;
    _BitScanReverse64(&index, x);
    return (int)index;
}
#endif

#define NEVER UINT64_MAX
#define BIT(n) (1u << (n))
#define BIT64(n) (1ull << (n))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define FOR_EACH_BIT(index, mask)                                                                  \
    for (uint64_t rest_ = (mask), index; rest_ && (index = lowest_bit(rest_), 1);                  \
         rest_ &= rest_ - 1)

static inline unsigned count_bits(uint32_t mask) {
    unsigned count = 0;
    for (; mask; mask &= mask - 1)
        count++;
    return count;
}

static inline uint32_t sign_extend(uint32_t value, int bits) {
    return (value ^ BIT(bits - 1)) - BIT(bits - 1);
}

static inline uint32_t rotate_left(uint32_t v, uint32_t n) {
    return v << (n & 31) | v >> (-n & 31);
}

static inline uint32_t swap_bytes(uint32_t data, uint32_t size) {
    uint32_t word = data << 24 | (data & 0xff00) << 8 | (data >> 8 & 0xff00) | data >> 24;
    return word >> (32 - 8 * size);
}

static inline uint32_t reverse_bits(uint32_t v) {
    v = (v >> 1 & 0x55555555) | (v & 0x55555555) << 1;
    v = (v >> 2 & 0x33333333) | (v & 0x33333333) << 2;
    v = (v >> 4 & 0x0f0f0f0f) | (v & 0x0f0f0f0f) << 4;
    v = (v >> 8 & 0x00ff00ff) | (v & 0x00ff00ff) << 8;
    return rotate_left(v, 16);
}
