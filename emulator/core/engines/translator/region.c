// Choosing what to translate together, and dividing it into blocks.
//
// Only code that the interpreter has decoded is taken. So it has run, it is not data, a change to
// it is noticed, and it is no place where a frame ends or a debugger listens.
#include "engines/translator/translator.h"
#include <stdlib.h>
#ifdef HOST_IS_KNOWN

// The interpreter runs a block that the time slice ends in, so a long one is cut.
enum { BLOCK_CYCLES = 12, BLOCK_SITES = 16, IT_SITES = 5 };

static bool describe_at(hw_machine *m, uint32_t pc, uint8_t itstate, site *s) {
    const hw_op *op = op_home(m, pc);
    if (!op || !op_kind(op))
        return false;
    if (pc - SRAM_BASE < HW_SRAM_BYTES ? m->sram_code[(pc - SRAM_BASE) / 2] >= SRAM_TOO_CHANGEABLE
                                       : pc >= XIP_BASE && !m->translator->uses_flash)
        return false;
    *s = (site){.in = describe(op, pc, itstate, m->translator->may_fuse), .op = op};
    return true;
}

// An IT comes with its block. Returns how many sites were filled.
static unsigned describe_group(hw_machine *m, uint32_t pc, site *group) {
    if (!describe_at(m, pc, 0, group))
        return 0;
    uint8_t count = 1;
#if CHIP_RP2350
    uint8_t itstate = group->in.kind == OP_IT ? (uint8_t)group->in.imm : 0;
    for (; itstate; itstate = it_advance(itstate), count++) {
        const instruction *last = &group[count - 1].in;
        site *next = &group[count];
        if (last->jumps || itstate >> 4 > CONDITION_ALWAYS ||
            !describe_at(m, last->pc + last->length, itstate, next) || next->in.kind == OP_IT)
            return 0;
        next->it_index = count;
    }
#endif
    return count;
}

// By address, with each IT's block straight after it. `code` holds the address of the group.
static int compare_sites(const void *a, const void *b) {
    const site *first = a, *second = b;
    if (first->code != second->code)
        return first->code < second->code ? -1 : 1;
    return first->it_index - second->it_index;
}

static void collect(hw_machine *m, core_code *core, uint32_t root) {
    translator *t = m->translator;
    uint32_t first = t->site_count, queue[2 * REGION_SITES + 1] = {root};
    for (uint32_t queued = 1, taken = 0; taken < queued;) {
        for (uint32_t pc = queue[taken++]; t->site_count + IT_SITES <= first + REGION_SITES;) {
            uint32_t *number = site_number_at(m, core, pc);
            if (!number || *number >= first || t->sites[*number].head)
                break;
            site *group = &t->sites[t->site_count];
            unsigned count = describe_group(m, pc, group);
            if (!count)
                break;
            *number = t->site_count;
            t->site_count += count;
            for (unsigned i = 0; i < count; i++)
                group[i].code = pc;
            const instruction *last = &group[count - 1].in;
            if (last->form == BRANCH)
                queue[queued++] = last->imm;
            if (!may_fall_through(last) && !last->links)
                break;
            pc = last->pc + last->length;
        }
    }
}

static void mark_target(hw_machine *m, core_code *core, const site *first, uint32_t pc) {
    site *target = site_at(m, core, pc);
    if (target && target >= first && !target->it_index)
        target->starts_block = target->is_target = true;
}

static void divide_into_blocks(hw_machine *m, core_code *core, site *first, site *end) {
    first->starts_block = first->is_target = true;
    for (site *s = first; s < end; s++) {
        uint32_t next_pc = s->in.pc + s->in.length;
        bool adjoins = s + 1 < end && s[1].in.pc == next_pc && may_fall_through(&s->in);
        if (s->in.form == BRANCH)
            mark_target(m, core, first, s->in.imm);
        if (s->in.links || (!adjoins && may_fall_through(&s->in)))
            mark_target(m, core, first, next_pc);
        if (s + 1 < end && (!adjoins || s->in.jumps)) {
            s[1].starts_block = true;
            s[1].is_target |= !adjoins;
        }
    }
    unsigned cycles = 0, sites = 0;
    for (site *s = first; s < end; s++) {
        s->starts_block |= (cycles >= BLOCK_CYCLES || sites >= BLOCK_SITES) && !s->it_index;
        cycles = (s->starts_block ? 0 : cycles) + s->in.cycles;
        sites = (s->starts_block ? 0 : sites) + 1;
    }
}

void plan_region(hw_machine *m, core_code *core, uint32_t pc, bool is_target) {
    translator *t = m->translator;
    site *first = &t->sites[t->site_count];
    collect(m, core, pc);
    site *end = &t->sites[t->site_count];
    if (first == end)
        return;
    qsort(first, (size_t)(end - first), sizeof *first, compare_sites);
    for (site *s = first; s < end; s++) {
        uint32_t *number = site_number_at(m, core, s->in.pc);
        if (!s->it_index || !*number)
            *number = (uint32_t)(s - t->sites);
        if (s->in.pc - SRAM_BASE < HW_SRAM_BYTES)
            m->sram_code[(s->in.pc - SRAM_BASE) / 2] |= SRAM_TRANSLATED;
    }
    if (is_target)
        mark_target(m, core, first, pc);
    divide_into_blocks(m, core, first, end);
}
#endif
