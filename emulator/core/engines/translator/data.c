// Code for data processing, and for the flags that it sets.
#include "engines/translator/builder.h"
#ifdef HOST_IS_KNOWN

static const uint8_t shifts[] = {[BY_LSL] = HOST_LSL, HOST_LSR, HOST_ASR, [BY_ROR] = HOST_ROR};

enum condition test_condition(builder *b, enum condition condition) {
    emitter *e = &b->e;
    unsigned inverted = condition & 1;
    if (condition == AL)
        return AL;
    if (b->flags_site && !e->flags_spoilt) {
        for (site *s = b->site; s > b->flags_site; s--)
            s->enterable = false;
        return condition;
    }
    switch (condition - inverted) {
    case EQ:
    case MI:
        emit_compare(e, NZ, immediate(0));
        return condition;
    case CS:
    case VS:
        emit_compare(e, condition < MI ? CARRY : OVERFLOWED, immediate(0));
        return NE ^ inverted;
    case HI:
        emit_move(e, T1, CARRY);
        emit_operation(e, HOST_SUB, T1, immediate(0), T1);
        emit_test(e, T1, NZ);
        return NE ^ inverted;
    default:
        emit_move(e, T1, OVERFLOWED);
        emit_with(b, HOST_LSL, T1, T1, 31);
        emit_operation(e, HOST_EOR, T1, T1, NZ);
        if (condition >= GT) {
            emit_with(b, HOST_ASR, T1, T1, 31);
            emit_operation(e, HOST_BIC, T1, NZ, T1);
        }
        emit_test(e, T1, T1);
        return (condition >= GT ? NE : PL) ^ inverted;
    }
}

static void set_carry_to_bit(builder *b, place value, unsigned bit) {
    emit_test(&b->e, value, immediate(BIT(bit)));
    emit_set(&b->e, NE, CARRY);
}

// T0 is `value` shifted by T1, which may be 32 or more.
static void shift_by_t1(builder *b, enum operand type, place value) {
    emitter *e = &b->e;
    if (type == BY_ASR) {
        emit_compare(e, T1, immediate(31));
        emit_select(e, CS, T1, immediate(31));
    }
    emit_operation(e, shifts[type], T0, value, T1);
    if (type == BY_LSL || type == BY_LSR) {
        emit_compare(e, T1, immediate(32));
        emit_select(e, CS, T0, immediate(0));
    }
}

// The carry is the bit that is next to go after a shift by one less.
static place shifted_by_register(builder *b, const instruction *in, bool carries) {
    emitter *e = &b->e;
    enum operand type = in->mode & OPERAND_MASK;
    emit_move(e, T1, narrowed(guest(b, in->rn), 1, false));
    if (!carries) {
        shift_by_t1(b, type, guest(b, in->rm));
        return T0;
    }
    emit_move(e, T0, guest(b, in->rm));
    emit_with(b, HOST_SUBS, T1, T1, 1);
    position by_zero = emit_branch_ahead(e, MI);
    shift_by_t1(b, type, T0);
    set_carry_to_bit(b, T0, type == BY_LSL ? 31 : 0);
    emit_with(b, shifts[type], T0, T0, 1);
    emit_land(e, by_zero);
    return T0;
}

// A shift by a constant is worked out in `spare`.
static place second_operand(builder *b, const instruction *in, place spare, bool carries) {
    emitter *e = &b->e;
    enum operand type = in->mode & OPERAND_MASK;
    if (type == CONSTANT || type == ROTATED_CONSTANT) {
        if (carries)
            emit_move(e, CARRY, immediate(in->imm >> 31));
        return immediate(in->imm);
    }
    if (in->mode & SHIFTS_BY_RN)
        return shifted_by_register(b, in, carries);
    place value = guest(b, in->rm);
    if (type == BY_RRX) {
        emit_move(e, T0, CARRY);
        if (carries)
            set_carry_to_bit(b, value, 0);
        emit_with(b, HOST_LSL, T0, T0, 31);
        emit_with(b, HOST_LSR, T1, value, 1);
        emit_operation(e, HOST_ORR, T1, T1, T0);
        return T1;
    }
    if (!in->shift)
        return value;
    if (carries)
        set_carry_to_bit(b, value, type == BY_LSL ? 32u - in->shift : in->shift - 1u);
    if (type == BY_LSR && in->shift == 32)
        return immediate(0);
    emit_with(b, shifts[type], spare, value, MIN(in->shift, 31));
    return spare;
}

static place generate_sum(builder *b, const instruction *in, place to, unsigned flags) {
    emitter *e = &b->e;
    place first = guest(b, in->rn);
    if (!flags && in->ra == ALU_ADD && in->mode == BY_LSL && in->shift <= 3) {
        emit_sum(e, to, first, guest(b, in->rm), in->shift, 0);
        return to;
    }
    place second = second_operand(b, in, T1, false);
    bool adds = in->ra == ALU_ADD || in->ra == ALU_ADC;
    enum host_operation operation = (flags ? HOST_ADDS : HOST_ADD) + !adds;
    if (in->ra == ALU_ADC || in->ra == ALU_SBC) {
        emit_compare(e, CARRY, immediate(1));
        operation = HOST_ADCS + !adds;
    }
    if (flags && in->rd == PC && in->ra == ALU_SUB && second.kind == IMMEDIATE && !second.value) {
        emit_compare(e, to = first, second);
        emit_move(e, CARRY, immediate(1));
        emit_move(e, OVERFLOWED, immediate(0));
    } else {
        emit_operation(e, operation, to, in->ra == ALU_RSB ? second : first,
                       in->ra == ALU_RSB ? first : second);
        if (flags & FLAG_C)
            emit_set(e, CS, CARRY);
        if (flags & FLAG_V)
            emit_set(e, VS, OVERFLOWED);
    }
    if (flags) {
        b->flags_site = b->site;
        e->flags_spoilt = false;
    }
    return to;
}

// Gives the result, which is in `to` unless it is at hand elsewhere.
static place compute(builder *b, const instruction *in, place to, unsigned flags) {
    static const uint8_t operations[] = {
        [ALU_AND] = HOST_AND, HOST_BIC, HOST_ORR, HOST_ORR, HOST_EOR, [ALU_MUL] = HOST_MUL};
    if (in->sets)
        b->flags_site = NULL;
    if (in->ra >= ALU_ADD && in->ra != ALU_MUL)
        return generate_sum(b, in, to, flags);
    place second = second_operand(b, in, in->ra == ALU_MOV ? to : T1, flags & FLAG_C);
    if (in->ra == ALU_MOV)
        return second;
    if (in->ra == ALU_MVN || in->ra == ALU_ORN) {
        place inverse = in->ra == ALU_MVN ? to : T1;
        emit_unary(&b->e, HOST_NOT, inverse, second);
        second = inverse;
    }
    if (in->ra != ALU_MVN)
        emit_operation(&b->e, operations[in->ra], to, guest(b, in->rn), second);
    return to;
}

void generate_data(builder *b, const instruction *in) {
    unsigned flags = in->sets & b->site->live;
    place to = in->guards_stack ? T0 : workplace(b, in->rd), result = compute(b, in, to, flags);
    if (in->jumps) {
        emit_with(b, HOST_ORR, T1, result, 1);
        jump_to_t1(b, EXIT_JUMP);
        return;
    }
    if (in->guards_stack) {
        emit_with(b, HOST_AND, T0, result, ~3u);
        guard_stack(b, result = T0);
    }
    if (in->rd != PC)
        emit_move(&b->e, guest(b, in->rd), result);
    if (flags & FLAG_NZ)
        emit_move(&b->e, NZ, result);
}

// In an IT block, with no branch for the host to guess.
void generate_selected_data(builder *b, const instruction *in, enum condition condition) {
    place result = compute(b, in, T0, 0);
    if (is_register(result, T1))
        emit_move(&b->e, result = T0, T1);
    condition = test_condition(b, condition);
    place to = guest(b, in->rd).kind == IN_REGISTER ? guest(b, in->rd) : T1;
    emit_move(&b->e, to, guest(b, in->rd));
    emit_select(&b->e, condition, to, result);
    emit_move(&b->e, guest(b, in->rd), to);
}
#endif
