/* The HAL's display, speaker and buttons, on a chip that MicroPython has started and still owns. */
#include "binding.h"
#include "internal.h"

#define VECTORS ((void (**)(void))CPU_VTOR + 16)

void hal_display_irq(void);
void hal_speaker_irq(void);

static void (*their_handlers[2])(void);
static uint32_t sound_digest;
static bool sounded;

void hal_sleep_us(uint32_t duration_us) {
    for (uint32_t start_us = TIMER_TIMERAWL; TIMER_TIMERAWL - start_us <= duration_us;) {
    }
}

/* The pico-sdk leaves it to a handler to keep the divider's state. Writing the results back ends
 * the division that writing the operands starts. */
static void speaker_irq(void) {
#ifdef BOARD_RP2040
    enum { UDIVIDEND, UDIVISOR, QUOTIENT = 4, REMAINDER, CSR, READY = 1 };
    volatile uint32_t *divider = &REG(SIO_BASE + 0x60);
    while (!(divider[CSR] & READY)) {
    }
    uint32_t dividend = divider[UDIVIDEND], divisor = divider[UDIVISOR];
    uint32_t remainder = divider[REMAINDER], quotient = divider[QUOTIENT];
    hal_speaker_irq();
    divider[UDIVIDEND] = dividend;
    divider[UDIVISOR] = divisor;
    divider[REMAINDER] = remainder;
    divider[QUOTIENT] = quotient;
#else
    hal_speaker_irq();
#endif
}

CALL(start) {
    memcpy(their_handlers, &VECTORS[DMA_IRQ_0], sizeof their_handlers);
    VECTORS[DMA_IRQ_0] = hal_display_irq;
    VECTORS[DMA_IRQ_1] = speaker_irq;
    __asm__ volatile("dsb" ::: "memory");
    hal_buttons_init();
    hal_speaker_init(true);
    hal_display_init(true);
    return PY_NONE;
}

/* This memory may be freed afterwards, so nothing may go on using it. The picture stays. */
CALL(stop) {
    hal_display_wait();
    for (int voice = 0; voice < HAL_VOICES; voice++)
        hal_audio_stop(voice);
    hal_sleep_us(3 * 1000000 / AUDIO_RATE_HZ * AUDIO_BLOCK_SAMPLES); /* to bring it to rest */
    CPU_NVIC_ICER(0) = 1u << DMA_IRQ_1;
    DMA_INTE0 = DMA_INTE1 = 0;
    while (DMA_CH_AL1_CTRL(DMA_SPEAKER) & DMA_CH0_CTRL_TRIG_BUSY_BITS) {
    }
    DMA_INTS0 = 1u << DMA_DISPLAY | 1u << DMA_SPEAKER;
    CPU_NVIC_ICPR(0) = 1u << DMA_IRQ_1;
    memcpy(&VECTORS[DMA_IRQ_0], their_handlers, sizeof their_handlers);
    return PY_NONE;
}

/* With no tick to debounce them, the buttons are as they read once a frame. */
CALL(frame) {
    enum { SCANS_TO_SETTLE = 3 };
    for (int scan = 0; scan < SCANS_TO_SETTLE; scan++)
        hal_buttons_scan();
    hal_buttons_begin_frame(hal_buttons_take());
    kit_loop_frame(NUMBER(0));
    return PY_NONE;
}

/* row(pixels, x, y): for the agent's pictures. */
CALL(row) {
    py_buffer to = py_bytes(args[0], 0, "");
    const uint16_t *pixels;
    hal_display_picture(&(hwlink_rect){NUMBER(1), NUMBER(2), (int)to.size / 2, 1}, &pixels);
    memcpy((void *)to.data, pixels, to.size);
    return args[0];
}

/* The mixer reports each command here. Traces hold the digest, so it must never change. */
void hwlink_sound(hwlink *link, const void *bytes, size_t size) {
    (void)link;
    sounded = true;
    for (const uint8_t *byte = bytes; size--; byte++)
        sound_digest = (sound_digest ^ *byte) * 16777619u + 1;
}

CALL(take_sound_digest) {
    py_value digest = sounded ? py_int((int)(sound_digest >> 2)) : PY_NONE;
    sounded = sound_digest = 0;
    return digest;
}
