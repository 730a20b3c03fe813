// Recalling slices of a short loop that only computes. A second core that polls buttons or sums a
// buffer is never idle, yet runs the same few hundred cycles on the same values again and again.
//
// Such a loop uses r0 to r7 and the flags, and reads a few words of SRAM. So from the same
// registers and words, with the same cycles to spend, it ends in the same place.
#include "engines/engines.h"
#include <stdlib.h>

enum { LOOP_OPS = 32, LOW_REGISTERS = 8, READS = 3, ENTRY_BITS = 15, WAYS = 2 };
enum { LEAST_BUDGET_CYCLES = QUANTUM_CYCLES - 6 }; // a slice that an event cut short is a rare one
// Recording is slow. Slices save up for it, and quickly so when they are recalled.
enum { RECORDING_PRICE = 512, CREDIT_PER_CYCLE = 8, MOST_CREDIT = 1 << 20 };
enum { STRAYS_BEFORE_A_SEARCH = 256, HOST_LINE_BYTES = 64 };

typedef struct {
    uint32_t r[LOW_REGISTERS], pc;
    uint16_t flags, cycles; // before a slice, its budget
} registers;

typedef struct {
    uint64_t loop_hash;
    registers before, after;
    uint32_t read_count;
    struct {
        uint32_t offset, word;
    } read[READS];
} entry;

typedef struct {
    uint32_t start, bytes, credit, strays;
    uint64_t hash;
    hw_op ops[LOOP_OPS]; // the engine's own differ once the code is changed or leaves the cache
} loop;

struct recall {
    loop loop[2];
    entry entries[BIT(ENTRY_BITS) + WAYS];
};

recall *recall_create(void) {
    return calloc(1, sizeof(recall));
}

static uint64_t hash_of(const void *data, size_t bytes, uint64_t hash) {
    for (size_t at = 0; at < bytes; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const uint8_t *)data + at, sizeof word);
        hash = ((hash << 27 | hash >> 37) ^ word) * 0x9e3779b97f4a7c15;
    }
    return hash;
}

static bool is_branch(const hw_op *op) {
    return op->kind >= OP_BEQ && op->kind <= OP_B;
}

static bool is_indexed_load(const hw_op *op) {
    return op->kind >= OP_LDRSB && op->kind <= OP_LDRSH;
}

static bool is_load(const hw_op *op) {
    return is_indexed_load(op) || op->kind == OP_LDR_IMM || op->kind == OP_LDRB_IMM ||
           op->kind == OP_LDRH_IMM;
}

static bool only_computes(const hw_op *op) {
    bool is_sum = op->kind >= OP_NOP && op->kind <= OP_REVSH && op->kind != OP_HIGH_REGISTER;
    return is_branch(op) || ((is_sum || is_load(op)) && (op->rd | op->rn | op->rm) < LOW_REGISTERS);
}

// Looks for a loop around `pc`. Every memory's operations end in a gap of undecoded ones.
static bool find_loop(const hw_machine *m, uint32_t pc, loop *found) {
    const hw_op *here = op_home(m, pc), *last = here;
    if (!here)
        return false;
    for (; !is_branch(last) || last + (int32_t)last->imm > here; last++)
        if (!only_computes(last) || last - here == LOOP_OPS)
            return false;
    const hw_op *first = last + (int32_t)last->imm;
    size_t count = (size_t)(last - first) + 1;
    for (const hw_op *op = first; op < here; op++)
        if (!only_computes(op))
            return false;
    if (count > LOOP_OPS)
        return false;
    found->start = op_address(m, first);
    found->bytes = (uint32_t)count * 2;
    memcpy(found->ops, first, count * sizeof *first);
    found->hash = hash_of(first, count * sizeof *first, found->start) | 1;
    return true;
}

static bool is_in(const hw_machine *m, const loop *l, uint32_t pc) {
    return pc - l->start < l->bytes &&
           !memcmp(l->ops, op_home(m, l->start), l->bytes / 2 * sizeof *l->ops);
}

static registers registers_of(const hw_cpu *cpu, uint64_t cycles) {
    registers now = {.pc = cpu->r[PC],
                     .flags = (uint16_t)(cpu->n << 3 | cpu->z << 2 | cpu->c << 1 | cpu->v),
                     .cycles = (uint16_t)cycles};
    memcpy(now.r, cpu->r, sizeof now.r);
    return now;
}

// Notes the word that `op` is about to read. Returns false if it cannot.
static bool note_read(const hw_machine *m, const hw_cpu *cpu, const hw_op *op, entry *e) {
    uint32_t address = cpu->r[op->rn] + (is_indexed_load(op) ? cpu->r[op->rm] : op->imm);
    uint32_t offset = (address - SRAM_BASE) & ~3u;
    for (uint32_t i = 0; i < e->read_count; i++)
        if (e->read[i].offset == offset)
            return true;
    if (offset >= HW_SRAM_BYTES || e->read_count == READS)
        return false;
    e->read[e->read_count].offset = offset;
    memcpy(&e->read[e->read_count++].word, m->s.sram + offset, 4);
    return true;
}

// Runs the slice an instruction at a time, for as long as it stays in the loop.
static bool record(hw_machine *m, hw_cpu *cpu, const loop *l, const registers *before, entry *e) {
    uint64_t start_cycle = cpu->cycle, limit_cycle = m->limit_cycle;
    *e = (entry){.before = *before};
    while (cpu->cycle < limit_cycle && cpu->r[PC] - l->start < l->bytes) {
        const hw_op *op = &l->ops[(cpu->r[PC] - l->start) / 2];
        if (is_load(op) && !note_read(m, cpu, op, e))
            break;
        m->limit_cycle = cpu->cycle + 1;
        interpret(m, cpu);
        if (m->fault_cause)
            return true;
    }
    m->limit_cycle = limit_cycle;
    e->after = registers_of(cpu, cpu->cycle - start_cycle);
    e->loop_hash = e->after.cycles ? l->hash : 0;
    return e->after.cycles;
}

static bool reads_are_unchanged(const hw_machine *m, const entry *e) {
    for (uint32_t i = 0; i < e->read_count; i++)
        if (memcmp(m->s.sram + e->read[i].offset, &e->read[i].word, 4))
            return false;
    return true;
}

static void replay(hw_cpu *cpu, const registers *after) {
    memcpy(cpu->r, after->r, sizeof after->r);
    cpu->r[PC] = after->pc;
    cpu->n = after->flags >> 3 & 1;
    cpu->z = after->flags >> 2 & 1;
    cpu->c = after->flags >> 1 & 1;
    cpu->v = after->flags & 1;
    cpu->cycle += after->cycles;
}

static entry *ways_of(const hw_machine *m, const loop *l, const registers *before) {
    return &m->recall->entries[hash_of(before, sizeof *before, l->hash) >> (64 - ENTRY_BITS)];
}

// The table is too large for the host's nearer caches, so a core's entry is sent for while the
// other core runs.
static void prefetch_for(const hw_machine *m, const hw_cpu *cpu) {
    const loop *l = &m->recall->loop[cpu->id];
    if (cpu->r[PC] - l->start >= l->bytes || l->credit <= RECORDING_PRICE)
        return;
    registers before = registers_of(cpu, QUANTUM_CYCLES - cpu->cycle % QUANTUM_CYCLES);
    const char *ways = (const char *)ways_of(m, l, &before);
    for (size_t at = 0; at < WAYS * sizeof(entry); at += HOST_LINE_BYTES)
        PREFETCH(ways + at);
}

bool recall_slice(hw_machine *m, hw_cpu *cpu) {
    uint64_t budget = m->limit_cycle - cpu->cycle;
    if (CHIP_RP2350) // whose loops are rarely all 16-bit
        return false;
    if (budget < LEAST_BUDGET_CYCLES || budget > QUANTUM_CYCLES || m->observer || m->profile)
        return false;
    prefetch_for(m, &m->s.cpu[!cpu->id]);
    loop *l = &m->recall->loop[cpu->id];
    if (l->credit < RECORDING_PRICE) {
        l->credit++;
        return false;
    }
    if (!is_in(m, l, cpu->r[PC]) &&
        (++l->strays % STRAYS_BEFORE_A_SEARCH || !find_loop(m, cpu->r[PC], l)))
        return false;
    l->strays = 0;
    registers before = registers_of(cpu, budget);
    entry *ways = ways_of(m, l, &before);
    entry *spare = &ways[cpu->cycle / QUANTUM_CYCLES % WAYS];
    for (entry *e = ways; e < ways + WAYS; e++) {
        if (e->loop_hash != l->hash) {
            spare = e;
        } else if (!memcmp(&e->before, &before, sizeof before)) {
            if (reads_are_unchanged(m, e)) {
                l->credit = MIN(l->credit + e->after.cycles * CREDIT_PER_CYCLE, MOST_CREDIT);
                replay(cpu, &e->after);
                return true;
            }
            spare = e;
            break;
        }
    }
    l->credit -= RECORDING_PRICE;
    return record(m, cpu, l, &before, spare);
}
