// What Python sees of the profiler. cffi reads this file, so it keeps to declarations and integer
// #defines. emulator/profiler.py wraps it.
#pragma once
#include "api/api.h"

// What is counted for each node of the call tree. All but the last are cycles, and every cycle of
// a core is in exactly one of them.
enum hw_count {
    HW_COUNT_EXECUTING,
    HW_COUNT_FLASH_CODE, // misses on instructions and literals, which move with their function
    HW_COUNT_FLASH_DATA,
    HW_COUNT_WAITING,
    HW_COUNT_SLEEP,
    HW_COUNT_CALLS,
    HW_COUNTS
};

// A node's key is its function's address, or this plus an exception's number.
#define HW_KEY_EXCEPTION 0xffffff00
#define HW_KEY_ROOT 0xffffffff

typedef struct {
    uint32_t start, end;
} hw_function;

// Node 0 is the root of core 0's tree, and node 1 of core 1's. A parent comes before its children.
typedef struct {
    uint32_t parent, key;
    int64_t counts[HW_COUNTS];
} hw_node;

// What one node gained in a short stretch of time.
typedef struct {
    uint64_t start_ns, end_ns;
    uint32_t node, core;
    int64_t counts[HW_COUNTS];
} hw_gain;

typedef struct {
    uint32_t address, core;
    uint64_t runs, cycles, flash_cycles;
} hw_instruction;

typedef struct {
    uint64_t time_ns;
    uint64_t value;
} hw_moment;

// The profiler appends, and the host empties it by setting `count` to 0.
typedef struct {
    void *items;
    size_t count, capacity;
} hw_list;

// The main stack at its deepest, and the node that took it there.
typedef struct {
    uint32_t top, lowest, node;
} hw_stack;

typedef struct {
    hw_node *nodes;
    uint32_t node_count;
    bool tree_full, out_of_memory;
    hw_stack stack[2];
    hw_list gains;
    hw_list frame_marks;   // hw_moment: 1 as a frame begins, and 0 as it ends
    hw_list audio_samples; // hw_moment: each sample given to the speaker
    hw_list instructions;  // filled by hw_profile_list_instructions()
} hw_profile_results;

// These are for use between runs, and not with Unicorn. `functions` are in order and apart.
// A frame begins when `begin_frame` returns, and ends when that or `end_frame` is called.
hw_profile_results *hw_profile_start(hw_machine *m, const hw_function *functions, uint32_t count,
                                     uint32_t begin_frame, uint32_t end_frame);
void hw_profile_sync(hw_machine *m); // brings the results up to now
void hw_profile_list_instructions(hw_machine *m);
void hw_profile_stop(hw_machine *m);
