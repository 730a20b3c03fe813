// The code that a core's regions share: the ways in and out, calls of C, and the XIP cache's hits.
#include "engines/translator/builder.h"
#include <stdlib.h>
#ifdef HOST_IS_KNOWN

builder *builder_create(void) {
    return calloc(1, sizeof(builder));
}

builder *begin_code(hw_machine *m, hw_cpu *cpu) {
    translator *t = m->translator;
    builder *b = t->builder;
    b->e = (emitter){
        .bytes = b->bytes,
        .start = t->used_bytes,
        .at = t->used_bytes,
        .end = t->used_bytes + REGION_BYTES,
        .anchors = {cpu, m->s.sram, m->sram_watch, m->s.xip.word, jump_entry_for(m, cpu, 0)}};
    b->m = m, b->cpu = cpu, b->core = &t->core[cpu->id & 1];
    b->detour_count = 0;
    return b;
}

static void load_registers(builder *b) {
    FOR_EACH_BIT (number, GUEST_REGISTERS)
        emit_move(&b->e, in_register((unsigned)number), VARIABLE(b->cpu->r[number]));
}

static void store_registers(builder *b) {
    FOR_EACH_BIT (number, GUEST_REGISTERS)
        emit_move(&b->e, VARIABLE(b->cpu->r[number]), in_register((unsigned)number));
}

// For an index that is no good for SRAM. If it is of recent flash, this makes it one
// that reaches there, and clears the carry.
static void generate_find_in_flash(builder *b, unsigned size_shift) {
    emitter *e = &b->e;
    const hw_machine *m = b->m;
    emit_with(b, HOST_SUB, T0, T0, (XIP_BASE - SRAM_BASE) >> size_shift);
    emit_compare(e, T0, immediate(m->translator->uses_flash ? m->flash_bytes >> size_shift : 0));
    position outside = emit_branch_ahead(e, CS);
    emit_with(b, HOST_LSR, T1, T0, XIP_WORD_SHIFT - size_shift);
    emit_with(b, HOST_AND, T1, T1, HW_XIP_WAY_WORDS - 1);
    emit_move(e, T1, element(m->s.xip.word[0], T1, 2, 4));
    emit_with(b, HOST_ADD, T1, T1, 0u - 1);
    emit_with(b, HOST_LSL, T1, T1, XIP_WORD_SHIFT - size_shift);
    emit_operation(e, HOST_EOR, T1, T1, T0);
    emit_with(b, HOST_ADD, T0, T0, (uint32_t)(m->flash - m->s.sram) >> size_shift);
    emit_compare(e, T1, immediate(4 >> size_shift));
    emit_land(e, outside);
    emit_return(e);
}

// For the word whose number + 1 is in T0. If it is in the older way, this makes it recent and
// clears the carry. It leaves the interpreter's dormant operations to bus/xip.c.
static void generate_swap_ways(builder *b) {
    emitter *e = &b->e;
    const hw_xip *xip = &b->m->s.xip;
    emit_with(b, HOST_ADD, T1, T0, 0u - 1);
    emit_with(b, HOST_AND, T1, T1, HW_XIP_WAY_WORDS - 1);
    emit_operation(e, HOST_EOR, T0, T0, element(xip->word[1], T1, 2, 4));
    emit_compare(e, T0, immediate(1));
    position missed = emit_branch_ahead(e, CS);
    emit_with(b, HOST_LSR, T1, T1, 1);
    emit_compare(e, element(b->m->xip_decoded, T1, 0, 1), immediate(1));
    position decoded = emit_branch_ahead(e, CS);
    for (int i = 0; i < 2; i++) {
        place recent = element(xip->word[0] + i, T1, 3, 4), older = recent;
        older.address = xip->word[1] + i;
        emit_move(e, T0, recent);
        emit_move(e, recent, older);
        emit_move(e, older, T0);
    }
    emit_land(e, missed);
    emit_land(e, decoded);
    emit_return(e);
}

const emitter *generate_routines(hw_machine *m, hw_cpu *cpu) {
    builder *b = begin_code(m, cpu);
    emitter *e = &b->e;
    core_code *core = b->core;
    emit_prologue(e);
    load_registers(b);
    emit_start(e);

    core->leave = e->at;
    store_registers(b);
    emit_move(e, VARIABLE(m->jump_target), T1);
    emit_epilogue(e);

    core->leave_after_call = e->at;
    emit_move(e, T0, immediate(EXIT_AFTER_CALL));
    emit_epilogue(e);

    for (int call = 0; call < CALLS; call++) {
        core->call[call] = e->at;
        store_registers(b);
        emit_call_of_c(e, (uintptr_t)callees[call], m, m->translator->sites);
        load_registers(b);
        emit_compare(e, LEFT, immediate(0));
        emit_return(e);
    }
    for (unsigned size_shift = 0; size_shift < 3; size_shift++) {
        core->find_in_flash[size_shift] = e->at;
        generate_find_in_flash(b, size_shift);
    }
    core->swap_ways = e->at;
    generate_swap_ways(b);
    return e;
}
#endif
