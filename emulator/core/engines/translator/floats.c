// Code for the FPU. Arithmetic runs on the host's, while FPSCR rounds to nearest, keeps subnormal
// numbers and already says "inexact". A result that may raise another flag goes to fpu.c.
#include "engines/translator/builder.h"
#if defined(HOST_IS_KNOWN) && CHIP_RP2350
#include "engines/m33/quick_floats.h"

#define S(number) VARIABLE(b->cpu->m33.s[number])
#define FPSCR VARIABLE(b->cpu->m33.fpscr)

// Floats' bits without the sign, shifted left by one.
#define TWICE_INFINITY 0xff000000u
enum { TWICE_SAFE_FROM_UNDERFLOW = 0x02000000, TWO_TO_THE_31 = 0x4f000000 };

// A product or quotient of 0 is exact if an operand is 0.
void generate_zero_check(builder *b, const detour *d) {
    emitter *e = &b->e;
    emit_test(e, T0, immediate(~FLOAT_SIGN));
    position not_zero = emit_branch_ahead(e, NE);
    emit_test(e, S(d->from->in.rn), immediate(~FLOAT_SIGN));
    emit_branch(e, EQ, d->back);
    emit_test(e, S(d->from->in.rm), immediate(~FLOAT_SIGN));
    emit_branch(e, EQ, d->back);
    emit_land(e, not_zero);
}

static void check_result(builder *b, bool may_underflow) {
    uint32_t least = may_underflow ? TWICE_SAFE_FROM_UNDERFLOW : 0;
    emit_sum(&b->e, T1, T0, T0, 0, 0 - least);
    emit_compare(&b->e, T1, immediate(TWICE_INFINITY - least));
    add_detour(b, CS, may_underflow ? DETOUR_ZERO : DETOUR_CALL, CALL_EXECUTE);
}

// By the difference, which is 0 only for equal numbers.
static void compare(builder *b, const instruction *in) {
    emitter *e = &b->e;
    if (in->ra == VCMP)
        emit_float(e, HOST_FSUB, S(in->rd), S(in->rm));
    else
        emit_move(e, T0, S(in->rd));
    check_result(b, false);
    emit_with(b, HOST_ASR, T0, T0, 31);
    emit_with(b, HOST_AND, T0, T0, (uint32_t)(LESS ^ GREATER) << 28);
    emit_with(b, HOST_EOR, T0, T0, GREATER << 28);
    emit_test(e, T1, T1);
    emit_select(e, EQ, T0, immediate(EQUAL << 28));
    emit_with(b, HOST_BIC, T1, FPSCR, 15u << 28);
    emit_operation(e, HOST_ORR, T0, T0, T1);
    emit_move(e, FPSCR, T0);
}

// Only for what is in a signed integer's range.
static void convert(builder *b, const instruction *in) {
    emitter *e = &b->e;
    bool to_int = in->ra == VCVT_TO_FIXED, is_signed = in->mode & HAS_SIGN;
    if (to_int || !is_signed) {
        emit_with(b, HOST_AND, T0, S(in->rm), is_signed ? ~FLOAT_SIGN : UINT32_MAX);
        emit_compare(e, T0, immediate(to_int ? TWO_TO_THE_31 : FLOAT_SIGN));
        add_detour(b, CS, DETOUR_CALL, CALL_EXECUTE);
    }
    emit_float(e, to_int ? HOST_TO_INT : HOST_TO_FLOAT, S(in->rm), S(in->rm));
}

static void compute(builder *b, const instruction *in) {
    emitter *e = &b->e;
    if (in->ra == VFMA)
        emit_fused(e, S(in->rd), in->mode & MINUS_ADDEND, S(in->rn), S(in->rm),
                   in->mode & MINUS_PRODUCT);
    else if (in->ra == VRINT)
        emit_float(e, HOST_TO_NEAREST + (in->mode & ROUNDING_MASK), S(in->rm), S(in->rm));
    else if (in->ra == VSQRT)
        emit_float(e, HOST_FSQRT, S(in->rm), S(in->rm));
    else
        emit_float(e, HOST_FADD + in->ra - VADD, S(in->rn), S(in->rm));
    check_result(b, in->ra == VFMA || in->ra == VMUL || in->ra == VDIV);
    if (in->ra == VMUL && in->mode & MINUS_PRODUCT)
        emit_with(b, HOST_EOR, T0, T0, FLOAT_SIGN);
}

// With a negative number's magnitude inverted, floats are in the order of integers.
static void choose_extreme(builder *b, const instruction *in) {
    emitter *e = &b->e;
    emit_float(e, HOST_FSUB, S(in->rn), S(in->rm)); // to find a NaN
    check_result(b, false);
    for (int i = 0; i < 2; i++) {
        place key = i ? T1 : T0, value = S(i ? in->rm : in->rn);
        emit_with(b, HOST_ASR, key, value, 31);
        emit_with(b, HOST_LSR, key, key, 1);
        emit_operation(e, HOST_EOR, key, key, value);
    }
    emit_compare(e, T0, T1);
    emit_move(e, T0, S(in->rn));
    emit_select(e, in->ra == VMINNM ? GT : LT, T0, S(in->rm));
}

static void copy_flags(builder *b) {
    emitter *e = &b->e;
    emit_compare(e, FPSCR, immediate(3u << 30)); // no one value has both N and Z
    leave_if(b, CS, EXIT_INTERPRET);
    emit_move(e, T0, FPSCR);
    emit_test(e, T0, immediate(BIT(29)));
    emit_set(e, NE, CARRY);
    emit_test(e, T0, immediate(BIT(28)));
    emit_set(e, NE, OVERFLOWED);
    emit_with(b, HOST_AND, T0, T0, 3u << 30);
    emit_with(b, HOST_EOR, T0, T0, BIT(30));
    emit_move(e, NZ, T0);
    b->flags_site = NULL;
}

void generate_float(builder *b, const instruction *in) {
    emitter *e = &b->e;
    place result = T0;
    switch (in->kind) {
    case OP_FLOAT_CMP:
        compare(b, in);
        return;
    case OP_VMRS:
        if (in->rd == PC)
            copy_flags(b);
        else
            emit_move(e, guest(b, in->rd), FPSCR);
        return;
    case OP_VMOV_OUT:
        emit_move(e, guest(b, in->rd), S(in->rn));
        if (in->ra != in->rd)
            emit_move(e, guest(b, in->ra), S(in->rm));
        return;
    case OP_VMOV_IN:
        if (in->ra != in->rd)
            emit_move(e, S(in->ra), guest(b, in->rm));
        result = guest(b, in->rn);
        break;
    case OP_VSEL:
        emit_move(e, T0, S(in->rm));
        emit_select(e, test_condition(b, in->mode), T0, S(in->rn));
        break;
    case OP_FLOAT_MOV:
        if (in->ra == VABS || in->ra == VNEG)
            emit_with(b, in->ra == VABS ? HOST_BIC : HOST_EOR, T0, S(in->rm), FLOAT_SIGN);
        else
            result = in->ra == VMOV ? S(in->rm) : immediate(in->imm);
        break;
    default:
        if (in->ra == VCVT_TO_FIXED || in->ra == VCVT_FROM_FIXED)
            convert(b, in);
        else if (in->ra == VMAXNM || in->ra == VMINNM)
            choose_extreme(b, in);
        else
            compute(b, in);
    }
    emit_move(e, S(in->rd), result);
}
#endif
