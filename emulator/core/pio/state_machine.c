// One PIO state machine (datasheet 3.4 and 3.5). It touches nothing but its own hw_pio, so it can
// also run on a copy, to see what is coming. Reserved sources read 0; reserved destinations do
// nothing.
#include "pio/instructions.h"

// Only between the functions of this file.
enum { JUMPED = 1 << 16, LATCHED = 1 << 17 };

// Where two machines write one pin in the same cycle, the higher number wins.
static void drive_sticky(hw_pio *pio, int from, int to) {
    for (const hw_pio_sm *sm = &pio->sm[from]; sm < &pio->sm[to]; sm++)
        drive(pio, sm->sticky_dirs, sm->sticky_pins, sm->sticky_levels);
}

static inline void write_pins(hw_pio *pio, int index, bool dirs, uint32_t pins, uint32_t levels) {
    hw_pio_sm *sm = &pio->sm[index];
    if (UNLIKELY(sm->execctrl & EXECCTRL_OUT_STICKY)) {
        sm->sticky_dirs = dirs;
        sm->sticky_pins = pins;
        sm->sticky_levels = levels;
        drive_sticky(pio, 0, index);
    }
    drive(pio, dirs, pins, levels);
}

void pio_record_pins(hw_pio *pio, uint32_t pins, uint64_t cycle) {
    enum { KEPT = sizeof pio->pins / sizeof *pio->pins };
    if (cycle > pio->pins_cycle) {
        uint64_t passed = cycle - pio->pins_cycle;
        for (uint64_t age = KEPT - 1; age; age--)
            pio->pins[age] = pio->pins[age > passed ? age - passed : 0];
        pio->pins_cycle = cycle;
    }
    pio->pins[0] = pins;
}

static uint32_t pins_at(const hw_pio *pio, uint64_t cycle, uint64_t cycles_ago) {
    uint64_t newest = pio->pins_cycle + 1 + cycles_ago;
    return pio->pins[cycle >= newest ? 0 : MIN(newest - cycle, 3)];
}

static uint32_t gpio_levels(const hw_pio *pio, uint64_t cycle) {
    return (pins_at(pio, cycle, 0) & pio->sync_bypass) |
           (pins_at(pio, cycle, PIO_SYNC_CYCLES) & ~pio->sync_bypass);
}

static uint32_t in_pins(const hw_pio *pio, const hw_pio_sm *sm, uint64_t cycle) {
    uint32_t pins = rotate_left(gpio_levels(pio, cycle), 32 - FIELD(sm->pinctrl, IN_BASE));
    return CHIP_RP2350 ? pins & low_bits(one_to_32(sm->shiftctrl)) : pins; // IN_COUNT
}

static uint32_t irq_flag(uint32_t field, int index) {
    if (field & IRQ_OTHER_BLOCK)
        return BIT(field & 7) << (field & IRQ_RELATIVE ? NEXT_BLOCK_LSB : PREVIOUS_BLOCK_LSB);
    return BIT(field & IRQ_RELATIVE ? (field & 4) | ((field + index) & 3) : field & 7);
}

static uint32_t visible_irqs(const hw_pio *pio, uint64_t cycle) {
    return cycle > pio->irq_cycle ? pio->irq : pio->irq_before;
}

static void change_irqs(hw_pio *pio, uint32_t irq, uint64_t cycle) {
    pio->irq_before = visible_irqs(pio, cycle);
    pio->irq_cycle = cycle;
    pio->irq = irq;
}

static inline uint32_t read_operand(const hw_pio *pio, const hw_pio_sm *sm, uint32_t source,
                                    uint64_t cycle) {
    switch (source) {
    case PINS:
        return in_pins(pio, sm, cycle);
    case X:
        return sm->x;
    case Y:
        return sm->y;
    case ISR:
        return sm->isr;
    case OSR:
        return sm->osr;
    default:
        return 0;
    }
}

static inline uint32_t write_operand(hw_pio *pio, int index, const wiring *w, uint32_t destination,
                                     uint32_t value, uint32_t isr_count) {
    hw_pio_sm *sm = &pio->sm[index];
    switch (destination) {
    case PINS:
    case PINDIRS: {
        bool withheld = sm->execctrl & EXECCTRL_INLINE_OUT_EN &&
                        !(value >> FIELD(sm->execctrl, OUT_EN_SEL) & 1);
        write_pins(pio, index, destination == PINDIRS, withheld ? 0 : w->out_pins,
                   rotate_left(value, w->out_base));
        return 0;
    }
    case X:
        sm->x = value;
        return 0;
    case Y:
        sm->y = value;
        return 0;
    case TO_PC:
        sm->pc = value % PIO_WORDS;
        return JUMPED;
    case ISR:
        sm->isr = value;
        sm->isr_count = (uint8_t)isr_count;
        return 0;
    case OSR:
        sm->osr = value;
        sm->osr_count = 0;
        return 0;
    case TO_EXEC:
        sm->latched = (uint16_t)value;
        return LATCHED;
    default:
        return 0;
    }
}

static inline bool jump_condition(const hw_pio *pio, hw_pio_sm *sm, uint32_t condition,
                                  uint64_t cycle) {
    switch (condition) {
    case ALWAYS:
        return true;
    case X_ZERO:
        return !sm->x;
    case X_DECREMENT:
        return sm->x--;
    case Y_ZERO:
        return !sm->y;
    case Y_DECREMENT:
        return sm->y--;
    case X_NOT_Y:
        return sm->x != sm->y;
    case PIN_HIGH:
        return gpio_levels(pio, cycle) >> FIELD(sm->execctrl, JMP_PIN) & 1;
    default:
        return sm->osr_count < pull_threshold(sm);
    }
}

static uint32_t run_wait(hw_pio *pio, int index, uint32_t instruction, uint64_t cycle) {
    bool polarity = instruction & WAIT_POLARITY;
    uint32_t source = FIELD(instruction, WAIT_SOURCE);
    if (source == WAIT_IRQ) {
        uint32_t flag = irq_flag(instruction, index);
        if (!(visible_irqs(pio, cycle) & flag) == polarity)
            return PIO_USED_IRQ | PIO_STALLED;
        if (polarity)
            change_irqs(pio, pio->irq & ~flag, cycle);
        return PIO_USED_IRQ;
    }
    uint32_t levels = source == WAIT_GPIO  ? gpio_levels(pio, cycle)
                      : source == WAIT_PIN ? in_pins(pio, &pio->sm[index], cycle)
                                           : 0;
    if (CHIP_RP2350 && source == WAIT_JMPPIN)
        levels = rotate_left(gpio_levels(pio, cycle), 32 - FIELD(pio->sm[index].execctrl, JMP_PIN));
    return PIO_TESTED_PINS |
           ((levels >> FIELD(instruction, OPERAND) & 1) == polarity ? 0 : PIO_STALLED);
}

static uint32_t run_irq(hw_pio *pio, int index, uint32_t instruction, uint64_t cycle) {
    hw_pio_sm *sm = &pio->sm[index];
    uint32_t flag = irq_flag(instruction, index);
    if (sm->irq_waiting) {
        sm->irq_waiting = visible_irqs(pio, cycle) & flag;
    } else {
        change_irqs(pio, instruction & IRQ_CLEAR ? pio->irq & ~flag : pio->irq | flag, cycle);
        sm->irq_waiting = (instruction & (IRQ_CLEAR | IRQ_WAIT)) == IRQ_WAIT;
    }
    return PIO_USED_IRQ | (sm->irq_waiting ? PIO_STALLED : 0);
}

static uint32_t stall_on_fifo(hw_pio *pio, int index, int fdebug_field) {
    pio->fdebug |= BIT(fdebug_field + index);
    return PIO_STALLED;
}

static uint32_t push(hw_pio_sm *sm) {
    pio_fifo_push(&sm->rx, sm->isr);
    sm->isr = sm->isr_count = 0;
    return PIO_PUSHED;
}

static uint32_t pull(hw_pio_sm *sm) {
    sm->osr = pio_fifo_pop(&sm->tx);
    sm->osr_count = 0;
    return PIO_PULLED;
}

static inline bool wants_refill(const hw_pio_sm *sm) {
    return sm->shiftctrl & SHIFTCTRL_AUTOPULL && sm->osr_count >= pull_threshold(sm);
}

static inline uint32_t autopull(hw_pio_sm *sm) {
    return wants_refill(sm) && sm->tx.level ? pull(sm) : 0;
}

static uint32_t run_push(hw_pio *pio, int index, uint32_t instruction) {
    hw_pio_sm *sm = &pio->sm[index];
    if (instruction & IF_THRESHOLD && sm->isr_count < push_threshold(sm))
        return 0;
    if (!pio_rx_full(sm))
        return push(sm);
    uint32_t stalled = stall_on_fifo(pio, index, FDEBUG_RXSTALL);
    if (instruction & BLOCK)
        return stalled;
    sm->isr = sm->isr_count = 0;
    return PIO_PUSHED;
}

static uint32_t run_pull(hw_pio *pio, int index, uint32_t instruction) {
    hw_pio_sm *sm = &pio->sm[index];
    if (instruction & IF_THRESHOLD && sm->osr_count < pull_threshold(sm))
        return 0;
    if (sm->shiftctrl & SHIFTCTRL_AUTOPULL && !sm->osr_count)
        return 0; // autopull got there first
    if (sm->tx.level)
        return pull(sm);
    if (instruction & BLOCK)
        return stall_on_fifo(pio, index, FDEBUG_TXSTALL);
    sm->osr = sm->x;
    sm->osr_count = 0;
    return 0;
}

// MOV between the RX FIFO's storage and the shift registers.
static uint32_t run_putget(hw_pio_sm *sm, uint32_t instruction) {
    uint32_t *entry = &sm->rx.data[(instruction & PUTGET_IMMEDIATE ? instruction : sm->y) % 4];
    if (instruction & IS_PULL && sm->shiftctrl & SHIFTCTRL_FJOIN_RX_GET) {
        sm->osr = *entry;
        sm->osr_count = 0;
    } else if (!(instruction & IS_PULL) && sm->shiftctrl & SHIFTCTRL_FJOIN_RX_PUT) {
        *entry = sm->isr;
    }
    return PIO_READ_ISR | PIO_READ_STATUS;
}

static inline uint32_t run_in(hw_pio *pio, int index, uint32_t instruction, uint64_t cycle) {
    hw_pio_sm *sm = &pio->sm[index];
    uint32_t source = FIELD(instruction, SELECTOR), count = one_to_32(instruction);
    uint32_t total = MIN(sm->isr_count + count, 32);
    bool pushes = sm->shiftctrl & SHIFTCTRL_AUTOPUSH && total >= push_threshold(sm);
    if (pushes && pio_rx_full(sm))
        return stall_on_fifo(pio, index, FDEBUG_RXSTALL);
    uint64_t bits = read_operand(pio, sm, source, cycle) & low_bits(count);
    sm->isr = (uint32_t)(sm->shiftctrl & SHIFTCTRL_IN_RIGHT ? (bits << 32 | sm->isr) >> count
                                                            : (uint64_t)sm->isr << count | bits);
    sm->isr_count = (uint8_t)total;
    return (source == PINS ? PIO_SAMPLED_PINS : 0) | (pushes ? push(sm) : 0);
}

static inline uint32_t run_out(hw_pio *pio, int index, const wiring *w, uint32_t instruction) {
    hw_pio_sm *sm = &pio->sm[index];
    if (wants_refill(sm)) // the OSR cannot be filled and shifted in one cycle
        return sm->tx.level ? PIO_STALLED : stall_on_fifo(pio, index, FDEBUG_TXSTALL);
    uint32_t destination = FIELD(instruction, SELECTOR), count = one_to_32(instruction), bits;
    if (sm->shiftctrl & SHIFTCTRL_OUT_RIGHT) {
        bits = sm->osr & low_bits(count);
        sm->osr = (uint32_t)((uint64_t)sm->osr >> count);
    } else {
        bits = sm->osr >> (32 - count);
        sm->osr = (uint32_t)((uint64_t)sm->osr << count);
    }
    sm->osr_count = (uint8_t)MIN(sm->osr_count + count, 32);
    return write_operand(pio, index, w, destination == OUT_EXEC ? TO_EXEC : destination, bits,
                         count);
}

static inline uint32_t run_mov(hw_pio *pio, int index, const wiring *w, uint32_t instruction,
                               uint64_t cycle) {
    const hw_pio_sm *sm = &pio->sm[index];
    uint32_t source = FIELD(instruction, MOV_SOURCE), operation = FIELD(instruction, MOV_OPERATION);
    uint32_t value = read_operand(pio, sm, source, cycle);
    if (source == STATUS && sm->execctrl & EXECCTRL_STATUS_IRQ) {
        uint32_t n = FIELD(sm->execctrl, STATUS_N);
        uint32_t lsb = n & 8 ? PREVIOUS_BLOCK_LSB : n & 16 ? NEXT_BLOCK_LSB : 0;
        value = visible_irqs(pio, cycle) >> lsb >> n % 8 & 1 ? UINT32_MAX : 0;
    } else if (source == STATUS) {
        uint32_t level = sm->execctrl & EXECCTRL_STATUS_RX ? sm->rx.level : sm->tx.level;
        value = level < FIELD(sm->execctrl, STATUS_N) ? UINT32_MAX : 0;
    }
    value = operation == MOV_INVERT    ? ~value
            : operation == MOV_REVERSE ? reverse_bits(value)
                                       : value;
    return mov_source_effects(sm, source) |
           write_operand(pio, index, w, mov_destination(instruction), value, 0);
}

static inline uint32_t operate(hw_pio *pio, int index, const wiring *w, uint32_t instruction,
                               uint64_t cycle) {
    hw_pio_sm *sm = &pio->sm[index];
    uint32_t field = FIELD(instruction, SELECTOR), operand = FIELD(instruction, OPERAND);
    switch (FIELD(instruction, OPCODE)) {
    case JMP: {
        uint32_t effects = field == PIN_HIGH ? PIO_TESTED_PINS : 0;
        if (!jump_condition(pio, sm, field, cycle))
            return effects;
        sm->pc = (uint8_t)operand;
        return effects | JUMPED;
    }
    case WAIT:
        return run_wait(pio, index, instruction, cycle);
    case IN:
        return run_in(pio, index, instruction, cycle);
    case OUT:
        return run_out(pio, index, w, instruction);
    case PUSH_PULL:
        if (instruction & IS_PUTGET)
            return run_putget(sm, instruction);
        return instruction & IS_PULL ? run_pull(pio, index, instruction)
                                     : run_push(pio, index, instruction);
    case MOV:
        return run_mov(pio, index, w, instruction, cycle);
    case IRQ:
        return run_irq(pio, index, instruction, cycle);
    default:
        if (field == PINS || field == PINDIRS)
            write_pins(pio, index, field == PINDIRS, w->set_pins,
                       rotate_left(operand, w->set_base));
        else if (field == X || field == Y)
            *(field == X ? &sm->x : &sm->y) = operand;
        return 0;
    }
}

// One try at an instruction, from whichever source. Side-set happens even if it stalls.
static inline uint32_t execute(hw_pio *pio, int index, const wiring *w, uint32_t instruction,
                               uint64_t cycle) {
    hw_pio_sm *sm = &pio->sm[index];
    uint32_t effects = operate(pio, index, w, instruction, cycle),
             shared = FIELD(instruction, DELAY_SIDE_SET);
    if ((shared & w->side_enable) == w->side_enable)
        drive(pio, sm->execctrl & EXECCTRL_SIDE_PINDIR, w->side_pins,
              rotate_left(shared >> w->delay_bits, w->side_base));
    if (!(effects & PIO_STALLED)) {
        if (!(effects & JUMPED) && sm->source == HW_PIO_MEMORY)
            sm->pc = (uint8_t)next_address(sm, sm->pc);
        sm->source = effects & LATCHED ? HW_PIO_EXEC : HW_PIO_MEMORY;
    }
    return effects | autopull(sm);
}

// A stalled machine can sleep until woken, unless a change is already on its way to it.
static bool can_sleep(const hw_pio *pio, uint32_t effects, uint64_t cycle) {
    if (effects & PIO_USED_IRQ)
        return cycle > pio->irq_cycle && !(effects & PIO_PULLED);
    if (effects & PIO_TESTED_PINS)
        return cycle > pio->pins_cycle + PIO_SYNC_CYCLES && !(effects & PIO_PULLED);
    return !(effects & PIO_PULLED);
}

static bool any_sticky(const hw_pio *pio) {
    return pio->sm[0].sticky_pins | pio->sm[1].sticky_pins | pio->sm[2].sticky_pins |
           pio->sm[3].sticky_pins;
}

// The machine must be awake, and its turn must not be after limits->last_cycle.
pio_outcome pio_run(hw_pio *pio, int index, const pio_limits *limits) {
    hw_pio_sm *sm = &pio->sm[index];
    const wiring w = wiring_of(sm);
    const uint64_t divisor_x256 = pio_divisor_x256(sm), last_cycle = limits->last_cycle;
    const uint32_t final_effects = limits->effects | PIO_STALLED, watched_pins = limits->pins;
    const bool sticky = any_sticky(pio) || sm->execctrl & EXECCTRL_OUT_STICKY;
    const bool skips = limits->skip_loops && !sticky;
    // A disabled machine finishes what was written to its INSTR register, and no more.
    const bool enabled = pio->enabled >> index & 1;
    uint32_t left = enabled ? limits->instructions : 1;
    const uint32_t clock = limits->clock, data = limits->data;
    pio_outcome outcome = {.out = pio->out};
    const bool may_lap =
        skips && limits->skip_comparisons && !clock && !(sm->traits & ~(PIO_PULLED | PIO_READ_ISR));
    pio_lap lap = {0};
    do {
        uint64_t cycle = pio_turn_cycle(sm);
        outcome.tick_x256 = sm->tick_x256;
        uint32_t source = sm->source, pc = sm->pc % PIO_WORDS, out = pio->out, oe = pio->oe;
        if (UNLIKELY(sm->delay && source == HW_PIO_MEMORY)) {
            sm->delay--;
            sm->tick_x256 += divisor_x256;
            outcome.effects = autopull(sm);
            continue;
        }
        uint32_t instruction = source == HW_PIO_MEMORY ? pio->instr[pc] : sm->latched;
        if ((instruction & OPERATION_BITS) == OUT_ONE_PIN && skips && source == HW_PIO_MEMORY &&
            pio_shift_loop(pio, sm, &w, limits, &outcome)) {
            if (clock && outcome.bit_count == limits->bits)
                break;
            continue;
        }
        if (UNLIKELY(sticky))
            drive_sticky(pio, index, index + 1);
        uint32_t effects = execute(pio, index, &w, instruction, cycle);
        if (UNLIKELY(sticky))
            drive_sticky(pio, index + 1, PIO_MACHINES);

        uint64_t turn_x256 = divisor_x256;
        if (!(effects & (PIO_STALLED | LATCHED)) && source != HW_PIO_FORCED)
            turn_x256 *= 1 + (FIELD(instruction, DELAY_SIDE_SET) & low_bits(w.delay_bits));
        sm->tick_x256 += turn_x256;
        uint32_t jump_to_self = pc + (instruction & JMP_OPTIONS);
        if (UNLIKELY(instruction == jump_to_self) && effects == JUMPED && source == HW_PIO_MEMORY &&
            skips && !((out ^ pio->out) | (oe ^ pio->oe))) {
            pio_skip_loop(sm, instruction, turn_x256, last_cycle);
            outcome.tick_x256 = sm->tick_x256 - turn_x256;
        } else if (UNLIKELY(effects & PIO_TESTED_PINS) && !(effects & final_effects) && skips &&
                   left > 1 && !w.side_pins && !sm->delay && sm->source == HW_PIO_MEMORY &&
                   cycle > pio->pins_cycle + PIO_SYNC_CYCLES &&
                   !(wants_refill(sm) && sm->tx.level) &&
                   !(((out ^ pio->out) & (watched_pins | clock)) | (oe ^ pio->oe))) {
            pio_skip_pin_loop(pio, sm, &w, jump_condition(pio, sm, PIN_HIGH, cycle), last_cycle);
        } else if (UNLIKELY((instruction & JMP_KIND) == JMP_X_NOT_Y) && effects == JUMPED &&
                   skips && limits->skip_comparisons && left > 1 && source == HW_PIO_MEMORY &&
                   !((out ^ pio->out) | (oe ^ pio->oe))) {
            pio_skip_comparisons(pio, sm, &w, last_cycle);
        } else if (UNLIKELY(effects == PIO_SAMPLED_PINS) && (instruction & JMP_KIND) == IN_PINS &&
                   skips && left > 1 && source == HW_PIO_MEMORY && sm->pc == pc && !w.side_pins &&
                   cycle > pio->pins_cycle + PIO_SYNC_CYCLES && !(effects & final_effects)) {
            pio_skip_samples(sm, one_to_32(instruction), turn_x256, last_cycle);
        } else if (UNLIKELY((instruction & OPERATION_BITS) == PULL_NOBLOCK) && may_lap &&
                   !effects && !sm->tx.level && left > 1 && source == HW_PIO_MEMORY &&
                   oe == pio->oe && !((out ^ pio->out) & watched_pins)) {
            pio_skip_laps(pio, sm, &lap, last_cycle);
        }
        if (effects & PIO_PULLED)
            lap.tick_x256 = 0;

        if (((out ^ pio->out) & watched_pins) | (oe ^ pio->oe)) {
            effects |= PIO_MOVED_PINS;
        } else {
            outcome.out = pio->out;
            if (~out & pio->out & clock) {
                outcome.bits = outcome.bits << 1 | !!(pio->out & data);
                if (++outcome.bit_count == limits->bits)
                    left = 1;
            }
        }
        outcome.effects = effects;
    } while (!(outcome.effects & final_effects) && --left && pio_turn_cycle(sm) <= last_cycle);

    if (outcome.effects & PIO_STALLED ? can_sleep(pio, outcome.effects, outcome.tick_x256 >> 8)
                                      : !enabled && sm->source == HW_PIO_MEMORY)
        pio->awake &= ~BIT(index);
    return outcome;
}

// An instruction written to SMx_INSTR runs at once, whatever the divider, and takes no delay.
uint32_t pio_force(hw_pio *pio, int index, uint16_t instruction, uint64_t cycle) {
    hw_pio_sm *sm = &pio->sm[index];
    uint64_t tick_x256 = sm->tick_x256;
    sm->latched = instruction;
    sm->source = HW_PIO_FORCED;
    sm->irq_waiting = false;
    sm->tick_x256 = cycle << 8;
    uint32_t effects =
        pio_run(pio, index, &(pio_limits){.last_cycle = cycle, .pins = ALL_PINS, .instructions = 1})
            .effects;
    // It takes the place of the machine's own turn in that cycle.
    sm->tick_x256 = tick_x256 + (tick_x256 >> 8 == cycle ? pio_divisor_x256(sm) : 0);
    return effects;
}

// Moves each machine's turn to the first tick of its free-running divider after `cycle`. A delay
// that was folded into the turn is counted out in `delay`, so that it can be cut short or paused.
void pio_wake(hw_pio *pio, uint32_t machines, uint64_t cycle) {
    uint64_t first_x256 = (cycle + 1) << 8;
    FOR_EACH_BIT (index, machines & PIO_ALL_MACHINES) {
        hw_pio_sm *sm = &pio->sm[index];
        uint64_t divisor_x256 = pio_divisor_x256(sm);
        if (sm->tick_x256 < first_x256) {
            sm->tick_x256 +=
                (first_x256 - sm->tick_x256 + divisor_x256 - 1) / divisor_x256 * divisor_x256;
        } else if (pio->awake >> index & 1 && sm->tick_x256 - first_x256 >= divisor_x256) {
            uint64_t turns = MIN((sm->tick_x256 - first_x256) / divisor_x256, 31);
            sm->delay += (uint8_t)turns;
            sm->tick_x256 -= turns * divisor_x256;
        }
        if (pio->enabled >> index & 1 || sm->source == HW_PIO_FORCED)
            pio->awake |= BIT(index);
    }
}
