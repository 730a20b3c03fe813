// The exact profiler. It only watches: a run takes the same cycles with it as without.
//
// Cycles are booked twice. The engine adds each instruction's to that instruction's cell. And at
// each call, return and exception, the time since the last is added to a node of the call tree.
#pragma once
#include "api/profile_api.h"
#include "engines/engines.h"

enum {
    PROFILE_MAX_NODES = 1 << 17,
    PROFILE_NODE_SLOTS = 2 * PROFILE_MAX_NODES,
    PROFILE_MAX_FRAMES = 1 << 16, // more than RAM has room for
    PARKED_TASKS = 16,
    PARKED_FRAMES = 64,
    LONGEST_TURN_CYCLES = 256, // of a loop that counts as polling
    RECENT_SPANS = 256,
    TURN_ENTRIES = 2048,
};

// A cell's region is the address of its function, or one of these.
enum { REGION_UNSEEN = 0, REGION_NAMELESS = 2, REGION_NONE = 4 };
enum { REGION_POLLS = 1 }; // added to it where a loop is known to wait on memory

// One for each hw_op and core. An instruction's cycles are `runs` + `extra_cycles`.
typedef struct {
    uint64_t runs, extra_cycles, flash_cycles;
    uint32_t region, polled_at;
} profile_cell;

// A call in progress. One reached by a jump shares the `sp` and return address of the one below.
typedef struct {
    uint32_t node, region, return_address, sp;
    bool jumped, begins_frame;
} profile_frame;

typedef struct {
    int64_t pending[HW_COUNTS]; // not yet in the hw_node
    uint16_t depth;
    bool listed;
} profile_node;

typedef struct {
    uint64_t end;
    uint32_t node, cycles;
} profile_span;

typedef struct {
    uint32_t sp, depth;
    profile_frame frames[PARKED_FRAMES];
} parked_task;

// What the turn that idle.c is studying has added, to a cell or else to a node.
typedef struct {
    profile_cell *cell;
    uint32_t node, kind;
    int32_t amount; // an instruction that takes no time has -1 extra cycles
    uint32_t flash_cycles;
} turn_entry;

typedef struct {
    hw_machine *m;
    hw_profile *profile;
    hw_cpu *cpu;
    profile_cell *cells, spare_cell;
    profile_frame *top;
    profile_node *node; // the top frame's
    uint32_t handlers;  // exceptions among the frames

    uint64_t booked_cycle; // stalls are booked as they happen, and move this on by their length
    uint64_t ran_cycle;    // where the engine left off; any time after that is sleep
    uint64_t cut_cycle, next_cut_cycle;
    uint32_t listed_count;

    uint32_t stack_top, stack_lowest, thread_sp;
    parked_task parked[PARKED_TASKS];
    uint32_t next_parked;

    // For finding waits. These times leave out the turns that idle.c skipped.
    bool stored; // since the last poll
    uint64_t skipped_cycles, unchanged_since;
    uint32_t polled_registers[SP + 1];
    const profile_cell *waiting_cell; // the last poll of memory, if it found a wait
    uint32_t waiting_turn_cycles;
    profile_span spans[RECENT_SPANS];
    uint8_t next_span;

    turn_entry turn[TURN_ENTRIES];
    uint32_t turn_count;
    bool polled_in_turn;

    profile_frame frames[PROFILE_MAX_FRAMES];
    uint32_t listed[PROFILE_MAX_NODES]; // nodes with something pending
} profile_core;

struct hw_profile {
    hw_profile_results results;
    uint32_t function_count, begin_frame, end_frame;
    hw_list seen; // hw_instruction, with only address and core
    profile_core core[2];
    hw_node tree[PROFILE_MAX_NODES]; // results.nodes points here
    profile_node nodes[PROFILE_MAX_NODES];
    uint32_t node_slots[PROFILE_NODE_SLOTS]; // a hash table by parent and key
    hw_function functions[];
};

// profile.c
profile_cell *profile_find_new_cell(profile_core *core, uint32_t address);
void profile_cut(profile_core *core);
void profile_book_across_cut(profile_core *core, uint64_t cycle, enum hw_count kind);
void profile_catch_up(profile_core *core, uint64_t cycle);
void profile_mark_frame(profile_core *core, bool begins);

// profile_calls.c
void profile_call(profile_core *core, uint32_t target, uint64_t cycle);
void profile_branch(profile_core *core, uint32_t target, uint64_t cycle, bool by_link_register);
profile_cell *profile_arrive(profile_core *core, uint32_t address, uint64_t cycle);
void profile_stack_grew(profile_core *core);
void profile_stack_moved(profile_core *core, const hw_op *op, uint64_t cycle);
void profile_special_written(profile_core *core, uint32_t old_sp, uint32_t old_other_sp);
void profile_restart(profile_core *core);

// profile_waits.c
void profile_poll_register(profile_core *core, profile_cell *cell, uint64_t cycle);
void profile_poll_memory(profile_core *core, profile_cell *cell, uint64_t cycle);

// profile_engine.c
void cpu_run_profiled(hw_machine *m, hw_cpu *cpu);

static inline profile_cell *profile_find_cell(profile_core *core, uint32_t address) {
    const hw_op *op = op_home(core->m, address);
    profile_cell *cell = op ? core->cells + (op - core->m->ops) : NULL;
    return LIKELY(cell && cell->region) ? cell : profile_find_new_cell(core, address);
}

static inline void profile_list_node(profile_core *core, uint32_t node) {
    if (UNLIKELY(!core->profile->nodes[node].listed)) {
        core->profile->nodes[node].listed = true;
        core->listed[core->listed_count++] = node;
    }
}

static inline void profile_add(profile_core *core, enum hw_count kind, uint64_t amount) {
    core->node->pending[kind] += (int64_t)amount;
    if (UNLIKELY(core->m->stepping) && amount && core->turn_count < TURN_ENTRIES)
        core->turn[core->turn_count++] = (turn_entry){NULL, core->top->node, kind, amount, 0};
}

static inline void profile_stall(profile_core *core, enum hw_count kind, uint64_t cycles) {
    profile_add(core, kind, cycles);
    core->booked_cycle += cycles;
}

// Gives the running function the time up to `cycle`.
static inline void profile_book_as(profile_core *core, uint64_t cycle, enum hw_count kind) {
    if (UNLIKELY(cycle >= core->next_cut_cycle))
        profile_book_across_cut(core, cycle, kind);
    else
        profile_stall(core, kind, cycle - core->booked_cycle);
}

// The same for work, which may yet turn out to have been part of a wait.
static inline void profile_book(profile_core *core, uint64_t cycle) {
    if (!core->stored && cycle > core->booked_cycle)
        core->spans[core->next_span++] = (profile_span){
            cycle - core->skipped_cycles, core->top->node, (uint32_t)(cycle - core->booked_cycle)};
    profile_book_as(core, cycle, HW_COUNT_EXECUTING);
}
