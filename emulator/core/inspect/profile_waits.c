// Telling waiting from work. A short turn of a loop is a wait if it stored nothing outside the
// stack, and either read a peripheral's register or left the core's registers as they were.
//
// Comparing registers is slow, so it is done only in loops that idle.c has once found to wait.
#include "inspect/profile.h"

static inline void poll(profile_core *core, profile_cell *cell, uint64_t cycle, bool may_wait) {
    uint64_t now = cycle - core->skipped_cycles;
    uint32_t turn_cycles = (uint32_t)now - cell->polled_at;
    cell->polled_at = (uint32_t)now;
    if (core->stored || !may_wait || turn_cycles > LONGEST_TURN_CYCLES ||
        turn_cycles > now - core->unchanged_since) {
        profile_book(core, cycle);
        if (core->stored)
            core->unchanged_since = now;
        core->stored = false;
        return;
    }
    profile_book_as(core, cycle, HW_COUNT_WAITING);
    // The parts of the turn that were in other functions have been booked as work.
    for (profile_span *span; (span = &core->spans[(uint8_t)(core->next_span - 1)])->cycles &&
                             span->end > now - turn_cycles;
         core->next_span--) {
        profile_list_node(core, span->node);
        core->profile->nodes[span->node].pending[HW_COUNT_EXECUTING] -= span->cycles;
        core->profile->nodes[span->node].pending[HW_COUNT_WAITING] += span->cycles;
        span->cycles = 0;
    }
}

void profile_poll_register(profile_core *core, profile_cell *cell, uint64_t cycle) {
    core->polled_in_turn = true;
    poll(core, cell, cycle, true);
}

void profile_poll_memory(profile_core *core, profile_cell *cell, uint64_t cycle) {
    core->polled_in_turn = true;
    // A turn that repeats a wait exactly needs no second look.
    uint32_t now = (uint32_t)(cycle - core->skipped_cycles);
    if (cell == core->waiting_cell && !core->stored && cycle < core->next_cut_cycle &&
        cycle - core->booked_cycle == core->waiting_turn_cycles &&
        now - cell->polled_at == core->waiting_turn_cycles) {
        cell->polled_at = now;
        profile_stall(core, HW_COUNT_WAITING, core->waiting_turn_cycles);
        return;
    }
    bool same = !memcmp(core->polled_registers, core->cpu->r, sizeof core->polled_registers);
    core->waiting_cell = same && !core->stored ? cell : NULL;
    core->waiting_turn_cycles = MIN(now - cell->polled_at, LONGEST_TURN_CYCLES);
    if (!same)
        memcpy(core->polled_registers, core->cpu->r, sizeof core->polled_registers);
    poll(core, cell, cycle, same);
}

void profile_begin_turn(hw_machine *m, const hw_cpu *cpu) {
    profile_core *core = &m->profile->core[cpu->id];
    profile_catch_up(core, cpu->cycle);
    core->turn_count = 0;
    core->polled_in_turn = false;
}

// The turn just stepped through is repeated `turns` more times, without being run.
void profile_skip_turns(hw_machine *m, const hw_cpu *cpu, uint64_t turns, uint64_t period) {
    profile_core *core = &m->profile->core[cpu->id];
    profile_catch_up(core, cpu->cycle);
    bool across_cut = core->booked_cycle + turns * period >= core->next_cut_cycle;
    if (!core->polled_in_turn)
        profile_find_cell(core, cpu->r[PC])->region |= REGION_POLLS;
    if (across_cut)
        profile_cut(core);
    for (uint32_t i = 0; i < core->turn_count; i++) {
        uint32_t kind = core->turn[i].kind, node = core->turn[i].node;
        uint64_t amount = turns * (uint64_t)core->turn[i].amount;
        profile_cell *cell = core->turn[i].cell;
        if (cell) {
            cell->runs += turns;
            cell->extra_cycles += amount;
            cell->flash_cycles += turns * core->turn[i].flash_cycles;
        } else {
            profile_list_node(core, node);
            m->profile->nodes[node].pending[kind == HW_COUNT_EXECUTING ? HW_COUNT_WAITING : kind] +=
                (int64_t)amount;
        }
    }
    core->ran_cycle = core->booked_cycle += turns * period;
    core->skipped_cycles += turns * period;
    if (across_cut)
        profile_cut(core);
}

// By another master. It counts against the function that was running.
void profile_held_up(hw_machine *m, const hw_cpu *cpu, uint32_t flash_cycles, uint32_t ram_cycles) {
    profile_core *core = &m->profile->core[cpu->id];
    profile_catch_up(core, cpu->cycle);
    profile_cell *cell = profile_find_cell(core, cpu->r[PC]);
    cell->extra_cycles += flash_cycles + ram_cycles;
    cell->flash_cycles += flash_cycles;
    profile_stall(core, HW_COUNT_FLASH_DATA, flash_cycles);
    profile_book(core, core->ran_cycle = cpu->cycle + flash_cycles + ram_cycles);
}
