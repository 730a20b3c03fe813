// Unicorn's hooks for the Cortex-M0+. They share neither our decoder nor our interpreter.
#include "engines/unicorn/link.h"
#include <stdlib.h>
#if !CHIP_RP2350

enum { LONGEST_LIST_BYTES = 9 * 4 };

// What an instruction needs besides its fixed cycles.
enum kind {
    PLAIN,
    CONDITIONAL,
    LOADS_LIST,
    POPS_PC,
    EXCHANGES,
    EXCHANGES_WITH_LINK,
    WRITES_SP,
    LOWERS_SP,
    WIDE,
    SYSTEM,
};

typedef struct {
    uint16_t shown; // the halfword that Unicorn gets in its place
    uint8_t kind, cycles;
} encoding;

// Why Unicorn stopped.
enum pause { BY_ITSELF, AT_LIMIT_OR_FAULT, AT_SYSTEM, AT_STALE_CODE, AT_EXCHANGE };

typedef struct {
    hw_unicorn link;

    // The instruction at cpu->r[PC].
    uint16_t first, second;
    encoding current;
    bool fetched;         // it has paid for its fetch and not yet started
    bool registers_saved; // `cpu` holds the registers from before it
    bool may_save;        // it loads a list, and has loaded nothing yet
    enum pause pause;
    uint32_t target;

    encoding encodings[1 << 16];
} engine;

static const encoding NOTHING = {0, PLAIN, 0};

// Arm DDI 0419, section A5.2, with the cycles of cpu.h. Unicorn would run some encodings that
// ARMv6-M lacks, such as IT and CBZ, so it is shown a placeholder for all that it must not run.
static encoding classify(uint16_t code) {
    const encoding plain = {code, PLAIN, CYCLES_BASIC}, system = {BRANCH_TO_SELF, SYSTEM, 0};
    if (code >= 0xe800)
        return (encoding){code, WIDE, CYCLES_BL};
    if (code >= 0xe000) // B
        return (encoding){code, PLAIN, CYCLES_BRANCH};
    if (code >= 0xde00) // UDF and SVC. Shown as they are, because they may be half of a BL.
        return (encoding){code, SYSTEM, 0};
    if (code >= 0xd000)
        return (encoding){code, CONDITIONAL, CYCLES_BASIC};
    if (code >= 0xc000) // STM and LDM
        return code & 0xff ? (encoding){code, code & 0x800 ? LOADS_LIST : PLAIN, CYCLES_BASIC}
                           : system;
    switch (code >> 8) {
    case 0x44: // ADD and MOV with high registers
    case 0x46:
        if ((code & 0x87) == 0x87)
            return (encoding){code, PLAIN, CYCLES_BRANCH};
        return (code & 0x87) == 0x85 ? (encoding){code, WRITES_SP, CYCLES_BASIC} : plain;
    case 0x47: // BX and BLX, whose three should-be-zero bits are ignored
        return (encoding){code & 0xfff8, code & 0x80 ? EXCHANGES_WITH_LINK : EXCHANGES,
                          CYCLES_BRANCH};
    case 0xb0: // ADD and SUB with SP
        return code & 0x80 ? (encoding){code, LOWERS_SP, CYCLES_BASIC} : plain;
    case 0xb2: // extensions
        return plain;
    case 0xb4: // PUSH, and with LR
    case 0xb5:
        return code & 0x1ff ? (encoding){code, LOWERS_SP, CYCLES_BASIC} : system;
    case 0xba: // byte reversals
        return (code & 0xc0) == 0x80 ? system : plain;
    case 0xbc: // POP
        return code & 0xff ? (encoding){code, LOADS_LIST, CYCLES_BASIC} : system;
    case 0xbd:
        return (encoding){code, POPS_PC, CYCLES_POP_PC};
    case 0xbf: // NOP and YIELD, at which Unicorn would stop
        return code & 0xef ? system : (encoding){0xbf00, PLAIN, CYCLES_BASIC};
    default:
        return code >> 12 == 0xb ? system : plain;
    }
}

static bool is_bl(uint16_t first, uint16_t second) {
    return first >> 11 == 0x1e && (second & 0xd000) == 0xd000;
}

static void stop(engine *e, enum pause why) {
    e->pause = why;
    e->link.library.uc_emu_stop(e->link.uc);
}

// Data

uint64_t unicorn_on_load(void *uc, uint64_t offset, unsigned size, void *context) {
    (void)uc;
    engine *e = context;
    uint32_t address = (uint32_t)offset, value = 0;
    if (e->may_save) {
        // Unicorn loads a list register by register, and a fault part-way must undo that.
        e->may_save = false;
        if (address - SRAM_BASE > HW_SRAM_BYTES - LONGEST_LIST_BYTES || mpu_enabled(e->link.cpu)) {
            move_registers(&e->link, false);
            e->registers_saved = true;
        }
    }
    if (e->link.m->held_clock && address >= APB_BASE && !e->registers_saved)
        move_registers(&e->link, false); // the clock looks at them
    if (UNLIKELY(!bus_load(e->link.m, e->link.cpu, address, (int)size, &value)))
        stop(e, AT_LIMIT_OR_FAULT);
    return value;
}

void unicorn_on_store(void *uc, uint64_t offset, unsigned size, uint64_t value, void *context) {
    (void)uc;
    engine *e = context;
    // A warning about this store is given the calls that led to it.
    if (UNLIKELY(offset < HW_ROM_BYTES || (offset >> 28 == SIO_BASE >> 28 && !value)))
        move_registers(&e->link, false);
    if (UNLIKELY(!bus_store(e->link.m, e->link.cpu, (uint32_t)offset, (int)size, (uint32_t)value)))
        stop(e, AT_LIMIT_OR_FAULT);
}

// Unicorn refuses an unaligned access without saying where it was.
static void fault_unaligned(engine *e) {
    const uint32_t *r = e->link.cpu->r, code = e->first;
    uint32_t base = r[code >> 3 & 7], imm5 = code >> 6 & 31, address;
    bool loads = code & 0x800;
    switch (code >> 12) {
    case 0x5:
        address = base + r[code >> 6 & 7];
        loads = code >= 0x5600;
        break;
    case 0x6:
        address = base + imm5 * 4;
        break;
    case 0x8:
        address = base + imm5 * 2;
        break;
    case 0xc:
        address = r[code >> 8 & 7];
        break;
    default: // SP and the literal base are always aligned
        cpu_fault(e->link.m, HW_FAULT_UNDEFINED, r[PC]);
        return;
    }
    cpu_fault(e->link.m, loads ? HW_FAULT_UNALIGNED_READ : HW_FAULT_UNALIGNED_WRITE, address);
}

// Instructions

// A conditional branch to the next instruction ends up there either way, so the flags must tell.
static bool condition_passed(engine *e) {
    // For each condition, a bit for each value of NZCV that passes it.
    static const uint16_t passes[] = {0xf0f0, 0xcccc, 0xff00, 0xaaaa, 0x0c0c, 0xaa55, 0x0a05};
    unsigned condition = e->first >> 8 & 15, nzcv = read_register(&e->link, UC_REG_APSR) >> 28;
    return (passes[condition / 2] >> nzcv & 1) != (condition & 1);
}

static bool exchanges(enum kind kind) {
    return kind == POPS_PC || kind == EXCHANGES || kind == EXCHANGES_WITH_LINK;
}

// Ends the instruction that led to `next`. Returns false if it was more than a jump.
static inline bool finish_instruction(engine *e, hw_cpu *cpu, uint32_t next) {
    enum kind kind = e->current.kind;
    cpu->cycle += e->current.cycles;
    if (LIKELY(kind == PLAIN))
        return true;
    if (kind == CONDITIONAL) {
        bool taken = (e->first & 0xff) == 0xff ? condition_passed(e) : next != cpu->r[PC] + 2;
        cpu->cycle += taken ? CYCLES_BRANCH - CYCLES_BASIC : 0;
    } else if (kind == WRITES_SP) {
        uint32_t sp = read_register(&e->link, UC_REG_SP) & ~3u; // Unicorn keeps the two low bits
        e->link.library.uc_reg_write(e->link.uc, UC_REG_SP, &sp);
    }
    e->registers_saved = false;
    return next >> 28 != 0xf || !exchanges(kind);
}

static inline bool fetch(hw_machine *m, hw_cpu *cpu, uint32_t address, uint16_t *halfword) {
    uint32_t offset = address - XIP_BASE;
    if (LIKELY(offset < m->flash_bytes && xip_is_recent(m, offset) && !mpu_enabled(cpu) &&
               m->s.xip.word_cycles)) {
        memcpy(halfword, m->flash + offset, sizeof *halfword);
        return true;
    }
    return bus_fetch(m, cpu, address, halfword);
}

static inline bool fetch_instruction(engine *e, hw_cpu *cpu, uint32_t pc) {
    e->second = 0;
    if (UNLIKELY(pc == e->link.m->trap_address) && frames_trap(e->link.m, cpu))
        return false;
    return fetch(e->link.m, cpu, pc, &e->first) &&
           (e->encodings[e->first].kind != WIDE || fetch(e->link.m, cpu, pc + 2, &e->second));
}

static bool stack_has_room(engine *e, hw_cpu *cpu) {
    uint32_t code = e->first, sp = cpu->r[SP] = read_register(&e->link, UC_REG_SP);
    if (e->current.kind == WRITES_SP) {
        move_registers(&e->link, false);
        sp = ((code & 0x200 ? 0 : sp) + cpu->r[code >> 3 & 15]) & ~3u;
    } else if (code >> 8 == 0xb0) {
        sp -= (code & 0x7f) * 4;
    } else {
        sp -= 4 * count_bits(code & 0x1ff);
    }
    return stack_allows(e->link.m, cpu, sp);
}

void unicorn_on_instruction(void *uc, uint64_t address, uint32_t size, void *context) {
    (void)uc, (void)size;
    engine *e = context;
    hw_cpu *cpu = e->link.cpu;
    uint32_t pc = (uint32_t)address;
    if (UNLIKELY(e->fetched)) {
        e->fetched = false;
    } else {
        if (UNLIKELY(!finish_instruction(e, cpu, pc))) {
            e->target = pc | 1;
            stop(e, AT_EXCHANGE);
            return;
        }
        cpu->r[PC] = pc;
        if (UNLIKELY(cpu->cycle >= e->link.m->limit_cycle || !fetch_instruction(e, cpu, pc))) {
            stop(e, AT_LIMIT_OR_FAULT);
            return;
        }
        if (UNLIKELY(is_tracepoint(&e->link.m->debug, pc))) {
            move_registers(&e->link, false);
            e->link.m->host.tracepoint(e->link.m->host.context, cpu->id);
        }
    }
    encoding next = e->current = e->encodings[e->first];
    bool stale = *mirror_at(&e->link, pc) != next.shown;
    if (next.kind != PLAIN) {
        if (next.kind == SYSTEM || (next.kind == WIDE && !is_bl(e->first, e->second))) {
            stop(e, AT_SYSTEM);
            return;
        }
        stale |= next.kind == WIDE && *mirror_at(&e->link, pc + 2) != e->second;
        e->may_save = next.kind == LOADS_LIST || next.kind == POPS_PC;
        if ((next.kind == LOWERS_SP || next.kind == WRITES_SP) && !stale && !stack_has_room(e, cpu))
            stop(e, AT_LIMIT_OR_FAULT);
    }
    if (UNLIKELY(stale))
        stop(e, AT_STALE_CODE);
}

// Unicorn stops by itself at an unaligned access, and after a jump that left Thumb state.
static void explain_stop(engine *e) {
    if (read_register(&e->link, UC_REG_XPSR) & XPSR_THUMB) {
        fault_unaligned(e);
        return;
    }
    e->link.cpu->cycle += e->current.cycles;
    e->target = read_register(&e->link, UC_REG_PC);
    e->pause = AT_EXCHANGE;
}

static void run_until_pause(engine *e, hw_machine *m, hw_cpu *cpu) {
    e->current = NOTHING;
    e->pause = BY_ITSELF;
    e->registers_saved = e->may_save = false;
    move_registers(&e->link, true);
    e->link.library.uc_emu_start(e->link.uc, cpu->r[PC] | 1, 0, 0, 0);
    if (!(e->registers_saved && m->fault_cause))
        move_registers(&e->link, false);
    if (e->pause == BY_ITSELF)
        explain_stop(e);

    if (e->pause == AT_SYSTEM) {
        cpu_system_instruction(m, cpu, e->first, e->second);
    } else if (e->pause == AT_EXCHANGE) {
        cpu_branch_exchange(m, cpu, e->target, e->current.kind != EXCHANGES_WITH_LINK);
    } else if (e->pause == AT_STALE_CODE) {
        refresh_mirror(&e->link, cpu->r[PC]);
        if (e->current.kind == WIDE)
            refresh_mirror(&e->link, cpu->r[PC] + 2);
        e->fetched = true;
    }
}

// The cores take turns on one Unicorn, and so share its translations.
void unicorn_run(hw_machine *m, hw_cpu *cpu) {
    engine *e = (engine *)m->unicorn;
    e->link.cpu = cpu;
    while (cpu->cycle < m->limit_cycle || e->fetched)
        run_until_pause(e, m, cpu);
}

hw_unicorn *unicorn_create(void) {
    engine *e = calloc(1, sizeof *e);
    for (uint32_t code = 0; e && code <= UINT16_MAX; code++) {
        e->encodings[code] = classify((uint16_t)code);
        e->link.shown[code] = e->encodings[code].shown;
    }
    return (hw_unicorn *)e;
}
#endif
