// When must the PIO machines next be run? At the first stop: a thing that another part of the chip
// would notice, or that depends on another part. The shortcut predicts that, on a copy of each
// machine and by stream.c's proofs. Without it, every turn gets an event.
//
// An event that comes too soon does no harm, unless the cores are paired (both awake), when it ends
// their turns. Then a prediction may only choose the quantum in which to look. The event is set by
// running a copy through that quantum, which depends on the chip's state alone.
//
// In timing revision 1 the cores are never marked as paired, and predictions are always made.
#include "pio/pio.h"

enum { HORIZON_INSTRUCTIONS = 1024, HORIZON_CYCLES = 1 << 30 };

static hw_pins interrupting_outputs(const hw_machine *m) {
    return pins_interrupting(m) & pins_of_programs(m);
}

static bool is_observed(const hw_machine *m) {
    for (const hw_pio *pio = m->s.pio; pio < m->s.pio + HW_PIO_BLOCKS; pio++)
        if (pio->inte[0] | pio->inte[1])
            return true;
    return m->dma_waiting & PIO_DREQS || interrupting_outputs(m);
}

static bool predicts(const hw_machine *m) {
    return m->options.shortcuts || m->s.timing == 1;
}

static uint32_t awaited_pins(const hw_machine *m) {
    uint32_t pins = 0;
    for (int block = 0; block < HW_PIO_BLOCKS && m->s.pios.read_pins; block++)
        for (int index = 0; index < PIO_MACHINES; index++)
            pins |= pio_awaited_pin(&m->s.pio[block], index);
    return pins;
}

static uint64_t next_awaited_pwm_edge(const hw_machine *m, uint32_t awaited) {
    return awaited & m->s.gpio.function[GPIO_FUNC_PWM] ? m->s.pios.pwm_edge_cycle : NEVER;
}

// A run to the machine's next stall, one of `effects`, or a change of `pins`.
static pio_limits to_next_stop(const hw_machine *m, const hw_pio_sm *sm, uint32_t effects,
                               uint32_t pins) {
    effects |= PIO_STALLED | PIO_USED_IRQ | PIO_READ_STATUS;
    // Only the system moves a solitary machine's inputs, and that makes a new plan.
    if (!sm->solitary || m->s.paired || m->s.timing == 1)
        effects |= PIO_TESTED_PINS | (sm->traits & PIO_SAMPLED_PINS ? PIO_READ_ISR : 0);
    if (pins & pio_writable_pins(sm))
        effects |= PIO_MOVED_PINS;
    return (pio_limits){.last_cycle = pio_turn_cycle(sm) + HORIZON_CYCLES,
                        .effects = effects,
                        .pins = pins,
                        .instructions = HORIZON_INSTRUCTIONS,
                        .skip_loops = predicts(m)};
}

// The first stop in this quantum, or else its end. A pull that `feeder` just refills is no stop.
static uint64_t stop_in_quantum(hw_machine *m, hw_pio copy, int index, pio_limits limits,
                                const hw_dma_channel *feeder) {
    hw_pio_sm *sm = &copy.sm[index];
    hw_dma_channel channel = feeder && pio_tx_full(sm) ? *feeder : (hw_dma_channel){0};
    limits.last_cycle = quantum_end(m->s.at_cycle) - 1;
    while (copy.awake >> index & 1 && pio_turn_cycle(sm) <= limits.last_cycle) {
        pio_outcome outcome = pio_run(&copy, index, &limits);
        uint32_t stops = outcome.effects & limits.effects;
        if ((stops & ~PIO_STALLED) == PIO_PULLED && channel.count > 1)
            pio_feed(m, sm, &channel);
        else if (stops)
            return outcome.tick_x256 >> 8;
    }
    return limits.last_cycle + 1;
}

static uint64_t plan_machine(hw_machine *m, int block, int index, uint32_t pins) {
    const hw_pio *pio = &m->s.pio[block];
    const hw_pio_sm *sm = &pio->sm[index];
    uint32_t fifos = pio_watched_fifos(m, block, index);
    if (!(pio->awake >> index & 1) ||
        !(fifos || sm->traits & PIO_USED_IRQ || pins & pio_writable_pins(sm)))
        return NEVER;
    pio_limits limits = to_next_stop(m, sm, fifos, pins);
    uint64_t due = m->s.paired ? 0 : m->s.pios.next_cycle;
    if (predicts(m)) {
        hw_pio ahead = *pio;
        pio_outcome outcome = pio_run(&ahead, index, &limits);
        bool just_pulled =
            outcome.effects & PIO_PULLED && !(outcome.effects & limits.effects & PIO_MOVED_PINS);
        uint64_t stream_end = just_pulled ? pio_stream_end(m, block, index, &ahead, pins) : 0;
        due = stream_end ? stream_end : outcome.tick_x256 >> 8;
    }
    if (m->s.paired && due < quantum_end(m->s.at_cycle))
        return stop_in_quantum(m, *pio, index, limits, pio_feeder(m, block, index));
    return m->s.paired ? due - due % QUANTUM_CYCLES : due;
}

void pio_event(hw_machine *m) {
    m->s.due_cycle[HW_EVENT_PIO] = m->s.at_cycle; // what pio_advance() may run freely up to
    pio_sync(m);
    // Which pins are awaited can change between stops, so it would depend on when we look.
    uint32_t awaited = m->s.paired || !predicts(m) ? m->s.pios.read_pins : awaited_pins(m);
    uint32_t pins = awaited | interrupting_outputs(m);
    bool observed = is_observed(m);
    uint64_t due = observed ? next_awaited_pwm_edge(m, awaited) : NEVER;
    for (int block = 0; block < HW_PIO_BLOCKS; block++) {
        for (int index = 0; index < PIO_MACHINES; index++) {
            hw_pio_sm *sm = &m->s.pio[block].sm[index];
            sm->word_turns = 0;
            uint64_t cycle = observed ? plan_machine(m, block, index, pins) : NEVER;
            due = MIN(due, cycle);
            pio_watch_source(m, block, index);
        }
    }
    schedule(m, HW_EVENT_PIO, due);
}

void pio_replan(hw_machine *m) {
    uint64_t due = m->s.due_cycle[HW_EVENT_PIO];
    uint64_t now = MIN(m->s.at_cycle, m->s.paired ? m->s.slice_end_cycle : NEVER);
    if (due > now && (due != NEVER || is_observed(m)))
        schedule(m, HW_EVENT_PIO, now);
}

// Lets firmware poll the status registers without the machines being run for each read.
void pio_find_quiet(hw_machine *m) {
    m->s.pios.quiet_cycle = 0;
    if (!predicts(m) && !m->s.paired)
        return;
    uint32_t awaited = awaited_pins(m);
    uint64_t quiet = next_awaited_pwm_edge(m, awaited);
    for (int block = 0; block < HW_PIO_BLOCKS; block++) {
        FOR_EACH_BIT (index, m->s.pio[block].awake & PIO_ALL_MACHINES) {
            hw_pio ahead = m->s.pio[block];
            pio_limits limits = to_next_stop(m, &ahead.sm[index], PIO_PULLED | PIO_PUSHED, awaited);
            uint64_t cycle = m->s.paired ? stop_in_quantum(m, ahead, (int)index, limits, NULL)
                                         : pio_run(&ahead, (int)index, &limits).tick_x256 >> 8;
            quiet = MIN(quiet, cycle);
        }
    }
    m->s.pios.quiet_cycle = quiet;
}

// Runs a copy of the machine to the pin's next change, if nothing else has a say until then.
static bool run_to_edge(hw_pio *ahead, int index, const pio_limits *limits, uint64_t *tick_x256) {
    if (pio_turn_cycle(&ahead->sm[index]) > limits->last_cycle)
        return false;
    uint32_t before = ahead->out;
    pio_outcome outcome = pio_run(ahead, index, limits);
    *tick_x256 = outcome.tick_x256;
    return (before ^ ahead->out) & limits->pins && !(outcome.effects & PIO_STALLED);
}

// The mean level of a wave that a program makes by itself, and that is too fast to see.
bool pio_duty(const hw_machine *m, int pin, uint32_t *duty) {
    enum { SLOWEST_HZ = 100, MOST_INSTRUCTIONS = 4096 };
    const hw_gpio *gpio = &m->s.gpio;
    const hw_pins plain = pin_mask(pin) & gpio->driven & gpio->out_over.keep & ~gpio->out_over.flip;
    const pio_limits limits = {.last_cycle = m->s.at_cycle + 2 * m->s.sys_hz / SLOWEST_HZ,
                               .effects = PIO_MOVED_PINS | PIO_USED_IRQ | PIO_TESTED_PINS,
                               .pins = (uint32_t)plain,
                               .instructions = MOST_INSTRUCTIONS,
                               .skip_loops = true,
                               .skip_comparisons = true};
    for (int block = 0; block < HW_PIO_BLOCKS; block++) {
        if (!(plain & gpio->function[GPIO_FUNC_PIO0 + block]))
            continue;
        FOR_EACH_BIT (index, m->s.pio[block].awake & m->s.pio[block].enabled & PIO_ALL_MACHINES) {
            hw_pio ahead = m->s.pio[block];
            uint64_t edge[3];
            int edges = 0;
            while (edges < 3 && run_to_edge(&ahead, (int)index, &limits, &edge[edges]))
                edges++;
            if (edges == 3) {
                uint64_t high = ahead.out & plain ? edge[1] - edge[0] : edge[2] - edge[1];
                *duty = (uint32_t)(high * FULL_LEVEL / (edge[2] - edge[0]));
                return true;
            }
        }
    }
    return false;
}
