// A core's way to memory and registers: alignment, the MPU, its private SIO and PPB, and then the
// system bus. There is no write buffer, so every bus fault is precise.
#include "cpu/port.h"

#define PPB_BASE 0xe0000000u

static bool refuse(hw_machine *m, enum hw_fault_cause cause, uint32_t address) {
    cpu_fault(m, cause, address);
    return false;
}

// The private peripheral bus serves privileged code only, and on the Cortex-M0+ only whole words.
static bool reaches_ppb(const hw_cpu *cpu, uint32_t address, int size) {
    return address >> 20 == PPB_BASE >> 20 && (CHIP_RP2350 || size == 4) && is_privileged(cpu);
}

static bool permits(const hw_machine *m, const hw_cpu *cpu, uint32_t address,
                    enum mpu_access access) {
    return mpu_allows(cpu, address, access,
                      is_privileged(cpu) && !(CHIP_RP2350 && m->unprivileged_access));
}

// The Cortex-M33 makes two or three aligned accesses of an unaligned one, unless it is to a device.
static bool split(hw_machine *m, hw_cpu *cpu, uint32_t address, int size, uint32_t *value,
                  bool loads) {
    if (!CHIP_RP2350 || cpu->m33.ccr & CCR_UNALIGN_TRP || is_device(address))
        return bus_aligned(m, address, (unsigned)size, loads);
    uint32_t whole = 0;
    for (int done = 0, part; done < size; done += part) {
        uint32_t place = address + (uint32_t)done, piece = loads ? 0 : *value >> 8 * done;
        part = place & 1 || size - done == 1 ? 1 : 2;
        if (!(loads ? bus_load(m, cpu, place, part, &piece)
                    : bus_store(m, cpu, place, part, piece)))
            return false;
        whole |= piece << 8 * done;
    }
    *value = whole;
    return true;
}

bool bus_load(hw_machine *m, hw_cpu *cpu, uint32_t address, int size, uint32_t *value) {
    if (UNLIKELY(address & (size - 1)))
        return split(m, cpu, address, size, value, true);
    if (UNLIKELY(mpu_enabled(cpu)) && !permits(m, cpu, address, MPU_READ))
        return refuse(m, HW_FAULT_MPU, address);
    m->s.at_cycle = cpu->cycle;
    if (address < SIO_BASE) {
        int cycles = system_read(m, address, size, value);
        if (cycles < 0)
            return refuse(m, cycles == BUS_ERROR ? HW_FAULT_BUS_READ : HW_FAULT_XIP_OFF, address);
        cpu->cycle += cycles;
        return true;
    }
    if (is_sio(address)) {
        *value = narrow(load_sio(m, cpu, address & ~3u), address, size);
        return true;
    }
    if (!reaches_ppb(cpu, address, size))
        return refuse(m, HW_FAULT_BUS_READ, address);
    m->read_stable_cycle = 0;
    *value = narrow(nvic_read(m, cpu, address & ~3u), address, size);
    cpu->cycle += CYCLES_AHB;
    m->reads_stable_cycle = MIN(m->reads_stable_cycle, m->read_stable_cycle);
    return true;
}

// TinyUSB has a null pointer for endpoint 0's control register, which does not exist. At each
// transfer it reads the word, sets three of its top bits and writes it back, which is harmless.
static bool is_endpoint_0_control(const hw_machine *m, uint32_t address, int size, uint32_t value) {
    enum { BUFFERING_BITS = 7 << 28, SINGLE = 2 << 28, DOUBLE = 5 << 28 };
    uint32_t word;
    memcpy(&word, m->rom, sizeof word);
    word &= ~(uint32_t)BUFFERING_BITS;
    return !address && size == 4 && (value == (word | SINGLE) || value == (word | DOUBLE));
}

bool bus_store(hw_machine *m, hw_cpu *cpu, uint32_t address, int size, uint32_t value) {
    if (UNLIKELY(address & (size - 1)))
        return split(m, cpu, address, size, &(uint32_t){value}, false);
    if (UNLIKELY(mpu_enabled(cpu)) && !permits(m, cpu, address, MPU_WRITE))
        return refuse(m, HW_FAULT_MPU, address);
    m->s.at_cycle = cpu->cycle;
    if (UNLIKELY(address < HW_ROM_BYTES) && m->running && !m->stack_guard.overflowed &&
        !is_endpoint_0_control(m, address, size, value))
        notice(m, HW_NOTICE_NULL_WRITE, cpu->r[PC] + cpu->r[LR]);
    if (address < SIO_BASE) {
        if (CHIP_RP2350 && address - SRAM_BASE < HW_SRAM_BYTES)
            m->storing = cpu;
        int cycles = system_write(m, address, size, value);
        if (CHIP_RP2350)
            m->storing = NULL;
        if (cycles < 0)
            return refuse(m, HW_FAULT_BUS_WRITE, address);
        cpu->cycle += cycles;
        return true;
    }
    m->disturbed = true;
    if (is_sio(address)) {
        store_sio(m, cpu, address & ~3u, replicate(value, size));
    } else if (reaches_ppb(cpu, address, size)) {
        if (!CHIP_RP2350 || size == 4)
            nvic_write(m, cpu, address, value);
        else if (!scb_write_part(m, cpu, address, size, value))
            return refuse(m, HW_FAULT_BUS_WRITE, address);
        cpu->cycle += CYCLES_AHB;
    } else {
        return refuse(m, HW_FAULT_BUS_WRITE, address);
    }
    return true;
}

bool bus_fetch(hw_machine *m, hw_cpu *cpu, uint32_t address, uint16_t *halfword) {
    // Everything from the peripherals up, USB's RAM too, is execute-never by default.
    const uint8_t *memory = address < APB_BASE || mpu_enabled(cpu) ? find_memory(m, address) : NULL;
    if (!memory)
        return refuse(m, HW_FAULT_BUS_FETCH, address);
    if (UNLIKELY(mpu_enabled(cpu)) && !permits(m, cpu, address, MPU_EXECUTE))
        return refuse(m, HW_FAULT_MPU, address);
    *halfword = (uint16_t)read_bytes(memory, 2);
    if (!is_flash(address))
        return true;
    if (address >> 24 != XIP_BASE >> 24 || !xip_hits_are_free(m)) {
        // The core fetches whole words, so the upper halfword comes free with the lower.
        bool prefetched = address & 2 && cpu->fetched_word == address - 2;
        cpu->fetched_word = address;
        if (prefetched)
            return true;
    }
    int wait = xip_wait(m, address);
    if (wait < 0)
        return refuse(m, HW_FAULT_XIP_OFF, address);
    if (UNLIKELY(!m->s.xip.word_cycles))
        notice(m, HW_NOTICE_RUNS_FROM_CACHE, 0);
    cpu->cycle += wait;
    return true;
}
