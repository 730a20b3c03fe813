// The single-cycle IO block (datasheet 2.3.1): GPIO, the FIFOs between the cores and spinlocks; on
// the RP2040 each core's divider, and on the RP2350 its doorbells. It has no atomic aliases. A
// quotient that is read too early is right all the same, and gets a notice. The QSPI outputs are
// stored, and reach no pin.
#include "cpu/cpu.h"

enum {
    CPUID = 0x00,
    GPIO_IN = 0x04,
    GPIO_HI_IN = 0x08,
#if CHIP_RP2350 // each output register has SET, CLR and XOR after it, GPIO_STEP apart
    GPIO_OUT = 0x10,
    GPIO_HI_OUT = 0x14,
    GPIO_OE = 0x30,
    GPIO_HI_OE = 0x34,
    GPIO_STEP = 8,
#else
    GPIO_OUT = 0x10,
    GPIO_OE = 0x20,
    GPIO_HI_OUT = 0x30,
    GPIO_HI_OE = 0x40,
    GPIO_STEP = 4,
#endif
    FIFO_ST = 0x50,
    FIFO_WR = 0x54,
    FIFO_RD = 0x58,
    SPINLOCK_ST = 0x5c,
    DIV_UDIVIDEND = 0x60,
    DIV_UDIVISOR = 0x64,
    DIV_SDIVIDEND = 0x68,
    DIV_SDIVISOR = 0x6c,
    DIV_QUOTIENT = 0x70,
    DIV_REMAINDER = 0x74,
    DIV_CSR = 0x78,
    INTERP0 = 0x80,
    SPINLOCK0 = 0x100,
    SPINLOCKS_END = 0x180,
    DOORBELL_OUT_SET = 0x180, // then OUT_CLR, IN_SET and IN_CLR
    DOORBELLS_END = 0x190,
};

enum { OFFSET_MASK = 0x0fffffff, INTERP_BYTES = 0x40 };
#define HI_PINS (CHIP_RP2350 ? 0xff00ffff : 0x3f)
enum { FIFO_DEPTH = CHIP_RP2350 ? 4 : 8, FIFO_VLD = 1, FIFO_RDY = 2, FIFO_WOF = 4, FIFO_ROE = 8 };
enum { DIV_CYCLES = 8, DIV_READY = 1, DIV_DIRTY = 2 };

static void update_fifo_irq(hw_machine *m, int id) {
    const hw_sio_core *core = &m->s.sio.core[id];
#if CHIP_RP2350
    irq_set_core(m, &m->s.cpu[id], SIO_IRQ_FIFO, core->fifo_level || core->fifo_errors);
#else
    irq_set(m, SIO_IRQ_PROC0 + id, core->fifo_level || core->fifo_errors);
#endif
}

static uint32_t fifo_status(const hw_sio *sio, int id) {
    return (sio->core[id].fifo_level ? FIFO_VLD : 0) |
           (sio->core[!id].fifo_level < FIFO_DEPTH ? FIFO_RDY : 0) | sio->core[id].fifo_errors;
}

static uint32_t fifo_read(hw_machine *m, int id) {
    hw_sio_core *core = &m->s.sio.core[id];
    uint32_t value = 0;
    if (core->fifo_level) {
        value = core->fifo[core->fifo_head++ % FIFO_DEPTH];
        core->fifo_level--;
    } else {
        core->fifo_errors |= FIFO_ROE;
    }
    update_fifo_irq(m, id);
    return value;
}

static void fifo_write(hw_machine *m, int id, uint32_t value) {
    hw_sio_core *other = &m->s.sio.core[!id];
    if (other->fifo_level < FIFO_DEPTH) {
        other->fifo[(other->fifo_head + other->fifo_level++) % FIFO_DEPTH] = value;
        update_fifo_irq(m, !id);
    } else {
        m->s.sio.core[id].fifo_errors |= FIFO_WOF;
        update_fifo_irq(m, id);
    }
}

#if CHIP_RP2350
static int doorbell_owner(int id, uint32_t offset) {
    return offset & 8 ? id : !id;
}

static void write_doorbells(hw_machine *m, int owner, bool clears, uint32_t value) {
    uint8_t *rung = &m->s.sio.core[owner].doorbells;
    *rung = (uint8_t)(clears ? *rung & ~value : *rung | value);
    irq_set_core(m, &m->s.cpu[owner], SIO_IRQ_BELL, *rung);
}
#else
// The hardware divides magnitudes and then puts the signs back. So x / 0 is -1, or 1 for a
// negative x, with remainder x; and INT_MIN / -1 is INT_MIN.
static void divide(hw_sio_core *core, bool is_signed, uint64_t cycle) {
    bool p_negative = is_signed && core->dividend >> 31;
    bool q_negative = is_signed && core->divisor >> 31;
    uint32_t p = p_negative ? 0 - core->dividend : core->dividend;
    uint32_t q = q_negative ? 0 - core->divisor : core->divisor;
    uint32_t quotient = q ? p / q : UINT32_MAX, remainder = q ? p % q : p;
    core->quotient = p_negative != q_negative ? 0 - quotient : quotient;
    core->remainder = p_negative ? 0 - remainder : remainder;
    core->div_ready_cycle = cycle + DIV_CYCLES;
    core->div_dirty = true;
}

static uint32_t divider_result(hw_machine *m, const hw_sio_core *core, uint32_t address,
                               uint32_t value) {
    if (UNLIKELY(m->s.at_cycle < core->div_ready_cycle))
        notice(m, HW_NOTICE_DIVIDER_NOT_READY, address);
    return value;
}
#endif

static uint32_t claim_spinlock(hw_machine *m, uint32_t lock) {
    if (m->s.sio.spinlocks & lock)
        return stable(m, 0);
    m->s.sio.spinlocks |= lock;
    return lock;
}

uint32_t sio_read(hw_machine *m, hw_cpu *cpu, uint32_t address) {
    hw_sio *sio = &m->s.sio;
    int id = cpu->id & 1;
    hw_sio_core *core = &sio->core[id];
    uint32_t offset = address & OFFSET_MASK;
    if (offset >= INTERP0) {
        if (offset < SPINLOCK0)
            return interp_read(&core->interp[offset / INTERP_BYTES & 1], offset % INTERP_BYTES);
#if CHIP_RP2350
        if (offset >= DOORBELL_OUT_SET && offset < DOORBELLS_END)
            return stable(m, sio->core[doorbell_owner(id, offset)].doorbells);
#endif
        return offset < SPINLOCKS_END ? claim_spinlock(m, BIT(offset / 4 % 32))
                                      : unmodelled_read(m, address);
    }
    switch (offset) {
    case CPUID:
        return stable(m, id);
    case GPIO_IN:
        if (UNLIKELY(m->frames))
            m->frames->pins_read = true;
        return (uint32_t)pins_read(m);
    case GPIO_HI_IN:
        return stable(m, sio->hi_in);
    case GPIO_OUT:
        return stable(m, (uint32_t)m->s.gpio.sio_out);
    case GPIO_OE:
        return stable(m, (uint32_t)m->s.gpio.sio_oe);
    case GPIO_HI_OUT:
        return stable(m, sio->hi_out);
    case GPIO_HI_OE:
        return stable(m, sio->hi_oe);
    case FIFO_ST:
        return stable(m, fifo_status(sio, id));
    case FIFO_RD:
        return fifo_read(m, id);
    case SPINLOCK_ST:
        return stable(m, sio->spinlocks);
#if !CHIP_RP2350
    case DIV_UDIVIDEND:
    case DIV_SDIVIDEND:
        return stable(m, core->dividend);
    case DIV_UDIVISOR:
    case DIV_SDIVISOR:
        return stable(m, core->divisor);
    case DIV_QUOTIENT:
        core->div_dirty = false;
        return divider_result(m, core, address, core->quotient);
    case DIV_REMAINDER:
        return divider_result(m, core, address, core->remainder);
    case DIV_CSR: {
        bool ready = m->s.at_cycle >= core->div_ready_cycle;
        m->read_stable_cycle = ready ? NEVER : core->div_ready_cycle;
        return ready * DIV_READY | core->div_dirty * DIV_DIRTY;
    }
#endif
    default:
        return stable(m, 0); // write-only
    }
}

static uint32_t after_write(uint32_t old, uint32_t offset, uint32_t value) {
    enum { PLAIN, SET, CLR };
    uint32_t kind = (offset - GPIO_OUT) / GPIO_STEP % 4;
    return kind == PLAIN ? value
           : kind == SET ? old | value
           : kind == CLR ? old & ~value
                         : old ^ value;
}

static void write_gpio(hw_machine *m, uint32_t offset, uint32_t value) {
    if (CHIP_RP2350 ? offset & 4 : offset >= GPIO_HI_OUT) {
        uint32_t *pins = offset < GPIO_HI_OE ? &m->s.sio.hi_out : &m->s.sio.hi_oe;
        *pins = after_write(*pins, offset, value) & HI_PINS;
        if (m->s.sio.hi_oe & (CHIP_RP2350 ? 0xff000000 : HI_PINS)) // the flash's pins, and USB's
            notice(m, HW_NOTICE_UNMODELLED_WRITE, SIO_BASE + GPIO_HI_OE);
        return;
    }
    hw_pins *pins = offset < GPIO_OE ? &m->s.gpio.sio_out : &m->s.gpio.sio_oe;
    hw_pins changed = (after_write((uint32_t)*pins, offset, value) ^ (uint32_t)*pins) & ALL_PINS;
    if (changed) {
        sync_blocks(m, SYNC_PROGRAMS); // what they have sent so far saw the old levels
        *pins ^= changed;
        pins_update(m);
    }
}

void sio_write(hw_machine *m, hw_cpu *cpu, uint32_t address, uint32_t value) {
    int id = cpu->id & 1;
    hw_sio_core *core = &m->s.sio.core[id];
    uint32_t offset = address & OFFSET_MASK;
    if (offset >= INTERP0) {
        int number = offset / INTERP_BYTES & 1;
        if (offset < SPINLOCK0)
            interp_write(&core->interp[number], number, offset % INTERP_BYTES, value);
        else if (offset < SPINLOCKS_END)
            m->s.sio.spinlocks &= ~BIT(offset / 4 % 32);
#if CHIP_RP2350
        else if (offset < DOORBELLS_END)
            write_doorbells(m, doorbell_owner(id, offset), offset & 4, value);
#endif
        else
            notice(m, HW_NOTICE_UNMODELLED_WRITE, address);
        return;
    }
    switch (offset) {
    case FIFO_ST:
        core->fifo_errors = 0;
        update_fifo_irq(m, id);
        break;
    case FIFO_WR:
        fifo_write(m, id, value);
        break;
#if !CHIP_RP2350
    case DIV_UDIVIDEND:
    case DIV_SDIVIDEND:
        core->dividend = value;
        divide(core, offset == DIV_SDIVIDEND, m->s.at_cycle);
        break;
    case DIV_UDIVISOR:
    case DIV_SDIVISOR:
        core->divisor = value;
        if (UNLIKELY(!value) && m->running)
            notice(m, HW_NOTICE_ZERO_DIVISOR, cpu->r[PC] + cpu->r[LR]);
        divide(core, offset == DIV_SDIVISOR, m->s.at_cycle);
        break;
    case DIV_QUOTIENT:
    case DIV_REMAINDER:
        *(offset == DIV_QUOTIENT ? &core->quotient : &core->remainder) = value;
        core->div_ready_cycle = 0;
        core->div_dirty = true;
        break;
#endif
    default:
        if (offset >= GPIO_OUT && offset < FIFO_ST)
            write_gpio(m, offset, value);
    }
}
