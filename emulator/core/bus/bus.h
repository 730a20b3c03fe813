// The system bus, as its masters and the machine see it.
#pragma once
#include "base/registers.h"

typedef struct {
    uint32_t (*read)(hw_machine *m, uint32_t address);
    void (*write)(hw_machine *m, uint32_t address, uint32_t value);
    uint32_t reset; // its bit in RESETS
} bus_block;
extern const bus_block bus_table[]; // machine/wiring.c fills it: the APB's slots, then the rest

// A halfword of memory as the interpreter has decoded it. When memory changes, its `kind` goes
// back to 0. OP_DORMANT is added to that in flash while fetching it would change the cache.
#if CHIP_RP2350
struct hw_op {
    uint16_t kind;
    uint8_t rd, rn, rm, ra, mode, shift; // see engines/m33/ops.h
    uint8_t cycles;                      // beyond those of its accesses
    uint8_t bytes : 4, halfwords : 2, late : 1;
    union {
        int16_t step;
        uint8_t taken_cycles; // of a branch
    };
    uint32_t imm;
};
// OP_SPLIT is added to a kind whose second halfword lies in the next word of flash.
enum { OP_SPLIT = 0x200, OP_DORMANT = 0x400 };
// The halfwords, around its first, that an operation depends on: see engines/m33/pipeline.c.
enum { OP_LOOKS_BACK = 4, OP_LOOKS_AHEAD = 3 };
#else
struct hw_op {
    uint8_t kind, rd, rn, rm;
    uint32_t imm;
};
enum { OP_SPLIT = 0, OP_DORMANT = 0x80, OP_LOOKS_BACK = 0, OP_LOOKS_AHEAD = 1 };
#endif

// Where each memory's operations start in m->ops. A gap of undecoded ones follows each, to catch
// code that runs off the end. The scratch operation serves code that may not be kept decoded.
enum {
    OPS_GAP = 4,
    OPS_SCRATCH = 0,
    OPS_ROM = OPS_SCRATCH + OPS_GAP,
    OPS_SRAM = OPS_ROM + HW_ROM_BYTES / 2 + OPS_GAP,
    OPS_FLASH = OPS_SRAM + HW_SRAM_BYTES / 2 + OPS_GAP,
};

static inline size_t op_count(uint32_t flash_bytes) {
    return OPS_FLASH + flash_bytes / 2 + OPS_GAP;
}

// bus.c. The first two return the access's cycles, or a BUS_* error.
enum { BUS_ERROR = -1, BUS_XIP_OFF = -2 };
int system_read(hw_machine *m, uint32_t address, int size, uint32_t *value);
int system_write(hw_machine *m, uint32_t address, int size, uint32_t value);
BUS_BLOCK(host); // every block that is in Python
void note_for_undo(hw_machine *m, const void *word);

// xip.c
enum { XIP_WORD_SHIFT = 2, XIP_LINE_SHIFT = 3, XIP_CTRL_EN = 1 };
enum { XIP_COUNTING = 1 << 30 };   // ours, but kept in `ctrl` so that a hit tests one word
void contend_cores(hw_machine *m); // at the end of a quantum
void contend_with_dma(hw_machine *m, uint32_t flash_cycles, uint32_t ram_accesses);
static inline bool is_striped(uint32_t address) {
    enum { SCRATCH_BYTES = 8192 };
    return address - SRAM_BASE < HW_SRAM_BYTES - SCRATCH_BYTES;
}

int xip_wait(hw_machine *m, uint32_t address);   // cycles beyond a hit's, or BUS_XIP_OFF
int xip_wake(hw_machine *m, const hw_op *op);    // the same, for fetching a dormant operation
bool xip_write(hw_machine *m, uint32_t address); // false is a bus error
void xip_reset(hw_machine *m);
#if CHIP_RP2350
int xip_read_outside(hw_machine *m, uint32_t address, uint32_t *value); // of flash and pinned lines
int xip_write_outside(hw_machine *m, uint32_t address);
#endif
BUS_BLOCK(xip_ctrl);
uint32_t xip_aux_read(hw_machine *m, uint32_t address);
#define xip_aux_write host_write

static inline uint32_t xip_stream_cycles(const hw_machine *m) {
#if CHIP_RP2350
    return m->s.xip.word_cycles - m->s.xip.header_cycles;
#else
    return m->s.xip.word_cycles;
#endif
}

static inline bool xip_hits_are_free(const hw_machine *m) {
    return (m->s.xip.ctrl & (XIP_CTRL_EN | XIP_COUNTING)) == XIP_CTRL_EN;
}

// Whether reading this flash offset is a hit that leaves the cache as it is.
static inline bool xip_is_recent(const hw_machine *m, uint32_t offset) {
    uint32_t word = offset >> XIP_WORD_SHIFT;
    return m->s.xip.word[0][word % HW_XIP_WAY_WORDS] == word + 1 && xip_hits_are_free(m);
}

// For an offset that is not recent, with the cache on.
static inline uint32_t xip_longest_wait(const hw_machine *m, uint32_t offset) {
    uint32_t word = offset >> XIP_WORD_SHIFT;
    if (m->s.xip.word[1][word % HW_XIP_WAY_WORDS] == word + 1)
        return 0;
#if CHIP_RP2350
    return m->s.xip.word_cycles + m->s.xip.data_cycles;
#else
    return m->s.xip.word_cycles;
#endif
}
