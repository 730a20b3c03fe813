// Code for the instructions that have no form in common: fields, products, quotients and PRIMASK.
#include "engines/translator/builder.h"
#ifdef HOST_IS_KNOWN

static void leave_unless_free_to_mask(builder *b, bool writes) {
    emitter *e = &b->e;
    emit_compare(e, VARIABLE(b->cpu->npriv), immediate(0));
    leave_if(b, NE, EXIT_INTERPRET);
    for (int half = 0; writes && half < 2; half++) {
        emit_test(e, VARIABLE(((uint32_t *)&b->cpu->pending)[half]),
                  VARIABLE(((uint32_t *)&b->cpu->enabled)[half]));
        leave_if(b, NE, EXIT_INTERPRET);
    }
}

#if CHIP_RP2350
static void multiply_long(builder *b, const instruction *in) {
    emitter *e = &b->e;
    bool is_signed = in->kind == OP_SMULL || in->kind == OP_SMLAL;
    emit_long_product(e, is_signed, guest(b, in->rn), guest(b, in->rm));
    if (in->kind >= OP_SMLAL) {
        emit_operation(e, HOST_ADDS, T0, T0, guest(b, in->ra));
        emit_operation(e, HOST_ADCS, T1, T1, guest(b, in->rd));
    }
    emit_move(e, guest(b, in->ra), T0);
    emit_move(e, guest(b, in->rd), T1);
}

static void count_leading_zeros(builder *b, place to, place value, bool is_signed) {
    if (is_signed) {
        emit_operation(&b->e, HOST_SUBS, to, immediate(0), value);
        emit_select(&b->e, MI, to, value);
    }
    emit_unary(&b->e, HOST_CLZ, to, is_signed ? to : value);
}

// The cycles are those of divide_cycles(). Divisors of 0 and -1 may trap on the host.
static void divide(builder *b, const instruction *in, place to) {
    emitter *e = &b->e;
    bool is_signed = in->kind == OP_SDIV;
    emit_with(b, HOST_ADD, T0, guest(b, in->rm), 1);
    emit_compare(e, T0, immediate(2));
    leave_if(b, CC, EXIT_INTERPRET);
    count_leading_zeros(b, T0, guest(b, in->rm), is_signed);
    count_leading_zeros(b, T1, guest(b, in->rn), is_signed);
    emit_operation(e, HOST_SUBS, T0, T0, T1);
    emit_select(e, MI, T0, immediate(0u - 8));
    emit_with(b, HOST_ASR, T0, T0, 2);
    emit_operation(e, HOST_SUB, LEFT, LEFT, T0);
    refund(b, MOST_DIVIDE_CYCLES - 3);
    emit_operation(e, HOST_UDIV + is_signed, to, guest(b, in->rn), guest(b, in->rm));
}

// Returns whether `to` has a result.
static bool generate_thumb2(builder *b, const instruction *in, place to) {
    emitter *e = &b->e;
    place rn = guest(b, in->rn), rm = guest(b, in->rm);
    switch (in->kind) {
    case OP_MOVT:
        emit_move(e, to, narrowed(rn, 2, false));
        emit_with(b, HOST_ADD, to, to, in->imm);
        return true;
    case OP_UBFX:
        emit_with(b, HOST_LSR, to, rn, in->shift);
        emit_with(b, HOST_AND, to, to, in->imm);
        return true;
    case OP_SBFX:
        emit_with(b, HOST_LSL, to, rn, in->shift);
        emit_with(b, HOST_ASR, to, to, in->imm);
        return true;
    case OP_BFI:
        emit_with(b, HOST_LSL, T1, rm, in->shift);
        emit_with(b, HOST_AND, T1, T1, in->imm);
        emit_with(b, HOST_BIC, to, rn, in->imm);
        emit_operation(e, HOST_ORR, to, to, T1);
        return true;
    case OP_UXTA:
    case OP_SXTA:
        emit_move(e, T1,
                  narrowed(rm, in->imm == 0xff || in->imm == 24 ? 1 : 2, in->kind == OP_SXTA));
        emit_operation(e, HOST_ADD, to, rn, T1);
        return true;
    case OP_CLZ:
        emit_unary(e, HOST_CLZ, to, rm);
        return true;
    case OP_MLA:
    case OP_MLS:
        emit_operation(e, HOST_MUL, T1, rn, rm);
        emit_operation(e, in->kind == OP_MLA ? HOST_ADD : HOST_SUB, to, guest(b, in->ra), T1);
        return true;
    case OP_SDIV:
    case OP_UDIV:
        divide(b, in, to);
        return true;
    }
    if (in->kind >= OP_SMULL && in->kind <= OP_UMLAL)
        multiply_long(b, in);
    return false;
}
#endif

void generate_other(builder *b, const instruction *in) {
    emitter *e = &b->e;
#if CHIP_RP2350
    if (in->fpu) {
        generate_float(b, in);
        return;
    }
#endif
    place to = workplace(b, in->rd), rm = guest(b, in->rm), primask = VARIABLE(b->cpu->primask);
    switch (in->kind) {
    case OP_SXTH:
    case OP_SXTB:
    case OP_UXTH:
    case OP_UXTB:
        emit_move(e, to, narrowed(rm, (in->kind - OP_SXTH) % 2 ? 1 : 2, in->kind < OP_UXTH));
        break;
    case OP_REV:
    case OP_REV16:
    case OP_REVSH:
        emit_unary(e, HOST_REV, to, rm);
        if (in->kind != OP_REV)
            emit_with(b, in->kind == OP_REV16 ? HOST_ROR : HOST_ASR, to, to, 16);
        break;
    case OP_MRS_PRIMASK:
        leave_unless_free_to_mask(b, false);
        emit_move(e, to, primask);
        break;
    case OP_MSR_PRIMASK:
    case OP_CPS:
        leave_unless_free_to_mask(b, true);
        emit_with(b, HOST_AND, T0, in->kind == OP_CPS ? immediate(in->rn) : guest(b, in->rn), 1);
        emit_move(e, primask, T0);
        return;
    case OP_BX:
    case OP_BLX:
        emit_move(e, T1, rm);
        if (in->links)
            emit_move(e, guest(b, LR), immediate(in->pc + 3));
        jump_to_t1(b, in->links ? EXIT_CALL : EXIT_BRANCH_EXCHANGE);
        return;
    default:
#if CHIP_RP2350
        if (generate_thumb2(b, in, to))
            break;
#endif
        return;
    }
    emit_move(e, guest(b, in->rd), to);
}
#endif
