// Counting frames with no help from the firmware. A frame ends when a core is about to run the
// instruction at an address, or when a picture has gone to the panel. Firmware that ends no frame
// but goes on reading its buttons, as in a menu, gets idle frames.
//
// At a frame's edge the core's thread waits for as long as the host likes, while its interrupts,
// the other core and DMA carry on. If the host does not stop there, the edge costs no cycle.
#include "machine/frames.h"
#include "engines/engines.h"
#include "wires/wires.h"

enum {
    LOOK_NS = 1000000,
    PICTURE_PAUSE_NS = 3000000, // unlike the round waits that games put between two pictures
    LEAST_PICTURE_BYTES = 100,  // more than a panel's settings
    FASTEST_BYTE_CYCLES = 16,
};

static void reach_edge(hw_machine *m, const hw_cpu *cpu, uint8_t ipsr, bool idle) {
    hw_frames *f = m->frames;
    f->phase = HW_FRAME_REACHED;
    f->core = cpu->id;
    f->ipsr = ipsr;
    f->idle = idle;
    frames_look_now(m);
}

bool frames_trap(hw_machine *m, hw_cpu *cpu) {
    hw_frames *f = m->frames;
    if (f->phase != HW_FRAME_RUNNING || f->passing_cores >> cpu->id & 1) {
        f->passing_cores &= ~BIT(cpu->id);
        return false;
    }
    m->s.at_cycle = cpu->cycle;
    reach_edge(m, cpu, cpu->ipsr, false);
    leave_engine(m);
    return true;
}

// Returns when to look again. The panel's tap is the first.
static uint64_t look_at_display(hw_machine *m, uint64_t now_ns) {
    hw_frames *f = m->frames;
    const hw_tap *tap = &m->s.tap[0];
    sync_blocks(m, SYNC_ALL);
    uint64_t sent = tap->data_bytes - f->edge_bytes;
    if (sent >= LEAST_PICTURE_BYTES && !f->drained) {
        drain_logs(m); // the host's own drains come when it likes, so they may not decide this
        f->screenful_bytes = f->panel_screenful_bytes;
        f->drained = true;
    }
    uint64_t unbroken = tap->data_bytes - MAX(f->edge_bytes, tap->command_at_bytes);
    uint64_t pause_end_ns = cycle_to_ns(m, tap->last_cycle) + PICTURE_PAUSE_NS;
    bool full = unbroken >= f->screenful_bytes || (sent >= f->screenful_bytes && !unbroken);
    if (full || (sent >= LEAST_PICTURE_BYTES && now_ns >= pause_end_ns))
        reach_edge(m, &m->s.cpu[0], 0, false);
    if (sent && now_ns < pause_end_ns)
        f->idle = false;
    // Bytes arrive late and in bulk, so the last is found by looking as soon as it could be there.
    uint64_t last_byte = m->s.now_cycle + (f->screenful_bytes - unbroken) * FASTEST_BYTE_CYCLES;
    return MIN(last_byte, now_ns < pause_end_ns ? clock_cycle(&m->s.ns, pause_end_ns) : NEVER);
}

static uint64_t look_for_edge(hw_machine *m, uint64_t now_ns) {
    hw_frames *f = m->frames;
    bool overdue =
        now_ns - f->true_edge_ns >= (f->count ? f->idle_after_ns : f->first_idle_after_ns);
    f->pins_read &= overdue;
    f->idle = overdue && (f->pins_read || pins_interrupting(m) & f->button_pins);
    f->clock.capped = f->idle;
    uint64_t due = f->address == HW_FRAME_AT_DISPLAY ? look_at_display(m, now_ns) : NEVER;
    bool long_enough = f->clock.blocked || now_ns - f->start_ns >= f->idle_length_ns;
    if (f->phase == HW_FRAME_RUNNING && f->idle && long_enough)
        reach_edge(m, &m->s.cpu[f->core], 0, true);
    if (f->phase == HW_FRAME_RUNNING && m->held_clock)
        due = MIN(due, held_clock_look(m, now_ns));
    return MIN(due, clock_cycle(&m->s.ns, now_ns + LOOK_NS));
}

static void end_frame(hw_machine *m, uint64_t now_ns) {
    hw_frames *f = m->frames;
    f->clock_reads *= f->count > 0;
    f->count++;
    f->idle_count += f->idle;
    f->edge_ns = now_ns;
    f->edge_bytes = m->s.tap[0].data_bytes;
    f->pins_read = f->drained = false;
    f->phase = HW_FRAME_STOPPED;
    if (f->count >= f->stop_at)
        m->stop = HW_STOP_FRAME;
}

static void start_frame(hw_machine *m, uint64_t now_ns) {
    hw_frames *f = m->frames;
    hw_cpu *cpu = &m->s.cpu[f->core];
    if (f->dozing && cpu->sleep == HW_SLEEP_WFI)
        cpu_wake(m, cpu);
    if (!f->idle && f->address != HW_FRAME_AT_DISPLAY) {
        f->passing_cores = (uint8_t)BIT(f->core);
        f->clock.thread_set_alarm = false;
    }
    // Start-up ends with the first true frame, and a menu before that may be long.
    f->true_edge_ns = f->idle ? f->true_edge_ns : now_ns;
    f->start_ns = now_ns;
    f->dozing = false;
    f->phase = HW_FRAME_RUNNING;
}

void frames_look(hw_machine *m) {
    hw_frames *f = m->frames;
    uint64_t now_ns = cycle_to_ns(m, m->s.at_cycle = m->s.now_cycle);
    if (f->phase == HW_FRAME_RUNNING) {
        uint64_t due = look_for_edge(m, now_ns);
        f->due_cycle = MAX(due, m->s.now_cycle + 1);
    }
    if (f->phase == HW_FRAME_REACHED)
        end_frame(m, now_ns);
    if (f->phase == HW_FRAME_STOPPED && f->count >= f->stop_at) {
        f->due_cycle = NEVER;
    } else if (f->phase != HW_FRAME_RUNNING) {
        if (f->phase == HW_FRAME_STOPPED && m->held_clock)
            held_clock_end_frame(m, now_ns);
        f->phase = HW_FRAME_STARTING;
        uint64_t again_ns = m->held_clock ? held_clock_catch_up(m, now_ns) : 0;
        if (!again_ns)
            start_frame(m, now_ns);
        f->due_cycle = MAX(clock_cycle(&m->s.ns, MAX(again_ns, now_ns)), m->s.now_cycle + 1);
    }
}

void hw_count_frames(hw_machine *m, hw_frames *frames) {
    m->s.at_cycle = m->s.now_cycle;
    if (m->frames && m->frames->phase != HW_FRAME_RUNNING)
        start_frame(m, 0);
    m->frames = frames;
    m->trap_address = frames ? frames->address : HW_FRAME_AT_DISPLAY;
    hw_op *decoded = frames ? op_home(m, frames->address) : NULL;
    if (decoded)
        decoded->kind = OP_UNDECODED;
    forget_translations(m);
    hold_clock(m, frames && frames->period_us ? &frames->clock : NULL);
}
