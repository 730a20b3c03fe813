// Masters that wait for each other, from timing revision 3. Cores run in turns, so no single access
// can be matched with another's. Instead each core is held up afterwards, by what the others took
// from it. docs/reference/timing.md has the reasoning and the evidence.
#include "bus/access.h"

// Accesses to striped RAM in 256 cycles: a core's data, and its fetches from there.
// The second is fitted to CoreMark on two cores.
enum { WHOLE = 256, DATA_RATE = 51, FETCH_RATE = 85, STRIPES = 4 };

static uint32_t ram_rate(const hw_cpu *cpu) {
    return DATA_RATE + (is_striped(cpu->r[PC]) ? FETCH_RATE : 0);
}

// In halves, of the clashes between two masters: the one with priority never waits.
static uint32_t halves_lost(const hw_bus *bus, int master, int other) {
    return 1u + (bus->priority >> other & 1) - (bus->priority >> master & 1);
}

static void hold_up(hw_machine *m, hw_cpu *cpu, uint32_t flash_cycles, uint32_t ram_cycles) {
    if (m->profile)
        profile_held_up(m, cpu, flash_cycles, ram_cycles);
    cpu->cycle += flash_cycles + ram_cycles;
    m->s.bus.flash_wait_cycles[cpu->id] += flash_cycles;
    m->s.bus.ram_wait_cycles[cpu->id] += ram_cycles;
}

// What a core loses to `other` in RAM, over these cycles. The fraction carries over.
static uint32_t ram_clashes(hw_bus *bus, const hw_cpu *cpu, int other, uint32_t other_rate,
                            uint32_t cycles) {
    const uint64_t one = WHOLE * WHOLE * STRIPES * 2;
    uint64_t lost = bus->ram_fraction[cpu->id] + (uint64_t)cycles * ram_rate(cpu) * other_rate *
                                                     halves_lost(bus, cpu->id, other);
    bus->ram_fraction[cpu->id] = (uint32_t)(lost % one);
    return (uint32_t)(lost / one);
}

static uint32_t cycles_left(const hw_machine *m, const hw_cpu *cpu, uint32_t cycles) {
    return cpu->cycle < m->s.now_cycle + cycles ? (uint32_t)(m->s.now_cycle + cycles - cpu->cycle)
                                                : 0;
}

// A miss blocks the cache for everyone, so code in flash waits for all of the other core's. Code
// elsewhere waits only as far as it reads the flash itself.
void contend_cores(hw_machine *m) {
    hw_bus *bus = &m->s.bus;
    const uint32_t missed[] = {bus->miss_cycles[0], bus->miss_cycles[1]};
    bus->miss_cycles[0] = bus->miss_cycles[1] = 0;
    if (m->s.cpu[0].sleep || m->s.cpu[1].sleep)
        return;
    for (int id = 0; id < 2; id++) {
        hw_cpu *cpu = &m->s.cpu[id];
        uint32_t share = is_flash(cpu->r[PC]) ? QUANTUM_CYCLES : MIN(missed[id], QUANTUM_CYCLES);
        uint32_t ram = ram_clashes(bus, cpu, !id, ram_rate(&m->s.cpu[!id]),
                                   cycles_left(m, cpu, QUANTUM_CYCLES));
        hold_up(m, cpu, (uint32_t)((uint64_t)missed[!id] * share / QUANTUM_CYCLES), ram);
    }
}

// An unpaced burst. A core that it holds up still gets a turn between two bursts.
void contend_with_dma(hw_machine *m, uint32_t flash_cycles, uint32_t ram_accesses) {
    enum { DMA_MASTER = 2 };
    for (int id = 0; id < 2; id++) {
        hw_cpu *cpu = &m->s.cpu[id];
        if (cpu->sleep)
            continue;
        uint32_t flash = is_flash(cpu->r[PC]) ? cycles_left(m, cpu, flash_cycles) : 0;
        hold_up(m, cpu, flash, ram_clashes(&m->s.bus, cpu, DMA_MASTER, WHOLE, ram_accesses));
    }
}
