// The processor subsystem apart from its instruction decoders: what the engines share.
//
// An engine runs one core from cpu->r[15] while cpu->cycle < m->limit_cycle, looking before each
// instruction. Anything that needs the scheduler (an interrupt, sleep, a fault) lowers the limit.
// One instruction is, in this order:
//   1. bus_fetch() of each of its halfwords, which adds any flash wait to cpu->cycle;
//   2. each data access through bus_load() or bus_store(), at cpu->cycle, which adds the access's
//      own cycles (1 for SRAM, 0 for SIO); cpu->r[15] holds the instruction's address meanwhile;
//   3. its CYCLES_* below. An instruction that faults adds none, and changes no register.
#pragma once
#include "bus/bus.h"
#include "cpu/m33/m33.h"

#if CHIP_RP2350
// Estimates, but for the branch and the entry. engines/m33/pipeline.c times other instructions.
enum {
    CYCLES_BASIC = 1,
    CYCLES_BRANCH = 2,
    CYCLES_SYSTEM = 2,
    CYCLES_SLEEP = 2,
    CYCLES_EXCEPTION_ENTRY = 12,
    CYCLES_EXCEPTION_RETURN = 10,
    CYCLES_TAIL_CHAIN = 6,
};
#else
// Arm DDI 0484C, table 3-1, less one cycle for each data access.
enum {
    CYCLES_BASIC = 1, // also loads, stores, LDM, STM, PUSH, POP and a branch not taken
    CYCLES_BRANCH = 2,
    CYCLES_BL = 3,
    CYCLES_POP_PC = 3,
    CYCLES_SYSTEM = 3,
    CYCLES_SLEEP = 2,
    CYCLES_EXCEPTION_ENTRY = 15,
    CYCLES_EXCEPTION_RETURN = 10,
    CYCLES_TAIL_CHAIN = 6,
};
#endif

enum { EXC_NMI = 2, EXC_HARDFAULT, EXC_MEMMANAGE, EXC_BUSFAULT, EXC_USAGEFAULT };
enum { EXC_SVC = 11, EXC_PENDSV = 14, EXC_SYSTICK, EXC_IRQ0 };
enum { PRIORITY_BITS = CHIP_RP2350 ? 0xf0 : 0xc0 };

// Masks of exceptions have a bit for each number. The RP2350's fit by leaving out 8 to 10 and 13.
enum { IRQ0_BIT = CHIP_RP2350 ? 12 : EXC_IRQ0 };
#define ALL_IRQS (BIT64(HW_EXCEPTIONS - EXC_IRQ0) - 1)

static inline uint64_t exception_bit(int exception) {
    int gaps = !CHIP_RP2350 || exception < 8 ? 0 : exception < EXC_PENDSV ? 3 : 4;
    return BIT64(exception - gaps);
}

static inline int exception_at(uint64_t bit) {
    return (int)bit + (!CHIP_RP2350 || bit < 8 ? 0 : bit < 10 ? 3 : 4);
}

// These return false after raising the fault; the engine then returns to the scheduler.
bool bus_fetch(hw_machine *m, hw_cpu *cpu, uint32_t address, uint16_t *halfword);
bool bus_load(hw_machine *m, hw_cpu *cpu, uint32_t address, int size, uint32_t *value);
bool bus_store(hw_machine *m, hw_cpu *cpu, uint32_t address, int size, uint32_t value);

static inline bool is_device(uint32_t address) {
    return address >> 29 == 2 || address >> 29 >= 5; // by the default memory map
}

// Runs MRS, MSR, CPS, barriers, hints other than NOP and YIELD, SVC, BKPT, UDF (ROM calls too) and
// undefined encodings on `cpu`, with their cycles, and moves r[15] on. `second` is the second
// halfword of a 32-bit encoding.
void cpu_system_instruction(hw_machine *m, hw_cpu *cpu, uint16_t first, uint16_t second);

// Ends BX or POP {PC}, after their cycles: an exception return, or a jump whose bit 0 should be
// set. (BLX never returns from an exception.) The engine then returns to the scheduler.
void cpu_branch_exchange(hw_machine *m, hw_cpu *cpu, uint32_t target, bool may_return);

// Notes a fault of the instruction at r[15]. The scheduler takes it, once the engine has written
// every register back to `cpu`.
void cpu_fault(hw_machine *m, enum hw_fault_cause cause, uint32_t address);

uint32_t cpu_xpsr(const hw_cpu *cpu);
void cpu_reset(hw_machine *m, hw_cpu *cpu);
void cpu_set_flags(hw_cpu *cpu, uint32_t xpsr);
void cpu_sleep(hw_machine *m, hw_cpu *cpu, enum hw_sleep how);
void cpu_wake(hw_machine *m, hw_cpu *cpu);
void cpu_send_event(hw_machine *m);
void cpu_hear_event(hw_machine *m, hw_cpu *cpu);
void cpu_set_xpsr(hw_cpu *cpu, uint32_t xpsr); // all but the exception number

static inline bool is_32_bit(uint16_t first) {
    return first >= 0xe800;
}

static inline bool is_privileged(const hw_cpu *cpu) {
    return cpu->ipsr || !cpu->npriv;
}

// For an access that even the Cortex-M33 does not split.
static inline bool bus_aligned(hw_machine *m, uint32_t address, unsigned size, bool loads) {
    if (UNLIKELY(address & (size - 1)))
        cpu_fault(m, loads ? HW_FAULT_UNALIGNED_READ : HW_FAULT_UNALIGNED_WRITE, address);
    return !(address & (size - 1));
}

// Before SP moves. False means that the fault has been raised.
static inline bool stack_accepts(hw_machine *m, hw_cpu *cpu, uint32_t new_sp) {
    if (LIKELY(!CHIP_RP2350 || new_sp >= cpu->m33.splim || new_sp >= cpu->r[SP]))
        return true;
    cpu_fault(m, HW_FAULT_STACK_LIMIT, cpu->m33.splim);
    return false;
}

// nvic.c
void nvic_pend(hw_machine *m, hw_cpu *cpu, int exception);
void nvic_changed(hw_machine *m, hw_cpu *cpu);
int nvic_active_priority(const hw_cpu *cpu); // with BASEPRI and FAULTMASK, but not PRIMASK
bool nvic_may_take(const hw_cpu *cpu, int exception);
int nvic_next(const hw_cpu *cpu, bool primask); // the exception that would preempt, or 0
uint32_t nvic_read(hw_machine *m, hw_cpu *cpu, uint32_t address);
void nvic_write(hw_machine *m, hw_cpu *cpu, uint32_t address, uint32_t value);

// exceptions.c
void exception_poll(hw_machine *m, hw_cpu *cpu);
void exception_take_fault(hw_machine *m, hw_cpu *cpu);
void cpu_select_stack(hw_cpu *cpu, bool process);

// stack_guard.c. Before SP moves out of its room, an engine asks, with r[15] and the cycle up to
// date. False means that the fault has been raised.
bool stack_may_move(hw_machine *m, hw_cpu *cpu, uint32_t new_sp);
void stack_began(hw_machine *m, hw_cpu *cpu, uint32_t top);

static inline bool stack_leaves(const stack_room *room, uint32_t new_sp) {
    return new_sp - room->first >= room->size;
}

// Both checks: the core's own limit, and the guard.
static inline bool stack_allows(hw_machine *m, hw_cpu *cpu, uint32_t new_sp) {
    return stack_accepts(m, cpu, new_sp) &&
           (!stack_leaves(&m->stack_guard.room[cpu->id & 1], new_sp) ||
            stack_may_move(m, cpu, new_sp));
}

// systick.c
uint32_t systick_read(hw_machine *m, hw_cpu *cpu, uint32_t offset);
void systick_write(hw_machine *m, hw_cpu *cpu, uint32_t offset, uint32_t value);
void systick_rebase(hw_machine *m, hw_cpu *cpu); // its source has changed
void systick_sync(hw_machine *m, hw_cpu *cpu);

// mpu.c
enum mpu_access { MPU_READ, MPU_WRITE, MPU_EXECUTE };
static inline bool mpu_enabled(const hw_cpu *cpu) {
    return cpu->mpu.ctrl & 1;
}
bool mpu_allows(const hw_cpu *cpu, uint32_t address, enum mpu_access access, bool privileged);
uint32_t mpu_read(const hw_cpu *cpu, uint32_t offset);
void mpu_write(hw_machine *m, hw_cpu *cpu, uint32_t offset, uint32_t value);

// sio.c and interp.c
uint32_t sio_read(hw_machine *m, hw_cpu *cpu, uint32_t address);
void sio_write(hw_machine *m, hw_cpu *cpu, uint32_t address, uint32_t value);
uint32_t interp_read(hw_interp *interp, uint32_t offset);
void interp_write(hw_interp *interp, int number, uint32_t offset, uint32_t value);
