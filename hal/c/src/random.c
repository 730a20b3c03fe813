/* Random numbers. Traces rest on the sequence that a seed gives, so it must never change. */
#include "internal.h"

enum { NOISE_BITS = 128 };

static uint32_t random_state, first_state, stream_draws[HAL_STREAMS];

#define WEYL_STEP 0x9E3779B9u

/* MurmurHash3's finaliser. */
static uint32_t scrambled(uint32_t value) {
    value = (value ^ value >> 16) * 0x85EBCA6Bu;
    value = (value ^ value >> 13) * 0xC2B2AE35u;
    return value ^ value >> 16;
}

/* With a Weyl sequence under it, any seed is good, and the period is 2^32. */
uint32_t hal_random(void) {
    return scrambled(random_state += WEYL_STEP);
}

uint32_t hal_random_from(int stream) {
    if (stream < 0 || stream >= HAL_STREAMS)
        hal_panic("there is no random stream %d; they are 0 to %d", stream, HAL_STREAMS - 1);
    if (!stream)
        return hal_random();
    uint32_t start = scrambled(first_state ^ scrambled((uint32_t)stream));
    return scrambled(start + ++stream_draws[stream] * WEYL_STEP);
}

uint32_t hal_random_below(uint32_t limit) {
    uint32_t value = hal_random();
    return limit ? value % limit : 0;
}

void hal_random_seed(uint32_t seed) {
    random_state = first_state = seed;
    memset(stream_draws, 0, sizeof stream_draws);
}

void hal_random_init(void) {
    /* The ring oscillator's bit is biased, and slower than the CPU, so stir in many, spaced out. */
    for (int bit = hwlink_seed(&hal_link, &random_state) ? 0 : NOISE_BITS; bit; bit--) {
        hal_sleep_us(1);
        random_state = hal_random() ^ (ROSC_RANDOMBIT & 1);
    }
    first_state = random_state;
}
