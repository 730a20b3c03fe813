// bus_load() and bus_store() of a word, inline and by the shortest way for a peripheral's register.
#pragma once
#include "bus/access.h"
#include "cpu/cpu.h"

enum { CYCLES_SIO = CHIP_RP2350 ? CYCLES_AHB : 0 };

static inline bool is_sio(uint32_t address) {
    return address >> 28 == SIO_BASE >> 28;
}

static inline uint32_t load_sio(hw_machine *m, hw_cpu *cpu, uint32_t address) {
    m->read_stable_cycle = 0;
    uint32_t value = sio_read(m, cpu, address);
    m->reads_stable_cycle = MIN(m->reads_stable_cycle, m->read_stable_cycle);
    cpu->cycle += CYCLES_SIO;
    return value;
}

static inline void store_sio(hw_machine *m, hw_cpu *cpu, uint32_t address, uint32_t value) {
    m->disturbed = true;
    sio_write(m, cpu, address, value);
    cpu->cycle += CYCLES_SIO;
}

static inline bool bus_load_word(hw_machine *m, hw_cpu *cpu, uint32_t address, uint32_t *value) {
    const bus_block *target = is_sio(address) ? NULL : find_block(address);
    if (UNLIKELY(!(target || is_sio(address)) || address % 4 || mpu_enabled(cpu)))
        return bus_load(m, cpu, address, 4, value);
    m->s.at_cycle = cpu->cycle;
    if (target) {
        int cycles = read_register(m, target, address, 4, value);
        cpu->cycle += cycles;
    } else {
        *value = load_sio(m, cpu, address);
    }
    return true;
}

static inline bool bus_store_word(hw_machine *m, hw_cpu *cpu, uint32_t address, uint32_t value) {
    const bus_block *target =
        address - APB_BASE < APB_SLOTS * APB_STRIDE ? find_block(address) : NULL;
    if (!(target || is_sio(address)) || address % 4 || mpu_enabled(cpu))
        return bus_store(m, cpu, address, 4, value);
    m->s.at_cycle = cpu->cycle;
    if (target) {
        int cycles = write_register(m, target, address, 4, value);
        cpu->cycle += cycles;
    } else {
        store_sio(m, cpu, address, value);
    }
    return true;
}
