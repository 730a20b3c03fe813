// Finding what lies at an address, inline for both kinds of master: bus.c and cpu/port.c.
#pragma once
#include "bus/bus.h"

enum { CYCLES_AHB = 1, CYCLES_APB_READ = 3, CYCLES_APB_WRITE = 4 };
enum { UNREPLICATED = 0x4000 }; // the RP2350's alias at which a narrow write's other lanes are 0

static inline const bus_block *find_block(uint32_t address) {
    uint32_t slot = (address - APB_BASE) / APB_STRIDE;
    if (slot < APB_SLOTS)
        return &bus_table[slot];
#define BLOCK_CASE(slot, base)                                                                     \
    case base:                                                                                     \
        return &bus_table[slot];
    switch (address & -(uint32_t)ALIASES_BYTES) { FOR_EACH_AHB_BLOCK(BLOCK_CASE) }
    return NULL;
}

bool bus_answers_in_reset(hw_machine *m, const bus_block *target, uint32_t address);
static inline bool out_of_reset(hw_machine *m, const bus_block *target, uint32_t address) {
    if (LIKELY(!(m->s.resets & target->reset)))
        return true;
    return bus_answers_in_reset(m, target, address);
}

static inline bool is_flash(uint32_t address) {
#if CHIP_RP2350 // the first chip select: cached, uncached, or also untranslated
    return address >> 24 == 0x10 || (address >> 24 & ~8u) == 0x14;
#else
    return address - XIP_BASE < HW_XIP_BYTES;
#endif
}

static inline bool is_cache_as_sram(const hw_machine *m, uint32_t address) {
    uint32_t offset = address - XIP_SRAM_BASE;
#if CHIP_RP2350
    return offset < HW_XIP_SRAM_BYTES && m->s.xip.pinned[offset >> XIP_LINE_SHIFT] &&
           m->s.xip.ctrl & XIP_CTRL_EN;
#else
    return offset < HW_XIP_SRAM_BYTES && !(m->s.xip.ctrl & XIP_CTRL_EN);
#endif
}

// The offset into `sram` of an address in the striped or the bank-by-bank view, or -1.
static inline int32_t sram_offset(uint32_t address) {
    if (address - SRAM_BASE < HW_SRAM_BYTES)
        return (int32_t)(address - SRAM_BASE);
#if !CHIP_RP2350
    if (address - SRAM_BANKS_BASE < HW_SRAM_BANKS_BYTES)
        return (int32_t)((address & 0xfffc) << 2 | (address >> 16 & 3) << 2 | (address & 3));
#endif
    return -1;
}

static inline uint8_t *find_memory(hw_machine *m, uint32_t address) {
    int32_t offset = sram_offset(address);
    if (offset >= 0)
        return m->s.sram + offset;
    if (is_flash(address))
        return m->flash + (address & (m->flash_bytes - 1));
    if (address < HW_ROM_BYTES)
        return m->rom + address;
    if (address - USBCTRL_DPRAM_BASE < HW_USBCTRL_DPRAM_BYTES)
        return m->s.usb_dpram + (address - USBCTRL_DPRAM_BASE);
    if (is_cache_as_sram(m, address))
        return m->s.xip_sram + (address - XIP_SRAM_BASE);
    return NULL;
}

static inline uint32_t read_bytes(const uint8_t *memory, int size) {
    if (size == 1)
        return *memory;
    if (size == 2)
        return memory[0] | memory[1] << 8;
    uint32_t word;
    memcpy(&word, memory, 4);
    return word;
}

static inline uint32_t narrow(uint32_t word, uint32_t address, int size) {
    return size == 4 ? word : word >> (address & 3) * 8 & (BIT(size * 8) - 1);
}

// Registers ignore the width of a write, and see its data on every byte lane.
static inline uint32_t replicate(uint32_t value, int size) {
    return size == 4 ? value : size == 2 ? (value & 0xffff) * 0x10001 : (value & 0xff) * 0x1010101;
}

static inline int read_register(hw_machine *m, const bus_block *target, uint32_t address, int size,
                                uint32_t *value) {
    m->read_stable_cycle = 0;
    uint32_t word = out_of_reset(m, target, address) ? target->read(m, address & ~3u) : 0;
    *value = narrow(word, address, size);
    m->reads_stable_cycle = MIN(m->reads_stable_cycle, m->read_stable_cycle);
    return address >> 28 == APB_BASE >> 28 ? CYCLES_APB_READ : CYCLES_AHB;
}

static inline int write_register(hw_machine *m, const bus_block *target, uint32_t address, int size,
                                 uint32_t value) {
    bool is_apb = address >> 28 == APB_BASE >> 28;
#if CHIP_RP2350
    m->write_bytes = (uint8_t)size;
    m->write_lane = address & 3;
    if (is_apb && address & UNREPLICATED) {
        value = narrow(value, 0, size) << 8 * m->write_lane;
        address &= ~(uint32_t)UNREPLICATED;
        size = 4;
    }
#endif
    m->disturbed = true;
    if (out_of_reset(m, target, address))
        target->write(m, address & ~3u, replicate(value, size));
    return is_apb ? CYCLES_APB_WRITE : CYCLES_AHB;
}
