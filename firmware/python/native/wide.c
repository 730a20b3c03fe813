/* 64-bit arithmetic, which the kit seldom needs, so that no compiler's library is linked in. */
#include <stdint.h>

uint64_t __udivmoddi4(uint64_t dividend, uint64_t divisor, uint64_t *remainder) {
    uint64_t rest = 0;
    for (int bit = 0; bit < 64; bit++) {
        rest = rest << 1 | dividend >> 63;
        dividend <<= 1;
        if (rest >= divisor) {
            rest -= divisor;
            dividend |= 1;
        }
    }
    *remainder = rest;
    return dividend;
}

int64_t __divmoddi4(int64_t dividend, int64_t divisor, int64_t *remainder) {
    uint64_t rest, size = __udivmoddi4((uint64_t)(dividend < 0 ? -dividend : dividend),
                                       (uint64_t)(divisor < 0 ? -divisor : divisor), &rest);
    *remainder = (int64_t)(dividend < 0 ? -rest : rest);
    return (int64_t)((dividend < 0) != (divisor < 0) ? -size : size);
}

#ifdef __ARM_ARCH_6M__

/* In halves of 16 bits, as the Cortex-M0+ keeps only the low word of a product. */
uint64_t __aeabi_lmul(uint64_t a, uint64_t b) {
    uint32_t a0 = (uint16_t)a, a1 = (uint32_t)a >> 16, b0 = (uint16_t)b, b1 = (uint32_t)b >> 16;
    uint32_t high = a1 * b1 + (uint32_t)(a >> 32) * (uint32_t)b + (uint32_t)a * (uint32_t)(b >> 32);
    return ((uint64_t)high << 32) + a0 * b0 + ((uint64_t)(a1 * b0) << 16) +
           ((uint64_t)(a0 * b1) << 16);
}

#else /* the RP2040's are in the HAL's divide.S */

#define DIVIDE_WIDE(name, routine)                                                                 \
    __attribute__((naked)) void name(void) {                                                       \
        __asm__("push {r0-r4, lr}\n add r4, sp, #8\n str r4, [sp]\n bl " #routine "\n"             \
                "add sp, #8\n pop {r2-r4, pc}");                                                   \
    }
DIVIDE_WIDE(__aeabi_uldivmod, __udivmoddi4)
DIVIDE_WIDE(__aeabi_ldivmod, __divmoddi4)

#endif
