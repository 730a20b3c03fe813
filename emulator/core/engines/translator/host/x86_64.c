// emit.h for x86-64 (Intel SDM, volume 2). RBP holds the first anchor, and RCX is this file's own.
#include "engines/translator/host/emit.h"
#ifdef HOST_X86_64
#include <string.h>
#ifdef _MSC_VER
#include <intrin.h>
#endif

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };
enum { SCRATCH_NUMBER = NO_REGISTER + 1 };
#define SCRATCH in_register(SCRATCH_NUMBER)

static const uint8_t registers[] = {
    RSI, RDI, R8, R9, R10, R11, R12, R13, [12] = R14, R15, [T0_NUMBER] = RAX, RDX, RBX, 0, RCX};

#ifdef _WIN32
enum { SHADOW_BYTES = 32 }; // above the return address, for the callee
static const uint8_t arguments[] = {RCX, RDX, R8, R9};
static const uint8_t preserved[] = {RBX, RBP, R12, R13, R14, R15, RSI, RDI};
#else
enum { SHADOW_BYTES = 0 };
static const uint8_t arguments[] = {RDI, RSI, RDX, RCX};
static const uint8_t preserved[] = {RBX, RBP, R12, R13, R14, R15};
#endif

// An opcode is one byte, or 0x0f and one, with any of these.
enum { PREFIX_66 = 0x66 << 16, PREFIX_F3 = 0xf3 << 16, WIDE = 1 << 24, ON_BYTES = 1 << 25 };
enum group { ADD, OR, ADC, SBB, AND, SUB, XOR, CMP };
enum { REX = 0x40, NO_INDEX = RSP, CMC = 0xf5 };

// The r/m operand: a register, or base + (index << scale_shift) + offset.
typedef struct {
    bool direct;
    uint8_t base, index, scale_shift;
    int32_t offset;
} operand;

static bool fits_byte(uint32_t value) {
    return value + 128 < 256;
}

static unsigned number_of(place p) {
    return registers[p.number];
}

static operand direct(unsigned number) {
    return (operand){.direct = true, .base = (uint8_t)number};
}

static operand operand_of(const emitter *e, place p) {
    if (p.kind == IN_REGISTER)
        return direct(number_of(p));
    return (operand){.base = RBP,
                     .index = p.number == NO_REGISTER ? NO_INDEX : registers[p.number],
                     .scale_shift = p.scale_shift,
                     .offset = (int32_t)((const char *)p.address - (const char *)e->anchors[0])};
}

static void encode_operand(emitter *e, unsigned reg, operand rm) {
    bool has_sib = !rm.direct && (rm.index != NO_INDEX || rm.base % 8 == RSP);
    unsigned mod = rm.direct                          ? 3
                   : !rm.offset && rm.base % 8 != RBP ? 0
                   : fits_byte((uint32_t)rm.offset)   ? 1
                                                      : 2;
    emit_bytes(e, mod << 6 | reg % 8 << 3 | (has_sib ? RSP : rm.base % 8), 1);
    emit_bytes(e, rm.scale_shift << 6 | rm.index % 8 << 3 | rm.base % 8, has_sib);
    emit_bytes(e, (uint32_t)rm.offset, mod == 1 ? 1 : mod == 2 ? 4 : 0);
}

static void encode_with(emitter *e, unsigned opcode, unsigned reg, operand rm) {
    unsigned rex = (opcode & WIDE ? 8 : 0) | reg / 8 << 2 | rm.index / 8 << 1 | rm.base / 8;
    bool new_byte = opcode & ON_BYTES && (reg >= RSP || (rm.direct && rm.base >= RSP));
    emit_bytes(e, opcode >> 16, (opcode >> 16 & 0xff) != 0);
    emit_bytes(e, REX | rex, rex || new_byte);
    emit_bytes(e, opcode >> 8, (opcode >> 8 & 0xff) != 0);
    emit_bytes(e, opcode, 1);
    encode_operand(e, reg, rm);
}

static void encode(emitter *e, unsigned opcode, unsigned reg, place rm) {
    encode_with(e, opcode, reg, operand_of(e, rm));
}

static void encode_in_opcode(emitter *e, unsigned opcode, unsigned number, bool wide) {
    emit_bytes(e, REX | wide << 3 | number / 8, wide || number >= R8);
    emit_bytes(e, opcode >> 8, opcode > 0xff);
    emit_bytes(e, opcode + number % 8, 1);
}

static place loaded(emitter *e, place p) {
    if (p.kind == IN_REGISTER)
        return p;
    emit_move(e, SCRATCH, p);
    return SCRATCH;
}

static place addressable(emitter *e, place p) {
    return p.kind == IMMEDIATE ? loaded(e, p) : p;
}

void emit_move(emitter *e, place to, place from) {
    if (to.kind == IN_MEMORY) {
        unsigned size = to.bytes == 1 ? ON_BYTES : to.bytes == 2 ? PREFIX_66 | 1 : 1;
        if (from.kind != IMMEDIATE) {
            encode(e, 0x88 | size, number_of(loaded(e, from)), to);
            return;
        }
        encode(e, 0xc6 | size, 0, to);
        emit_bytes(e, from.value, to.bytes);
    } else if (from.kind == IMMEDIATE) {
        encode_in_opcode(e, 0xb8, number_of(to), false);
        emit_bytes(e, from.value, 4);
    } else if (from.bytes < 4) {
        unsigned opcode = (from.is_signed ? 0x0fbe : 0x0fb6) | (from.bytes == 2 ? 1 : ON_BYTES);
        encode(e, opcode, number_of(to), from);
    } else if (!is_register(to, from)) {
        encode(e, 0x8b, number_of(to), from);
    }
}

void emit_sum(emitter *e, place to, place base, place index, unsigned shift, uint32_t offset) {
    operand address = {.index = NO_INDEX};
    if (index.kind == IMMEDIATE) {
        offset += index.value << shift;
    } else {
        if (index.kind == IN_MEMORY && base.kind != IN_REGISTER) {
            emit_move(e, to, index);
            index = to;
        }
        address.index = (uint8_t)number_of(loaded(e, index));
        address.scale_shift = (uint8_t)shift;
    }
    address.base = (uint8_t)number_of(loaded(e, base));
    address.offset = (int32_t)offset;
    encode_with(e, 0x8d, number_of(to), address);
}

static void want_borrow(emitter *e, bool borrows) {
    emit_bytes(e, CMC, e->borrows != borrows);
    e->borrows = borrows;
}

static unsigned condition_code(emitter *e, enum condition condition) {
    static const uint8_t codes[] = {4, 5, 3, 2, 8, 9, 0, 1, 7, 6, 13, 12, 15, 14};
    if (condition == HI || condition == LS)
        want_borrow(e, true);
    return codes[condition] ^ ((condition == CS || condition == CC) && !e->borrows);
}

void emit_select(emitter *e, enum condition condition, place to, place from) {
    from = addressable(e, from);
    encode(e, 0x0f40 | condition_code(e, condition), number_of(to), from);
}

void emit_set(emitter *e, enum condition condition, place byte) {
    encode(e, 0x0f90 | condition_code(e, condition), 0, byte);
}

static void combine(emitter *e, enum group group, place a, place b) {
    e->flags_spoilt = true;
    e->borrows = group >= SBB;
    if (b.kind == IMMEDIATE) {
        encode(e, a.bytes == 1 ? 0x80 : fits_byte(b.value) ? 0x83 : 0x81, group, a);
        emit_bytes(e, b.value, a.bytes == 1 || fits_byte(b.value) ? 1 : 4);
    } else if (a.kind == IN_REGISTER) {
        encode(e, group << 3 | 3, number_of(a), b);
    } else {
        encode(e, group << 3 | 1, number_of(loaded(e, b)), a);
    }
}

static void shift(emitter *e, enum host_operation operation, place to, place a, place count) {
    static const uint8_t extensions[] = {[HOST_LSL] = 4, 5, 7, 1};
    if (count.kind != IMMEDIATE)
        emit_move(e, SCRATCH, count);
    emit_move(e, to, a);
    if (count.kind != IMMEDIATE || count.value % 32) {
        encode(e, count.kind == IMMEDIATE ? 0xc1 : 0xd3, extensions[operation], to);
        emit_bytes(e, count.value, count.kind == IMMEDIATE);
        e->flags_spoilt = true;
    }
}

static void divide(emitter *e, bool is_signed, place to, place a, place b) {
    emit_move(e, SCRATCH, b);
    emit_move(e, T0, a);
    emit_bytes(e, is_signed ? 0x99 : 0xd231, is_signed ? 1 : 2); // cdq, or xor edx, edx
    encode(e, 0xf7, 6 + is_signed, SCRATCH);
    emit_move(e, to, T0);
    e->flags_spoilt = true;
}

void emit_operation(emitter *e, enum host_operation operation, place to, place a, place b) {
    static const uint8_t groups[] = {ADD, SUB, AND, AND, OR, XOR, [HOST_ADDS] = ADD, SUB, ADC, SBB};
    if (operation == HOST_UDIV || operation == HOST_SDIV) {
        divide(e, operation == HOST_SDIV, to, a, b);
        return;
    }
    if (operation >= HOST_LSL && operation <= HOST_ROR) {
        shift(e, operation, to, a, b);
        return;
    }
    if (operation == HOST_ADD && a.kind == IN_REGISTER && b.kind != IN_MEMORY) {
        emit_sum(e, to, a, b, 0, 0);
        return;
    }
    if (operation == HOST_BIC && b.kind == IMMEDIATE) {
        b.value = ~b.value;
    } else if (operation == HOST_BIC) {
        emit_unary(e, HOST_NOT, SCRATCH, b);
        b = SCRATCH;
    }
    if (is_register(to, b) && !is_register(to, a)) {
        bool commutes = groups[operation] != SUB && groups[operation] != SBB;
        if (!commutes)
            emit_move(e, SCRATCH, b);
        b = commutes ? a : SCRATCH;
        a = commutes ? to : a;
    }
    emit_move(e, to, a);
    if (operation == HOST_MUL) {
        encode(e, 0x0faf, number_of(to), addressable(e, b));
        e->flags_spoilt = true;
        return;
    }
    if (operation >= HOST_ADCS)
        want_borrow(e, operation == HOST_SBCS);
    combine(e, groups[operation], to, b);
}

void emit_unary(emitter *e, enum host_unary operation, place to, place a) {
    if (operation == HOST_CLZ) { // BSR, since not every processor has LZCNT
        encode(e, 0x0fbd, number_of(to), a);
        emit_select(e, EQ, to, immediate(63));
        combine(e, XOR, to, immediate(31));
        return;
    }
    emit_move(e, to, a);
    if (operation == HOST_NOT)
        encode(e, 0xf7, 2, to);
    else
        encode_in_opcode(e, 0x0fc8, number_of(to), false);
}

void emit_long_product(emitter *e, bool is_signed, place a, place b) {
    emit_move(e, T0, a);
    encode(e, 0xf7, 4 + is_signed, b);
    e->flags_spoilt = true;
}

void emit_compare(emitter *e, place a, place b) {
    combine(e, CMP, addressable(e, a), b);
}

void emit_test(emitter *e, place a, place b) {
    e->flags_spoilt = true;
    if (b.kind == IMMEDIATE) {
        encode(e, 0xf7, 0, addressable(e, a));
        emit_bytes(e, b.value, 4);
    } else {
        encode(e, 0x85, number_of(loaded(e, a)), b);
    }
}

enum { MOVD_IN = PREFIX_66 | 0x0f6e, MOVD_OUT = PREFIX_66 | 0x0f7e };

void emit_float(emitter *e, enum host_float operation, place a, place b) {
    static const uint8_t opcodes[] = {0x58, 0x5c, 0x59, 0x5e, 0x51}, roundings[] = {0, 2, 1, 3};
    if (operation == HOST_TO_INT) {
        encode(e, PREFIX_F3 | 0x0f2c, RAX, a);
        return;
    }
    encode(e, MOVD_IN, 0, a);
    if (operation >= HOST_TO_NEAREST) // roundss xmm0, xmm0
        emit_bytes(e, 0xc00a3a0f66 | (uint64_t)roundings[operation - HOST_TO_NEAREST] << 40, 6);
    else if (operation == HOST_TO_FLOAT)
        encode_with(e, 0x0f5b, 0, direct(0));
    else
        encode(e, PREFIX_F3 | 0x0f00 | opcodes[operation], 0, operation == HOST_FSQRT ? a : b);
    encode(e, MOVD_OUT, 0, T0);
}

bool host_fuses(void) {
    enum { FMA_OSXSAVE_AVX = 1 << 12 | 1 << 27 | 1 << 28, SAVES_XMM_YMM = 6 };
#ifdef _MSC_VER
    int info[4];
    __cpuid(info, 1);
    return (info[2] & FMA_OSXSAVE_AVX) == FMA_OSXSAVE_AVX && !(~_xgetbv(0) & SAVES_XMM_YMM);
#else
    uint32_t a = 1, b, c = 0, d;
    __asm__("cpuid" : "+a"(a), "=b"(b), "+c"(c), "=d"(d));
    if (~c & FMA_OSXSAVE_AVX)
        return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return !(~a & SAVES_XMM_YMM);
#endif
}

void emit_fused(emitter *e, place addend, bool minus_addend, place a, place b, bool minus_product) {
    enum { VEX_0F38_WITH_XMM1 = 0x71e2c4, VFMADD231SS = 0xb9 };
    encode(e, MOVD_IN, 0, addend);
    encode(e, MOVD_IN, 1, a);
    emit_bytes(e, VEX_0F38_WITH_XMM1, 3);
    emit_bytes(e, VFMADD231SS + 2u * minus_addend + 4u * minus_product, 1);
    encode_operand(e, 0, operand_of(e, b));
    encode(e, MOVD_OUT, 0, T0);
}

position emit_branch_ahead(emitter *e, enum condition condition) {
    if (condition == AL)
        emit_bytes(e, 0xe9, 5);
    else
        emit_bytes(e, 0x800f | condition_code(e, condition) << 8, 6);
    return e->at;
}

static void aim(emitter *e, position branch, position target) {
    uint32_t distance = target - branch;
    if (branch <= e->end)
        memcpy(e->bytes + (branch - 4 - e->start), &distance, 4);
}

void emit_land(emitter *e, position branch) {
    aim(e, branch, e->at);
}

void emit_branch(emitter *e, enum condition condition, position earlier) {
    if (!fits_byte(earlier - (e->at + 3))) {
        aim(e, emit_branch_ahead(e, condition), earlier);
        return;
    }
    emit_bytes(e, condition == AL ? 0xeb : 0x70 | condition_code(e, condition), 1);
    emit_bytes(e, earlier - (e->at + 1), 1);
}

void emit_jump_through(emitter *e, place pointer) {
    encode(e, 0xff, 4, pointer);
}

void emit_call(emitter *e, position earlier) {
    emit_bytes(e, 0xe8, 5);
    aim(e, e->at, earlier);
    e->flags_spoilt = e->borrows = true;
}

void emit_return(emitter *e) {
    emit_bytes(e, 0xc3, 1);
}

static void load_address(emitter *e, unsigned number, uintptr_t address) {
    encode_in_opcode(e, 0xb8, number, true);
    emit_bytes(e, address, 8);
}

static void move_stack(emitter *e, int bytes) {
    if (bytes)
        encode_with(e, WIDE | 0x8d, RSP,
                    (operand){.base = RSP, .index = NO_INDEX, .offset = bytes});
}

void emit_call_of_c(emitter *e, uintptr_t function, const void *context, const void *array) {
    _Static_assert(sizeof preserved % 2 == 0, "with two return addresses, the stack is aligned");
    load_address(e, arguments[0], (uintptr_t)context);
    encode_with(e, WIDE | 0x8b, arguments[1], direct(RBP));
    load_address(e, arguments[2], (uintptr_t)array);
    encode_with(e, WIDE | ADD << 3 | 3, arguments[2], direct(RAX));
    encode(e, 0x8b, arguments[3], LEFT);
    load_address(e, RAX, function);
    move_stack(e, -SHADOW_BYTES);
    encode(e, 0xff, 2, T0);
    move_stack(e, SHADOW_BYTES);
    emit_move(e, LEFT, T0);
}

void emit_prologue(emitter *e) {
    for (size_t i = 0; i < sizeof preserved; i++)
        encode_in_opcode(e, 0x50, preserved[i], false);
    encode_with(e, WIDE | 0x8b, RAX, direct(arguments[0]));
    encode_with(e, 0x8b, RBX, direct(arguments[1]));
    load_address(e, RBP, (uintptr_t)e->anchors[0]);
}

void emit_start(emitter *e) {
    emit_jump_through(e, T0);
}

void emit_epilogue(emitter *e) {
    encode(e, WIDE | 0xc1, 4, LEFT);
    emit_bytes(e, 32, 1);
    encode(e, WIDE | OR << 3 | 3, RAX, LEFT);
    for (size_t i = sizeof preserved; i--;)
        encode_in_opcode(e, 0x58, preserved[i], false);
    emit_return(e);
}
#endif
