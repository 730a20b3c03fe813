// What the interpreter calls: finding an operation, and register lists.
#pragma once
#include "engines/polling.h"

// The longest register list: r0 to r7 and LR or PC, or in Thumb-2 all but SP.
enum { LIST_BYTES = (CHIP_RP2350 ? 15 : 9) * 4 };

static inline const hw_op *op_for(hw_machine *m, uint32_t address, bool may_be_kept) {
    const hw_op *op = LIKELY(may_be_kept) ? op_home(m, address) : NULL;
    return LIKELY(op) ? op : op_scratch(m, address);
}

static inline bool list_fits(uint32_t address, uint32_t bytes, uint32_t sram_bytes) {
    return (uint64_t)(address - SRAM_BASE) + bytes <= sram_bytes && address % 4 == 0;
}

static inline bool list_is_watched(const hw_machine *m, uint32_t offset, uint32_t bytes) {
    _Static_assert(LIST_BYTES <= 1 << WATCH_SHIFT, "a list may touch two granules at most");
    return m->sram_watch[offset >> WATCH_SHIFT] |
           m->sram_watch[(offset + bytes - 1) >> WATCH_SHIFT];
}

static bool load_list(hw_machine *m, hw_cpu *cpu, uint32_t address, uint32_t list) {
    uint32_t loaded[16];
    if (!bus_aligned(m, address, 4, true))
        return false;
    FOR_EACH_BIT (number, list) {
        if (!bus_load(m, cpu, address, 4, &loaded[number]))
            return false;
        address += 4;
    }
    FOR_EACH_BIT (number, list)
        cpu->r[number] = loaded[number];
    return true;
}

static bool store_list(hw_machine *m, hw_cpu *cpu, uint32_t address, uint32_t list) {
    if (!bus_aligned(m, address, 4, false))
        return false;
    FOR_EACH_BIT (number, list) {
        if (!bus_store(m, cpu, address, 4, cpu->r[number]))
            return false;
        address += 4;
    }
    return true;
}
