/* Angles, roots, easing and random numbers. */
#include "kit_internal.h"

/* Bhaskara's ratio of two parabolas, which is within 1/256 of the sine after rounding. */
int kit_sin(int degrees) {
    int angle = floor_mod(degrees, 360);
    int arch = angle % 180 * (180 - angle % 180);
    int divisor = 40500 - arch;
    int size = (4 * KIT_PIXEL * arch + divisor / 2) / divisor;
    return angle < 180 ? size : -size;
}

int kit_cos(int degrees) {
    return kit_sin(degrees % 360 + 90);
}

static uint32_t magnitude(int value) {
    return value < 0 ? 0u - (uint32_t)value : (uint32_t)value;
}

/* Within an octant, for a slope t: 45 t + t (1 - t) (14 + 3.8 t), which errs by 0.1 degrees. */
int kit_atan2(int y, int x) {
    bool steep = magnitude(y) > magnitude(x);
    uint32_t rise = magnitude(steep ? x : y), run = magnitude(steep ? y : x);
    for (; run >> 20; run >>= 1)
        rise >>= 1;
    int t = run ? (int)((rise << 12) / run) : 0;
    int bulge = (t * (4096 - t) >> 12) * (14 * 4096 + t * 19 / 5) >> 12;
    int degrees = (45 * t + bulge + 2048) >> 12;
    degrees = steep ? 90 - degrees : degrees;
    degrees = x < 0 ? 180 - degrees : degrees;
    return y < 0 && degrees ? 360 - degrees : degrees;
}

int kit_sqrt(uint32_t value) {
    uint32_t root = 0, bit = value >> 16 ? 1u << 30 : 1u << 14;
    for (; bit; bit >>= 2) {
        uint32_t trial = root + bit;
        root >>= 1;
        if (value >= trial) {
            value -= trial;
            root += bit;
        }
    }
    return (int)root;
}

enum { WHOLE_BITS = 12, WHOLE = 1 << WHOLE_BITS };

static int times(int a, int b) {
    return a * b / WHOLE;
}

/* It falls for half the time, and then hops twice: a ninth as high, and a thirty-sixth. */
static int bounce(int t) {
    int top = t < WHOLE / 2 ? 0 : t < WHOLE * 5 / 6 ? WHOLE * 2 / 3 : WHOLE * 11 / 12;
    int half_span = !top ? WHOLE / 2 : t < WHOLE * 5 / 6 ? WHOLE / 6 : WHOLE / 12;
    return kit_min(WHOLE - 4 * (times(half_span, half_span) - times(t - top, t - top)), WHOLE);
}

static int eased(kit_easing easing, int t) {
    int rest = WHOLE - t;
    switch (easing) {
    case KIT_EASE_IN:
        return times(t, t);
    case KIT_EASE_OUT:
        return WHOLE - times(rest, rest);
    case KIT_EASE_IN_OUT:
        return times(times(t, t), 3 * WHOLE - 2 * t);
    case KIT_OVERSHOOT:
        return WHOLE - times(times(rest, rest), 3 * rest - 2 * WHOLE);
    case KIT_BOUNCE:
        return bounce(t);
    default:
        return t;
    }
}

int kit_ease(kit_easing easing, int from, int to, int frame, int frames) {
    if (frame >= frames || frames <= 0)
        return to;
    int t = (int)(((int64_t)kit_max(frame, 0) << WHOLE_BITS) / frames);
    return from + (int)((((int64_t)to - from) * eased(easing, t) + WHOLE / 2) >> WHOLE_BITS);
}

int kit_random_from(int stream, int low, int high) {
    if (high <= low)
        return low;
    uint32_t value = hal_random_from(stream), count = (uint32_t)high - (uint32_t)low + 1;
    return (int)((uint32_t)low + (count ? value % count : 0));
}

int kit_random(int low, int high) {
    return kit_random_from(0, low, high);
}

int kit_effect_random(int limit) {
    static uint32_t state;
    state = state * 1664525 + 1013904223;
    return (int)((state >> 16) * (uint32_t)limit >> 16);
}
