// An assembler for a small three-address machine, which x86_64.c and aarch64.c each map to their
// host. Values are 32 bits wide.
#pragma once
#include "base/bits.h"
#include <stdbool.h>
#include <stddef.h>

#if defined(__x86_64__) || defined(_M_X64)
#define HOST_X86_64 1
enum { GUEST_REGISTERS = 0x30ff }; // those that live in the host's: r0 to r7, r12 and SP
#elif defined(__aarch64__) || defined(_M_ARM64)
#define HOST_AARCH64 1
enum { GUEST_REGISTERS = 0x7fff };
#endif
#if defined(HOST_X86_64) || defined(HOST_AARCH64)
#define HOST_IS_KNOWN 1

// After the guest's, by their own numbers: two temporaries, and the cycles left.
enum { T0_NUMBER = 16, T1_NUMBER, LEFT_NUMBER, NO_REGISTER };

typedef struct {
    enum { IN_REGISTER, IMMEDIATE, IN_MEMORY } kind;
    uint8_t number; // the register, or the index into memory
    uint8_t bytes, scale_shift;
    bool is_signed;
    uint32_t value;
    const void *address; // within the hw_machine
} place;

static inline place in_register(unsigned number) {
    return (place){.kind = IN_REGISTER, .number = (uint8_t)number, .bytes = 4};
}
static inline place immediate(uint32_t value) {
    return (place){.kind = IMMEDIATE, .value = value, .bytes = 4};
}
static inline place element(const void *array, place index, unsigned scale_shift, unsigned bytes) {
    return (place){.kind = IN_MEMORY,
                   .address = array,
                   .number = index.number,
                   .scale_shift = (uint8_t)scale_shift,
                   .bytes = (uint8_t)bytes};
}
// The low bytes of a value, which emit_move() extends.
static inline place narrowed(place whole, unsigned bytes, bool is_signed) {
    whole.bytes = (uint8_t)bytes;
    whole.is_signed = is_signed;
    return whole;
}
static inline bool is_register(place p, place other) {
    return p.kind == IN_REGISTER && other.kind == IN_REGISTER && p.number == other.number;
}

#define T0 in_register(T0_NUMBER)
#define T1 in_register(T1_NUMBER)
#define LEFT in_register(LEFT_NUMBER)
#define VARIABLE(lvalue) element(&(lvalue), in_register(NO_REGISTER), 0, sizeof(lvalue))

enum condition { EQ, NE, CS, CC, MI, PL, VS, VC, HI, LS, GE, LT, GT, LE, AL }; // as Arm's

// Those from HOST_ADDS on set the host's flags, as Arm's would. The others may spoil them.
// A shift's count is taken modulo 32. A division may also spoil T0 and T1, and must not overflow.
enum host_operation {
    HOST_ADD,
    HOST_SUB,
    HOST_AND,
    HOST_BIC,
    HOST_ORR,
    HOST_EOR,
    HOST_MUL,
    HOST_UDIV,
    HOST_SDIV,
    HOST_LSL,
    HOST_LSR,
    HOST_ASR,
    HOST_ROR,
    HOST_ADDS,
    HOST_SUBS,
    HOST_ADCS,
    HOST_SBCS,
};
enum host_unary { HOST_NOT, HOST_REV, HOST_CLZ };
enum host_float {
    HOST_FADD,
    HOST_FSUB,
    HOST_FMUL,
    HOST_FDIV,
    HOST_FSQRT,
    HOST_TO_INT,
    HOST_TO_FLOAT,
    HOST_TO_NEAREST, // whole number; and after it upward, downward and towards zero
};

enum { ANCHORS = 5 };
typedef uint32_t position; // in the code cache

typedef struct {
    uint8_t *bytes; // where the code for `start` is put together
    position start, at, end;
    const void *anchors[ANCHORS]; // addresses to keep in registers, the most used first
    bool flags_spoilt;            // by something since this was cleared
    bool borrows;                 // x86's carry is the opposite of Arm's
} emitter;

// Past the end, it only counts.
static inline void emit_bytes(emitter *e, uint64_t value, unsigned count) {
    for (; count; count--, e->at++, value >>= 8)
        if (e->at < e->end)
            e->bytes[e->at - e->start] = (uint8_t)value;
}

// These four keep the host's flags. `to` is a register, except in a move or emit_set().
void emit_move(emitter *e, place to, place from);
void emit_sum(emitter *e, place to, place base, place index, unsigned shift, uint32_t offset);
void emit_select(emitter *e, enum condition condition, place to, place from);
void emit_set(emitter *e, enum condition condition, place byte);

void emit_operation(emitter *e, enum host_operation operation, place to, place a, place b);
void emit_unary(emitter *e, enum host_unary operation, place to, place a);
void emit_long_product(emitter *e, bool is_signed, place a, place b); // to T0, and above it T1
void emit_compare(emitter *e, place a, place b);                      // `a` may be a byte
void emit_test(emitter *e, place a, place b);                         // gives N and Z

// On singles in memory. The result's bits go to T0. Conversions are signed, and truncate to int.
void emit_float(emitter *e, enum host_float operation, place a, place b);
bool host_fuses(void); // and has HOST_TO_NEAREST
void emit_fused(emitter *e, place addend, bool minus_addend, place a, place b, bool minus_product);

// A branch ahead gives a position, for emit_land() to aim at the code that comes next.
position emit_branch_ahead(emitter *e, enum condition condition);
void emit_land(emitter *e, position branch);
void emit_branch(emitter *e, enum condition condition, position earlier);
void emit_jump_through(emitter *e, place pointer);
void emit_call(emitter *e, position earlier); // of a routine that returns a comparison's flags
void emit_return(emitter *e);
// Only in a routine. LEFT = function(context, anchors[0], array + T0 bytes, LEFT), which spoils
// the guest's registers.
void emit_call_of_c(emitter *e, uintptr_t function, const void *context, const void *array);

// The ends of a function of this type. It gives T0, with LEFT above it. Between emit_prologue()
// and emit_start(), T0 and T1 are in use.
typedef uint64_t host_entry(const void *code, int32_t left);
void emit_prologue(emitter *e);
void emit_start(emitter *e);
void emit_epilogue(emitter *e);
#endif
