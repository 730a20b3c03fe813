// How PIO instructions are encoded (datasheet 3.4), for the files that run or study them.
#pragma once
#include "pio/pio.h"

enum { JMP, WAIT, IN, OUT, PUSH_PULL, MOV, IRQ, SET };
enum { ALWAYS, X_ZERO, X_DECREMENT, Y_ZERO, Y_DECREMENT, X_NOT_Y, PIN_HIGH, OSR_NOT_EMPTY };
enum { WAIT_GPIO, WAIT_PIN, WAIT_IRQ, WAIT_JMPPIN };
enum { PINS, X, Y, NOWHERE, PINDIRS, TO_PC, ISR, OSR, TO_EXEC }; // operands, numbered as for OUT
enum { STATUS = 5, OUT_EXEC = 7, MOV_EXEC = 4, MOV_INVERT = 1, MOV_REVERSE };
enum { MOV_PINDIRS = 3, IS_PUTGET = CHIP_RP2350 << 4, PUTGET_IMMEDIATE = 8 }; // on the RP2350
enum { IRQ_OTHER_BLOCK = CHIP_RP2350 << 3, NEXT_BLOCK_LSB = 8, PREVIOUS_BLOCK_LSB = 16 };
enum { IS_PULL = 0x80, IF_THRESHOLD = 0x40, BLOCK = 0x20, IRQ_CLEAR = 0x40, IRQ_WAIT = 0x20 };
enum { WAIT_POLARITY = 0x80, IRQ_RELATIVE = 0x10, JMP_OPTIONS = 0x1fe0 }; // delay and condition
enum { JMP_KIND = 0xe0e0, JMP_X_NOT_Y = X_NOT_Y << 5 };                   // opcode and condition
enum { OPERATION_BITS = 0xe0ff, OUT_ONE_PIN = OUT << 13 | 1, NOP = MOV << 13 | Y << 5 | Y };
enum { IN_PINS = IN << 13, PULL_NOBLOCK = PUSH_PULL << 13 | IS_PULL };

static inline uint32_t low_bits(uint32_t count) {
    return (uint32_t)(BIT64(count) - 1);
}
static inline uint32_t one_to_32(uint32_t field) {
    return ((field - 1) & 31) + 1;
}

// A field is its lowest bit and its width.
#define FIELD(word, field) FIELD_AT(word, field)
#define FIELD_AT(word, lsb, width) ((word) >> (lsb) & (BIT(width) - 1))
#define OPCODE 13, 3
#define DELAY_SIDE_SET 8, 5
#define CONDITION 5, 3 // of JMP
#define SELECTOR 5, 3  // the source of IN, or the destination of OUT, MOV and SET
#define WAIT_SOURCE 5, 2
#define MOV_OPERATION 3, 2
#define MOV_SOURCE 0, 3
#define OPERAND 0, 5                  // an address, a pin's index or data
#define STATUS_N 0, (4 + CHIP_RP2350) // EXECCTRL from here on
#define WRAP_BOTTOM 7, 5
#define WRAP_TOP 12, 5
#define OUT_EN_SEL 19, 5
#define JMP_PIN 24, 5
#define OUT_BASE 0, 5 // PINCTRL from here on
#define SET_BASE 5, 5
#define SIDESET_BASE 10, 5
#define IN_BASE 15, 5
#define OUT_COUNT 20, 6
#define SET_COUNT 26, 3
#define SIDESET_COUNT 29, 3
enum { SHIFTCTRL_PUSH_THRESH_LSB = 20, SHIFTCTRL_PULL_THRESH_LSB = 25 };

static inline uint32_t pull_threshold(const hw_pio_sm *sm) {
    return one_to_32(sm->shiftctrl >> SHIFTCTRL_PULL_THRESH_LSB);
}
static inline uint32_t push_threshold(const hw_pio_sm *sm) {
    return one_to_32(sm->shiftctrl >> SHIFTCTRL_PUSH_THRESH_LSB);
}

static inline uint32_t next_address(const hw_pio_sm *sm, uint32_t pc) {
    bool wraps = pc == FIELD(sm->execctrl, WRAP_TOP);
    return wraps ? FIELD(sm->execctrl, WRAP_BOTTOM) : (pc + 1) % PIO_WORDS;
}

// PINCTRL and EXECCTRL, unpacked once for a run of instructions.
typedef struct {
    uint32_t out_base, out_pins, set_base, set_pins, side_base, side_pins;
    uint32_t delay_bits, side_enable; // within the five bits that the two share
} wiring;

static inline wiring wiring_of(const hw_pio_sm *sm) {
    uint32_t pinctrl = sm->pinctrl, side_count = MIN(FIELD(pinctrl, SIDESET_COUNT), 5);
    bool optional = side_count && sm->execctrl & EXECCTRL_SIDE_EN;
    wiring w = {.out_base = FIELD(pinctrl, OUT_BASE),
                .set_base = FIELD(pinctrl, SET_BASE),
                .side_base = FIELD(pinctrl, SIDESET_BASE)};
    w.out_pins = rotate_left(low_bits(MIN(FIELD(pinctrl, OUT_COUNT), 32)), w.out_base);
    w.set_pins = rotate_left(low_bits(MIN(FIELD(pinctrl, SET_COUNT), 5)), w.set_base);
    w.side_pins = rotate_left(low_bits(side_count - optional), w.side_base);
    w.delay_bits = 5 - side_count;
    w.side_enable = optional ? 0x10 : 0;
    return w;
}

static inline void drive(hw_pio *pio, bool dirs, uint32_t pins, uint32_t levels) {
    uint32_t *target = dirs ? &pio->oe : &pio->out;
    *target = (*target & ~pins) | (levels & pins);
}

static inline uint32_t mov_source_effects(const hw_pio_sm *sm, uint32_t source) {
    if (source == STATUS)
        return sm->execctrl & EXECCTRL_STATUS_IRQ ? PIO_USED_IRQ : PIO_READ_STATUS;
    return source == PINS ? PIO_TESTED_PINS : source == ISR ? PIO_READ_ISR : 0;
}

// Numbered as for OUT.
static inline uint32_t mov_destination(uint32_t instruction) {
    uint32_t field = FIELD(instruction, SELECTOR);
    return field == MOV_EXEC ? TO_EXEC : CHIP_RP2350 && field == MOV_PINDIRS ? PINDIRS : field;
}

// loops.c
void pio_skip_loop(hw_pio_sm *sm, uint32_t instruction, uint64_t turn_x256, uint64_t last_cycle);
void pio_skip_samples(hw_pio_sm *sm, uint32_t count, uint64_t turn_x256, uint64_t last_cycle);

// A machine as it was at the start of its program's last lap.
typedef struct {
    uint64_t tick_x256;
    uint32_t registers[7];
} pio_lap;
void pio_skip_laps(const hw_pio *pio, hw_pio_sm *sm, pio_lap *last, uint64_t last_cycle);
void pio_skip_comparisons(const hw_pio *pio, hw_pio_sm *sm, const wiring *w, uint64_t last_cycle);
void pio_skip_pin_loop(const hw_pio *pio, hw_pio_sm *sm, const wiring *w, bool pin_high,
                       uint64_t last_cycle);
bool pio_shift_loop(hw_pio *pio, hw_pio_sm *sm, const wiring *w, const pio_limits *limits,
                    pio_outcome *outcome);
