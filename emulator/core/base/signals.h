// How blocks meet. A block raises these signals, and does not know who hears them. One with a
// single listener is defined there, and machine/wiring.c passes on the others.
//
// Every signal happens at m->s.at_cycle. Two cores take turns, so that can step back a little; a
// block that is already further on stays there.
#pragma once
#include "base/machine.h"

// Interrupts
#if CHIP_RP2350 // the RP2040's names for what it has only one of
#define TIMER_IRQ_0 TIMER0_IRQ_0
#define RESETS_RESET_TIMER_BITS RESETS_RESET_TIMER0_BITS
#define PWM_IRQ_WRAP PWM_IRQ_WRAP_0
#define DORMANT_WAKE_IRQ POWMAN_IRQ_TIMER
#else
#define DORMANT_WAKE_IRQ RTC_IRQ
#endif
void irq_set(hw_machine *m, int irq, bool level);
void irq_set_core(hw_machine *m, hw_cpu *cpu, int irq, bool level);

// Before any store to SRAM that is marked WATCH_RESERVED, for the exclusive monitor.
void reserved_sram_stored(hw_machine *m, uint32_t offset);

// DMA requests: a level that DMA asks for, pulses that it counts, or a number of transfers.
#define PIO_DREQS ((BIT64(8 * HW_PIO_BLOCKS) - 1) << DREQ_PIO0_TX0)
#define SPI_DREQS (0xfull << DREQ_SPI0_TX)
#define UART_DREQS (0xfull << DREQ_UART0_TX)
#define PWM_DREQS ((BIT64(HW_PWM_SLICES) - 1) << DREQ_PWM_WRAP0)
void dreq_raise(hw_machine *m, int dreq);
void dreq_pulse(hw_machine *m, int dreq, uint64_t count);
void hw_set_dreq(hw_machine *m, int dreq, int transfers);
uint32_t dreq_level(const hw_machine *m, int dreq);
void dreq_sync(hw_machine *m, uint64_t dreqs); // DMA starts or stops waiting on these

static inline bool dreq_awaited(const hw_machine *m, int dreq) {
    return m->dma_waiting >> dreq & 1;
}

// Pins. A wave is an output that moves by itself, with no event for each edge.
#define EVERY_FOURTH 0x1111111111111111ull // pins take their roles in a block by position
#define UART0_RX_PINS (UART0_TX_PINS << 1)
enum { SPI_CR0_DSS = 0xf, SPI_CR0_SPO = 0x40, SPI_CR0_SPH = 0x80 }; // how a frame looks on them
enum { ROLE_RX, ROLE_CS, ROLE_SCK, ROLE_TX };
void pins_update(hw_machine *m);                  // a block's outputs have changed
void pins_moved(hw_machine *m, hw_pins inputs);   // so have these inputs
void pins_rewired(hw_machine *m);                 // so have the pins' functions or pads
void pins_retimed(hw_machine *m);                 // so has a wave that a program reads
hw_pins pins_read(hw_machine *m);                 // the inputs, brought up to date
uint64_t pins_sync(hw_machine *m, hw_pins waves); // returns the next edge's cycle
hw_pins spi_moved_pins(hw_machine *m, int index); // those that are not at their idle levels
bool pin_carrier(const hw_machine *m, int pin, uint32_t *duty); // a wave too fast to hear?

static inline hw_pins pin_mask(unsigned pin) {
    return pin < HW_GPIO_COUNT ? BIT64(pin) : 0;
}

static inline hw_pins pins_of(hw_pin_events events) {
    return events.kind[0] | events.kind[1] | events.kind[2] | events.kind[3];
}

static inline hw_pins pins_interrupting(const hw_machine *m) {
    return pins_of(m->s.gpio.inte[0]) | pins_of(m->s.gpio.inte[1]);
}

static inline hw_pins pins_of_programs(const hw_machine *m) {
    hw_pins pins = 0;
    for (int block = 0; block < HW_PIO_BLOCKS; block++)
        pins |= m->s.gpio.function[GPIO_FUNC_PIO0 + block];
    return pins;
}

// Catching up. PIO's programs, SPI's frames and the drawing of waves run late, when someone looks.
enum { SYNC_PROGRAMS = 1, SYNC_FRAMES = 2, SYNC_WAVES = 4, SYNC_ALL = 7 };
void sync_late_blocks(hw_machine *m, int which);
void sync_before_store(hw_machine *m, uint32_t offset); // to SRAM that DMA streams from

static inline bool frame_has_ended(const hw_machine *m, int spi) {
    return m->s.spi[spi].shifting && m->s.spi[spi].frame_end_q16 <= now_q16(m);
}

static inline void sync_blocks(hw_machine *m, int which) {
    if ((which & SYNC_PROGRAMS && m->s.pios.next_cycle <= m->s.at_cycle) ||
        (which & SYNC_FRAMES && (frame_has_ended(m, 0) || frame_has_ended(m, 1))) ||
        (which & SYNC_WAVES && m->waves.log))
        sync_late_blocks(m, which);
}

// What the counting of frames hears. Raise these only while m->frames is set.
bool frames_trap(hw_machine *m, hw_cpu *cpu); // true if the instruction must not run yet
void clock_was_read(hw_machine *m);

static inline void frames_look_now(hw_machine *m) {
    m->frames->due_cycle = 0;
    end_slice(m);
}

// What BUSCTRL's counters hear. Raise these only while m->s.bus.counting is set.
void run_counted(hw_machine *m, hw_cpu *cpu); // in place of the engine
void bus_count(hw_machine *m, uint32_t address, int core);

// What the profiler hears. Raise these only while m->profile is set.
void profile_run(hw_machine *m, hw_cpu *cpu); // in place of the interpreter
void profile_core_reset(hw_machine *m, hw_cpu *cpu);
void profile_handler_started(hw_machine *m, hw_cpu *cpu, uint64_t from_cycle, int flash_cycles);
void profile_handler_ended(hw_machine *m, hw_cpu *cpu);
void profile_begin_turn(hw_machine *m, const hw_cpu *cpu);
void profile_skip_turns(hw_machine *m, const hw_cpu *cpu, uint64_t turns, uint64_t period);
void profile_held_up(hw_machine *m, const hw_cpu *cpu, uint32_t flash_cycles, uint32_t ram_cycles);
void profile_audio_sample(hw_machine *m, uint32_t value);
