// emit.h for AArch64 (Arm DDI 0487, chapter C6). The guest's registers are W0 to W14, and X19 on
// hold the anchors. X16 and X17 are this file's own. X18 is left to macOS and Windows.
#include "engines/translator/host/emit.h"
#ifdef HOST_AARCH64
#include <string.h>

enum { X16 = 16, X17, FIRST_ANCHOR = 19, FP = 29, LINK, ZERO, STACK = ZERO };
enum { SAVED_PAIRS = 4, FRAME_BYTES = 16 * (SAVED_PAIRS + 1) };
static const uint8_t own_registers[] = {15, 24, 25}; // T0, T1 and LEFT

#define WIDE 0x80000000u
enum {
    ADD_SHIFTED = 0x0b000000,
    ADD_IMMEDIATE = 0x11000000,
    ORR_SHIFTED = 0x2a000000,
    SUBTRACTS = 0x40000000,
    SETS = 0x20000000,
    MOVN = 0x12800000,
    MOVZ = 0x52800000,
    MOVK = 0x72800000,
    SBFM = 0x13000000,
    UBFM = 0x53000000,
    B = 0x14000000,
    B_IF = 0x54000000,
};
// A load or store's opc field, and its bit for a floating-point register.
enum { STORE = 0, LOAD = 1 << 22, LOAD_SIGNED = 3 << 22, LOAD_FLOAT = LOAD | 1 << 26 };

static void put(emitter *e, uint32_t opcode, unsigned rd, unsigned rn, unsigned rm) {
    emit_bytes(e, opcode | rm << 16 | rn << 5 | rd, 4);
}

static unsigned number_of(place p) {
    return p.number < T0_NUMBER ? p.number : own_registers[p.number - T0_NUMBER];
}

static void load_constant(emitter *e, unsigned rd, uint32_t value) {
    uint32_t low = value & 0xffff, high = value >> 16;
    if (high == 0xffff) {
        put(e, MOVN, rd, low ^ 0xffff, 0);
        return;
    }
    if (low || !high)
        put(e, MOVZ, rd, low, 0);
    if (high)
        put(e, (low ? MOVK : MOVZ) | 1 << 21, rd, high, 0);
}

// A memory operand may use X16 on the way.
static void access(emitter *e, uint32_t how, unsigned rt, place p) {
    unsigned size = (unsigned)lowest_bit(p.bytes), base = FIRST_ANCHOR;
    uintptr_t offset = UINTPTR_MAX;
    for (unsigned i = 0; i < ANCHORS; i++) { // the nearest below it
        if ((uintptr_t)p.address - (uintptr_t)e->anchors[i] < offset) {
            offset = (uintptr_t)p.address - (uintptr_t)e->anchors[i];
            base = FIRST_ANCHOR + i;
        }
    }
    how |= size << 30;
    if (p.number != NO_REGISTER && !offset && (!p.scale_shift || p.scale_shift == size)) {
        put(e, 0x38206800 | how | (p.scale_shift != 0) << 12, rt, base, number_of(p));
        return;
    }
    if (p.number != NO_REGISTER) {
        put(e, WIDE | ADD_SHIFTED | p.scale_shift << 10, X16, base, number_of(p));
        base = X16;
    }
    for (; offset >> size > 0xfff; base = X16) {
        uint32_t pages = (uint32_t)MIN(offset >> 12, 0xfff);
        put(e, WIDE | ADD_IMMEDIATE | 1 << 22 | pages << 10, X16, base, 0);
        offset -= pages << 12;
    }
    put(e, 0x39000000 | how | (uint32_t)(offset >> size) << 10, rt, base, 0);
}

static void move_to(emitter *e, unsigned rd, place from) {
    if (from.kind == IMMEDIATE)
        load_constant(e, rd, from.value);
    else if (from.kind == IN_MEMORY)
        access(e, from.is_signed && from.bytes < 4 ? LOAD_SIGNED : LOAD, rd, from);
    else if (from.bytes < 4)
        put(e, (from.is_signed ? SBFM : UBFM) | (8u * from.bytes - 1) << 10, rd, number_of(from),
            0);
    else if (rd != number_of(from))
        put(e, ORR_SHIFTED, rd, ZERO, number_of(from));
}

// Of two operands, the first takes X17, since finding the second may need X16.
static unsigned loaded(emitter *e, place p, unsigned spare) {
    if (p.kind == IN_REGISTER)
        return number_of(p);
    move_to(e, spare, p);
    return spare;
}

void emit_move(emitter *e, place to, place from) {
    if (to.kind == IN_MEMORY)
        access(e, STORE, loaded(e, from, X17), to);
    else
        move_to(e, number_of(to), from);
}

static void add(emitter *e, uint32_t how, unsigned rd, unsigned rn, place b) {
    // The flags are the same for x + n and x - (-n), as n is neither 0 nor the lowest number.
    if (b.kind == IMMEDIATE && b.value < 0x1000)
        put(e, ADD_IMMEDIATE | how | b.value << 10, rd, rn, 0);
    else if (b.kind == IMMEDIATE && 0 - b.value < 0x1000)
        put(e, ADD_IMMEDIATE | (how ^ SUBTRACTS) | (0 - b.value) << 10, rd, rn, 0);
    else
        put(e, ADD_SHIFTED | how, rd, rn, loaded(e, b, X16));
}

void emit_sum(emitter *e, place to, place base, place index, unsigned shift, uint32_t offset) {
    unsigned rd = number_of(to), rn = loaded(e, base, X17);
    if (index.kind == IMMEDIATE) {
        add(e, 0, rd, rn, immediate(offset + (index.value << shift)));
        return;
    }
    put(e, ADD_SHIFTED | shift << 10, rd, rn, loaded(e, index, X16));
    if (offset)
        add(e, 0, rd, rd, immediate(offset));
}

void emit_select(emitter *e, enum condition condition, place to, place from) {
    put(e, 0x1a800000 | condition << 12, number_of(to), loaded(e, from, X17), number_of(to));
}

void emit_set(emitter *e, enum condition condition, place byte) {
    put(e, 0x1a800400 | (condition ^ 1) << 12, X17, ZERO, ZERO);
    access(e, STORE, X17, byte);
}

static void shift(emitter *e, enum host_operation operation, unsigned rd, unsigned rn, unsigned n) {
    if (operation == HOST_LSL)
        put(e, UBFM | (31 - n) << 10, rd, rn, (32 - n) % 32);
    else if (operation == HOST_ROR)
        put(e, 0x13800000 | n << 10, rd, rn, rn);
    else
        put(e, (operation == HOST_ASR ? SBFM : UBFM) | 31 << 10, rd, rn, n);
}

void emit_operation(emitter *e, enum host_operation operation, place to, place a, place b) {
    static const uint32_t opcodes[] = {
        [HOST_SUB] = SUBTRACTS,   [HOST_AND] = 0x0a000000,  [HOST_BIC] = 0x0a200000,
        [HOST_ORR] = ORR_SHIFTED, [HOST_EOR] = 0x4a000000,  [HOST_MUL] = 0x1b007c00,
        [HOST_UDIV] = 0x1ac00800, [HOST_SDIV] = 0x1ac00c00, [HOST_LSL] = 0x1ac02000,
        [HOST_LSR] = 0x1ac02400,  [HOST_ASR] = 0x1ac02800,  [HOST_ROR] = 0x1ac02c00,
        [HOST_ADDS] = SETS,       [HOST_ADCS] = 0x3a000000, [HOST_SUBS] = SUBTRACTS | SETS,
        [HOST_SBCS] = 0x7a000000};
    unsigned rd = number_of(to), rn = loaded(e, a, X17);
    e->flags_spoilt |= operation >= HOST_ADDS;
    if (operation <= HOST_SUB || operation == HOST_ADDS || operation == HOST_SUBS)
        add(e, opcodes[operation], rd, rn, b);
    else if (operation >= HOST_LSL && operation <= HOST_ROR && b.kind == IMMEDIATE)
        shift(e, operation, rd, rn, b.value % 32);
    else if (operation == HOST_AND && b.kind == IMMEDIATE && b.value && !(b.value & (b.value + 1)))
        put(e, UBFM | (unsigned)highest_bit(b.value) << 10, rd, rn, 0);
    else
        put(e, opcodes[operation], rd, rn, loaded(e, b, X16));
}

void emit_unary(emitter *e, enum host_unary operation, place to, place a) {
    unsigned rn = loaded(e, a, X17);
    if (operation == HOST_NOT)
        put(e, 0x2a200000, number_of(to), ZERO, rn);
    else
        put(e, operation == HOST_REV ? 0x5ac00800 : 0x5ac01000, number_of(to), rn, 0);
}

void emit_long_product(emitter *e, bool is_signed, place a, place b) {
    unsigned rn = loaded(e, a, X17);
    put(e, is_signed ? 0x9b207c00 : 0x9ba07c00, X16, rn, loaded(e, b, X16));
    put(e, ORR_SHIFTED, number_of(T0), ZERO, X16);
    put(e, 0xd360fc00, number_of(T1), X16, 0); // lsr #32
}

void emit_compare(emitter *e, place a, place b) {
    add(e, SUBTRACTS | SETS, ZERO, loaded(e, a, X17), b);
    e->flags_spoilt = true;
}

void emit_test(emitter *e, place a, place b) {
    unsigned rn = loaded(e, a, X17);
    put(e, 0x6a000000, ZERO, rn, loaded(e, b, X16));
    e->flags_spoilt = true;
}

enum { FMOV_OUT = 0x1e260000 };

void emit_float(emitter *e, enum host_float operation, place a, place b) {
    static const uint32_t opcodes[] = {0x1e202800, 0x1e203800, 0x1e200800, 0x1e201800,
                                       0x1e21c000, 0x5ea1b800, 0x5e21d800, 0x1e244000,
                                       0x1e24c000, 0x1e254000, 0x1e25c000};
    access(e, LOAD_FLOAT, 0, a);
    if (operation < HOST_FSQRT)
        access(e, LOAD_FLOAT, 1, b);
    put(e, opcodes[operation], 0, 0, operation < HOST_FSQRT);
    put(e, FMOV_OUT, number_of(T0), 0, 0);
}

bool host_fuses(void) {
    return true;
}

void emit_fused(emitter *e, place addend, bool minus_addend, place a, place b, bool minus_product) {
    access(e, LOAD_FLOAT, 0, addend);
    access(e, LOAD_FLOAT, 1, a);
    access(e, LOAD_FLOAT, 2, b);
    put(e, 0x1f000000 | minus_addend << 21 | (minus_addend != minus_product) << 15, 0, 1, 2);
    put(e, FMOV_OUT, number_of(T0), 0, 0);
}

position emit_branch_ahead(emitter *e, enum condition condition) {
    put(e, condition == AL ? B : B_IF | condition, 0, 0, 0);
    return e->at - 4;
}

static void aim(emitter *e, position branch, position target) {
    uint32_t code, words = (target - branch) / 4;
    if (branch + 4 > e->end)
        return;
    memcpy(&code, e->bytes + (branch - e->start), 4);
    code |= code >> 24 == B_IF >> 24 ? (words & 0x7ffff) << 5 : words & 0x3ffffff;
    memcpy(e->bytes + (branch - e->start), &code, 4);
}

void emit_land(emitter *e, position branch) {
    aim(e, branch, e->at);
}

void emit_branch(emitter *e, enum condition condition, position earlier) {
    enum { CONDITIONAL_REACH_BYTES = 1 << 20 };
    if (condition != AL && e->at - earlier > CONDITIONAL_REACH_BYTES) {
        put(e, B_IF, condition ^ 1, 2, 0); // over the next
        condition = AL;
    }
    aim(e, emit_branch_ahead(e, condition), earlier);
}

// All with WIDE.
enum { BR = 0x561f0000, BLR = 0x563f0000, RET = 0x565f0000 };
enum {
    STORE_PAIR = 0x29000000,
    LOAD_PAIR = 0x29400000,
    PUSH_PAIR = 0x29800000,
    POP_PAIR = 0x28c00000
};

void emit_jump_through(emitter *e, place pointer) {
    access(e, LOAD, X17, pointer);
    put(e, WIDE | BR, 0, X17, 0);
}

void emit_call(emitter *e, position earlier) {
    put(e, WIDE | B, 0, 0, 0);
    aim(e, e->at - 4, earlier);
    e->flags_spoilt = true;
}

void emit_return(emitter *e) {
    put(e, WIDE | RET, 0, LINK, 0);
}

static void move_pair(emitter *e, uint32_t opcode, unsigned first, int offset_bytes) {
    put(e, WIDE | opcode | ((uint32_t)(offset_bytes / 8) & 0x7f) << 15 | (first + 1) << 10, first,
        STACK, 0);
}

static void load_address(emitter *e, unsigned rd, uintptr_t address) {
    for (unsigned part = 0; part < 4; part++)
        if (!part || (uint16_t)(address >> 16 * part))
            put(e, WIDE | (part ? MOVK : MOVZ) | part << 21, rd, (uint16_t)(address >> 16 * part),
                0);
}

void emit_call_of_c(emitter *e, uintptr_t function, const void *context, const void *array) {
    move_pair(e, PUSH_PAIR, FP, -16);
    load_address(e, 0, (uintptr_t)context);
    put(e, WIDE | ORR_SHIFTED, 1, ZERO, FIRST_ANCHOR);
    load_address(e, 2, (uintptr_t)array);
    put(e, WIDE | ADD_SHIFTED, 2, 2, number_of(T0));
    put(e, ORR_SHIFTED, 3, ZERO, number_of(LEFT));
    load_address(e, X16, function);
    put(e, WIDE | BLR, 0, X16, 0);
    put(e, ORR_SHIFTED, number_of(LEFT), ZERO, 0);
    move_pair(e, POP_PAIR, FP, 16);
}

void emit_prologue(emitter *e) {
    move_pair(e, PUSH_PAIR, FP, -FRAME_BYTES);
    for (int i = 0; i < SAVED_PAIRS; i++)
        move_pair(e, STORE_PAIR, FIRST_ANCHOR + 2u * (unsigned)i, 16 * (i + 1));
    put(e, WIDE | ORR_SHIFTED, number_of(T0), ZERO, 0);
    put(e, ORR_SHIFTED, number_of(LEFT), ZERO, 1);
    for (unsigned i = 0; i < ANCHORS; i++)
        load_address(e, FIRST_ANCHOR + i, (uintptr_t)e->anchors[i]);
}

void emit_start(emitter *e) {
    put(e, WIDE | BR, 0, number_of(T0), 0);
}

void emit_epilogue(emitter *e) {
    put(e, WIDE | ORR_SHIFTED | 32 << 10, 0, number_of(T0), number_of(LEFT));
    for (int i = 0; i < SAVED_PAIRS; i++)
        move_pair(e, LOAD_PAIR, FIRST_ANCHOR + 2u * (unsigned)i, 16 * (i + 1));
    move_pair(e, POP_PAIR, FP, FRAME_BYTES);
    emit_return(e);
}
#endif
