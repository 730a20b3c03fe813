// Code for loads and stores. It reaches only SRAM, and flash that is recent in the XIP cache.
//
// An offset into SRAM is rotated right by the access's size. One comparison then refuses both an
// address outside and one that is not aligned, and what is left is the index to use.
#include "engines/translator/builder.h"
#ifdef HOST_IS_KNOWN

void guard_stack(builder *b, place new_sp) {
    const stack_room *room = &b->m->stack_guard.room[b->cpu->id & 1];
    emit_operation(&b->e, HOST_SUB, T1, new_sp, VARIABLE(room->first));
    emit_compare(&b->e, T1, VARIABLE(room->size));
    leave_if(b, CS, EXIT_INTERPRET);
    if (CHIP_RP2350) {
        emit_compare(&b->e, new_sp, VARIABLE(b->cpu->m33.splim));
        leave_if(b, CC, EXIT_INTERPRET);
    }
}

// Leaves the index in T0, and the carry set if it is no good.
static void find_in_sram(builder *b, const instruction *in, unsigned size_shift, unsigned bytes) {
    emitter *e = &b->e;
    if (in->guards_stack) {
        emit_with(b, HOST_ADD, T0, guest(b, SP), (uint32_t)in->step);
        guard_stack(b, T0);
    }
    place base = in->rn == PC ? immediate(0) : guest(b, in->rn);
    place index = in->mode & INDEXED ? guest(b, in->rm) : immediate(0);
    emit_sum(e, T0, base, index, in->mode & INDEXED ? in->shift : 0, in->imm - SRAM_BASE);
    emit_with(b, HOST_ROR, T0, T0, size_shift);
    emit_compare(e, T0, immediate(((HW_SRAM_BYTES - bytes) >> size_shift) + 1));
}

static void compare_watch(builder *b, unsigned size_shift, unsigned ahead) {
    if (ahead)
        emit_with(b, HOST_ADD, T1, T0, ahead);
    emit_with(b, HOST_LSR, T1, ahead ? T1 : T0, WATCH_SHIFT - size_shift);
    emit_compare(&b->e, element(b->m->sram_watch, T1, 0, 1), immediate(0));
}

static place data_register(const builder *b, const instruction *in, unsigned number) {
    return in->fpu ? VARIABLE(b->cpu->m33.s[number]) : number == PC ? T1 : guest(b, number);
}

static void move_data(builder *b, const instruction *in, place data, place memory) {
    emit_move(&b->e, in->mode & LOADS ? data : memory, in->mode & LOADS ? memory : data);
}

static void finish(builder *b, const instruction *in) {
    if (in->step) {
        emit_with(b, HOST_ADD, workplace(b, in->rn), guest(b, in->rn), (uint32_t)in->step);
        emit_move(&b->e, guest(b, in->rn), workplace(b, in->rn));
    }
    if (in->mode & TABLE_BRANCH)
        emit_sum(&b->e, T1, T1, T1, 0, in->pc + 5);
    if (in->jumps)
        jump_to_t1(b, in->mode & TABLE_BRANCH ? EXIT_JUMP : EXIT_BRANCH_EXCHANGE);
}

// A word beside the code, in flash or ROM. False for any other.
static bool load_literal(builder *b, const instruction *in) {
    const hw_machine *m = b->m;
    uint32_t offset = in->imm - XIP_BASE, word;
    if (in->rn != PC || in->mode & INDEXED || in->bytes != 4 || in->imm % 4)
        return false;
    if (in->imm < HW_ROM_BYTES) {
        emit_move(&b->e, data_register(b, in, in->rd),
                  element(m->rom + in->imm, in_register(NO_REGISTER), 0, 4));
        return true;
    }
    if (offset >= m->flash_bytes || !m->translator->uses_flash)
        return false;
    compare_recent(b, offset);
    add_detour(b, NE, DETOUR_CALL, CALL_LOAD);
    memcpy(&word, m->flash + offset, sizeof word);
    emit_move(&b->e, data_register(b, in, in->rd), immediate(word));
    return true;
}

void generate_transfer(builder *b, const instruction *in) {
    unsigned size_shift = (unsigned)lowest_bit(in->bytes);
    if (!load_literal(b, in)) {
        find_in_sram(b, in, size_shift, in->bytes);
        bool is_plain_word = in->bytes == 4 && in->rn != PC && !(in->mode & ~LOADS) && !in->step;
        if (in->mode & LOADS) {
            add_detour(b, CS, DETOUR_FLASH, CALL_LOAD + is_plain_word);
        } else {
            add_detour(b, CS, DETOUR_CALL, CALL_STORE + is_plain_word);
            compare_watch(b, size_shift, 0);
            add_detour(b, NE, DETOUR_CALL, CALL_STORE + is_plain_word);
        }
        place memory = element(b->m->s.sram, T0, size_shift, in->bytes);
        move_data(b, in, data_register(b, in, in->rd),
                  narrowed(memory, in->bytes, in->mode & SIGNED));
    }
    finish(b, in);
}

void generate_words(builder *b, const instruction *in) {
    find_in_sram(b, in, 2, 4u * in->rm);
    leave_if(b, CS, EXIT_INTERPRET);
    for (unsigned end = 0; !(in->mode & LOADS) && end < MIN(in->rm, 2); end++) {
        compare_watch(b, 2, end * (in->rm - 1u));
        leave_if(b, NE, EXIT_INTERPRET);
    }
    uint32_t list = in->list;
    for (unsigned i = 0; i < in->rm; i++, list &= list - 1) {
        unsigned number = list ? (unsigned)lowest_bit(list) : i ? in->ra : in->rd;
        move_data(b, in, data_register(b, in, number), element(b->m->s.sram + 4 * i, T0, 2, 4));
    }
    finish(b, in);
}
#endif
