// The far side of the pins, where parts listen and answer. Blocks call these; these call no block.
#pragma once
#include "base/signals.h"

// answers.c
void answers_pins_changed(hw_machine *m, hw_pins changed);
uint16_t panel_reply_frame(hw_machine *m, int bits);
void panel_reply_edge(hw_machine *m, bool clock_rose);

// Whether the last command is one of MIPI's reads, whose reply has yet to end.
static inline bool panel_is_read(const hw_machine *m) {
    unsigned command = m->s.tap[0].command;
    return (command - 0x04 < 0x0c || command - 0xda < 3 || command == 0x2e || command == 0x3e ||
            command == 0x45) &&
           m->panel_answers;
}

// i2s.c
void i2s_clock_rose(hw_machine *m);
uint32_t i2s_bits_wanted(const hw_machine *m);
void i2s_put_bits(hw_machine *m, uint32_t bits, uint32_t count);

// responder.c
uint8_t responder_answer(hw_machine *m);
void responder_hear(hw_machine *m, uint8_t byte);
uint16_t responder_frame(hw_machine *m, uint32_t frame, int bits);
static inline bool responder_selected(const hw_machine *m, int spi) {
    hw_pins pins = m->responder_pins[spi];
    return pins && !(m->s.gpio.level & m->responder_cs) &&
           !(pins & ~m->s.gpio.function[GPIO_FUNC_SPI]);
}

// tap.c
void taps_rewire(hw_machine *m);
void taps_pins_changed(hw_machine *m, hw_pins changed);
void taps_frame(hw_machine *m, int spi, uint32_t frame, int bits);
void taps_put_bits(hw_machine *m, uint64_t index, uint32_t data, int bits);
void probe_update(hw_machine *m);

// Frames of `bits` (8 or 16) that lie `stride` bytes apart in memory and follow taps_frame() with
// no pause, the last ending at `end_cycle`. There must be room for them.
enum { TAP_PAUSE_CYCLES = 4096 };
uint32_t taps_room_bytes(const hw_machine *m, int spi);
void taps_frames(hw_machine *m, int spi, const uint8_t *source, uint32_t stride, uint32_t count,
                 int bits, uint64_t end_cycle);
void taps_close_runs(hw_machine *m);
void drain_logs(hw_machine *m);

// waves.c. Call these only while m->waves.log is set.
void waves_pads(hw_machine *m, hw_pins changed);
void waves_pwm(hw_machine *m, uint32_t slice, uint64_t cycle, uint32_t outputs);
void waves_spi_frame(hw_machine *m, int index, uint32_t sent, uint32_t received);
// `bits` go out lowest first, after a start bit.
void waves_uart_frame(hw_machine *m, hw_pins pins, uint32_t bits, uint32_t count,
                      uint64_t start_q16, uint64_t bit_q16);
