// Code for a region: its blocks, their cycles and fetches, the jumps between them, and the exits.
#include "engines/translator/builder.h"
#ifdef HOST_IS_KNOWN

void add_detour(builder *b, enum condition condition, enum detour_kind kind, uint32_t detail) {
    position branch = emit_branch_ahead(&b->e, condition);
    if (b->detour_count == MOST_DETOURS)
        b->e.end = 0; // so the code is not used
    else
        b->detours[b->detour_count++] = (detour){kind, branch, b->e.at, 0, detail, b->site};
}

void leave_if(builder *b, enum condition condition, enum exit_reason reason) {
    add_detour(b, condition, DETOUR_EXIT, reason);
}

static void leave(builder *b, enum exit_reason reason) {
    uint32_t number = (uint32_t)(b->site - b->m->translator->sites);
    emit_move(&b->e, T0, immediate(number * EXIT_REASONS + reason));
    emit_branch(&b->e, AL, b->core->leave);
}

static void call(builder *b, enum call which) {
    emit_move(&b->e, T0, immediate((uint32_t)(b->site - b->m->translator->sites) * sizeof(site)));
    emit_call(&b->e, b->core->call[which]);
}

void refund(builder *b, int cycles) {
    if (cycles)
        emit_sum(&b->e, LEFT, LEFT, immediate(0), 0, (uint32_t)cycles);
}

void compare_recent(builder *b, uint32_t flash_offset) {
    uint32_t word = flash_offset >> XIP_WORD_SHIFT;
    emit_compare(&b->e, VARIABLE(b->m->s.xip.word[0][word % HW_XIP_WAY_WORDS]),
                 immediate(word + 1));
}

// Jumps

// `index` is NO_REGISTER, or holds twice the entry's number.
static void jump_by_entry(builder *b, const jump_entry *entry, place index,
                          enum exit_reason reason) {
    _Static_assert(sizeof *entry == 2 << 3, "see the index");
    emit_compare(&b->e, T1, element(&entry->target, index, 3, 4));
    leave_if(b, NE, reason);
    if (CHIP_RP2350 && reason != EXIT_FALL_THROUGH)
        emit_operation(&b->e, HOST_SUB, LEFT, LEFT, element(&entry->late_cycles, index, 3, 4));
    emit_jump_through(&b->e, element(&entry->code, index, 3, 8));
}

void jump_to_t1(builder *b, enum exit_reason reason) {
    emit_with(b, HOST_AND, T0, T1, 2 * (JUMP_ENTRIES - 1));
    jump_by_entry(b, jump_entry_for(b->m, b->cpu, 0), T0, reason);
}

static void jump_far(builder *b, uint32_t pc, enum exit_reason reason) {
    emit_move(&b->e, T1, immediate(pc | 1));
    jump_by_entry(b, jump_entry_for(b->m, b->cpu, pc), in_register(NO_REGISTER), reason);
}

static site *target_at(const builder *b, uint32_t pc) {
    site *target = site_at(b->m, b->core, pc);
    return target && target->is_target ? target : NULL;
}

static void jump_if(builder *b, enum condition condition, uint32_t pc, enum exit_reason reason) {
    site *target = target_at(b, pc);
    if (target && target->head) {
        emit_branch(&b->e, condition, target->head);
    } else if (target) {
        add_detour(b, condition, DETOUR_NEAR, target->waiting);
        target->waiting = (uint16_t)b->detour_count;
    } else if (condition == AL) {
        jump_far(b, pc, reason);
    } else {
        add_detour(b, condition, DETOUR_FAR, pc);
    }
}

// Instructions

// The most that it can take. A late target that is not yet known adds its own cycle.
static int charge_for(const builder *b, const instruction *in) {
    const site *target = in->form == BRANCH ? target_at(b, in->imm) : NULL;
    return MAX(in->cycles + (target && target->in.late), in->itstate != 0);
}

// Returns the cycles to give back if it falls through.
static int generate_branch(builder *b, const instruction *in) {
    enum condition condition = in->condition;
    if (in->links)
        emit_move(&b->e, guest(b, LR), immediate(in->pc + 5));
#if CHIP_RP2350
    if (in->kind == OP_CBZ || in->kind == OP_CBNZ) {
        emit_compare(&b->e, guest(b, in->rn), immediate(0));
        condition = in->kind == OP_CBZ ? EQ : NE;
    } else
#endif
        condition = test_condition(b, condition);
    jump_if(b, condition, in->imm, EXIT_JUMP);
    return charge_for(b, in) - in->untaken_cycles;
}

static int generate_unconditional(builder *b, const instruction *in) {
    if (in->form != INTERPRETED && in->fpu > b->fpu) {
        emit_compare(&b->e, VARIABLE(b->m->fpu_level), immediate(b->fpu = in->fpu));
        leave_if(b, CC, EXIT_INTERPRET);
    }
    uint32_t first_detour = b->detour_count;
    switch ((enum form)in->form) {
    case CALLED:
        call(b, CALL_EXECUTE);
        emit_branch(&b->e, LE, b->core->leave_after_call);
        b->fpu = in->kind == OP_SYSTEM ? FPU_UNREADY : b->fpu;
        break;
    case INTERPRETED:
        leave(b, EXIT_INTERPRET);
        break;
    case DATA:
        generate_data(b, in);
        break;
    case TRANSFER:
        generate_transfer(b, in);
        break;
    case WORDS:
        generate_words(b, in);
        break;
    case BRANCH:
        return generate_branch(b, in);
    case OTHER:
        generate_other(b, in);
    }
    for (uint32_t i = first_detour; i < b->detour_count; i++)
        b->detours[i].done = b->e.at;
    return charge_for(b, in) - in->cycles;
}

// One that is skipped takes a cycle.
static int generate_instruction(builder *b, const instruction *in) {
    enum condition condition = in->itstate ? in->itstate >> 4 : AL;
    if (condition == AL || in->form == INTERPRETED)
        return generate_unconditional(b, in);
    int spare_cycles = charge_for(b, in) - 1;
    if (in->form == DATA && !in->sets && !in->jumps && !in->may_exit && in->cycles == 1) {
        generate_selected_data(b, in, condition);
        return 0;
    }
    enum fpu_level fpu = b->fpu;
    condition = test_condition(b, condition);
    refund(b, spare_cycles);
    position skip = emit_branch_ahead(&b->e, condition ^ 1);
    refund(b, -spare_cycles);
    refund(b, generate_unconditional(b, in));
    emit_land(&b->e, skip);
    b->fpu = fpu;
    b->flags_site = NULL;
    return 0;
}

// Blocks

// Fetches are checked a stretch at a time, up to an instruction that may reach the bus. Nothing
// else can tell when they happen.
static void plan_block(const builder *b, site *first, site *end) {
    unsigned live = ALL_FLAGS, rest_cycles = 0;
    uint32_t fetch_end = 0;
    for (site *s = end; s-- > first;) {
        const instruction *in = &s->in;
        s->live = (in->may_exit ? ALL_FLAGS : live) & ALL_FLAGS;
        live = in->may_exit ? ALL_FLAGS : (live & ~in->sets) | in->reads;
        s->rest_cycles = (uint16_t)(rest_cycles += (unsigned)charge_for(b, in));
        fetch_end = in->may_exit || s + 1 == end ? in->pc + in->length : fetch_end;
        s->fetch_bytes = (uint8_t)(in->pc >> 28 == XIP_BASE >> 28 ? fetch_end - in->pc : 0);
    }
}

static void check_fetches(builder *b, const site *s, uint32_t *checked_end) {
    uint32_t at = MAX(s->in.pc & -(uint32_t)FETCH_BYTES, *checked_end);
    for (; s->fetch_bytes && at < s->in.pc + s->fetch_bytes; *checked_end = at += FETCH_BYTES) {
        compare_recent(b, at - XIP_BASE);
        add_detour(b, NE, DETOUR_FETCH, (at - XIP_BASE) >> XIP_WORD_SHIFT);
    }
}

static void generate_detour(builder *b, const detour *d, bool joins_next) {
    emitter *e = &b->e;
    b->site = d->from;
    emit_land(e, d->branch);
    if (joins_next)
        return;
    switch (d->kind) {
    case DETOUR_EXIT:
        leave(b, d->detail);
        return;
    case DETOUR_FAR:
        jump_far(b, d->detail, EXIT_JUMP);
        return;
    case DETOUR_FETCH:
        emit_move(e, T0, immediate(d->detail + 1));
        // fall through
    case DETOUR_FLASH:
        emit_call(e, d->kind == DETOUR_FETCH
                         ? b->core->swap_ways
                         : b->core->find_in_flash[lowest_bit(d->from->in.bytes)]);
        emit_branch(e, CC, d->back);
        break;
#if CHIP_RP2350
    case DETOUR_ZERO:
        generate_zero_check(b, d);
#endif
    default:
        break;
    }
    call(b, d->kind == DETOUR_FETCH ? CALL_FETCH : d->detail);
    emit_branch(e, GT, d->kind == DETOUR_FETCH ? d->back : d->done);
    emit_branch(e, AL, b->core->leave_after_call);
}

static void generate_detours(builder *b) {
    for (uint32_t i = 0; i < b->detour_count; i++) { // one may add another
        const detour *d = &b->detours[i];
        bool joins_next = i + 1 < b->detour_count && d->kind <= DETOUR_CALL &&
                          d[1].kind == d->kind && d[1].from == d->from && d[1].detail == d->detail;
        if (d->kind != DETOUR_NEAR)
            generate_detour(b, d, joins_next);
    }
}

const emitter *generate_region(hw_machine *m, hw_cpu *cpu, site *first, site *end) {
    builder *b = begin_code(m, cpu);
    int unspent_cycles = 0;
    uint32_t checked_end = 0;
    for (site *block = first, *block_end; block < end; block = block_end) {
        for (block_end = block + 1; block_end < end && !block_end->starts_block;)
            block_end++;
        plan_block(b, block, block_end);
        if (block->is_target) {
            for (unsigned i = block->waiting; i; i = b->detours[i - 1].detail)
                emit_land(&b->e, b->detours[i - 1].branch);
            block->head = b->e.at;
            checked_end = 0;
            b->fpu = FPU_UNREADY;
        }
        b->site = block;
        b->flags_site = NULL;
        emit_with(b, HOST_SUBS, LEFT, LEFT, (uint32_t)(block->rest_cycles - unspent_cycles));
        leave_if(b, LE, EXIT_OUT_OF_CYCLES);
        unspent_cycles = 0;
        for (site *s = block; s < block_end; s++) {
            b->site = s;
            refund(b, unspent_cycles);
            check_fetches(b, s, &checked_end);
            s->code = b->e.at;
            s->assumed_fpu = b->fpu;
            s->enterable = s->in.form != INTERPRETED;
            unspent_cycles = generate_instruction(b, &s->in);
        }
        uint32_t next_pc = b->site->in.pc + b->site->in.length;
        if (!may_fall_through(&b->site->in)) {
            unspent_cycles = 0;
        } else if (block_end == end || block_end->is_target) {
            refund(b, unspent_cycles);
            unspent_cycles = 0;
            if (block_end == end || block_end->in.pc != next_pc)
                jump_if(b, AL, next_pc, EXIT_FALL_THROUGH);
        }
    }
    generate_detours(b);
    return &b->e;
}
#endif
