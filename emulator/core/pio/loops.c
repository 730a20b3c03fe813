// Shortcuts for the loops in which PIO programs spend most of their turns. A loop of any other
// shape runs an instruction at a time.
#include "pio/instructions.h"

// From the machine's next turn to the end of `last_cycle`, in 256ths of a cycle.
static uint64_t room_until(const hw_pio_sm *sm, uint64_t last_cycle) {
    return (last_cycle + 1) * 256 - 1 - sm->tick_x256;
}

static uint32_t *counter_of(hw_pio_sm *sm, uint32_t condition) {
    return condition == X_DECREMENT ? &sm->x : condition == Y_DECREMENT ? &sm->y : NULL;
}

// The machine has just jumped to where it was. Takes as many more of those jumps as fit.
void pio_skip_loop(hw_pio_sm *sm, uint32_t instruction, uint64_t turn_x256, uint64_t last_cycle) {
    uint32_t condition = FIELD(instruction, CONDITION);
    uint32_t *counter = counter_of(sm, condition);
    if (condition == PIN_HIGH || pio_turn_cycle(sm) > last_cycle)
        return;
    uint64_t turns = room_until(sm, last_cycle) / turn_x256 + 1;
    if (counter) {
        turns = MIN(turns, *counter);
        *counter -= (uint32_t)turns;
    }
    sm->tick_x256 += turns * turn_x256;
}

// A machine that waits for a pin, or times it, goes round a few jumps that may count down. Takes
// all but the last of the rounds that fit while the pin stays at `pin_high`.
void pio_skip_pin_loop(const hw_pio *pio, hw_pio_sm *sm, const wiring *w, bool pin_high,
                       uint64_t last_cycle) {
    enum { LONGEST_LOOP = 4 };
    uint32_t start = sm->pc % PIO_WORDS, pc = start, x_steps = 0, y_steps = 0, turns = 0;
    for (int length = 0; !length || pc != start; length++) {
        uint32_t instruction = pio->instr[pc], condition = FIELD(instruction, CONDITION);
        x_steps += condition == X_DECREMENT;
        y_steps += condition == Y_DECREMENT;
        bool known = condition == ALWAYS || condition == PIN_HIGH || condition == X_DECREMENT ||
                     condition == Y_DECREMENT;
        if (length == LONGEST_LOOP || FIELD(instruction, OPCODE) != JMP || !known)
            return;
        turns += 1 + (FIELD(instruction, DELAY_SIDE_SET) & low_bits(w->delay_bits));
        pc =
            condition == PIN_HIGH && !pin_high ? next_address(sm, pc) : FIELD(instruction, OPERAND);
    }
    if (pio_turn_cycle(sm) > last_cycle)
        return;
    uint64_t round_x256 = (uint64_t)turns * pio_divisor_x256(sm);
    uint64_t rounds = room_until(sm, last_cycle) / round_x256;
    if (x_steps)
        rounds = MIN(rounds, sm->x / x_steps);
    if (y_steps)
        rounds = MIN(rounds, sm->y / y_steps);
    sm->x -= (uint32_t)rounds * x_steps;
    sm->y -= (uint32_t)rounds * y_steps;
    sm->tick_x256 += rounds * round_x256;
}

// The usual PWM program counts Y down, in a loop of jumps and NOPs that compares it with X. The
// machine has just found them different. Takes all but the last of the rounds that will too.
void pio_skip_comparisons(const hw_pio *pio, hw_pio_sm *sm, const wiring *w, uint64_t last_cycle) {
    enum { LONGEST_LOOP = 4 };
    uint32_t start = sm->pc % PIO_WORDS, pc = start, steps = 0, turns = 0;
    for (int length = 0; !length || pc != start; length++) {
        uint32_t instruction = pio->instr[pc];
        uint32_t shared = FIELD(instruction, DELAY_SIDE_SET), kind = instruction & JMP_KIND;
        bool is_nop = (instruction & OPERATION_BITS) == NOP;
        bool counts = kind == Y_DECREMENT << 5;
        bool sets_pins = w->side_pins && (shared & w->side_enable) == w->side_enable;
        bool known = is_nop || counts || kind == ALWAYS << 5 || kind == JMP_X_NOT_Y;
        if (length == LONGEST_LOOP || sets_pins || !known)
            return;
        steps += counts;
        turns += 1 + (shared & low_bits(w->delay_bits));
        pc = is_nop ? next_address(sm, pc) : FIELD(instruction, OPERAND);
    }
    if (steps != 1 || pio_turn_cycle(sm) > last_cycle)
        return;
    uint64_t round_x256 = (uint64_t)turns * pio_divisor_x256(sm);
    uint32_t unequal = MIN(sm->y, sm->y - sm->x - 1);
    uint64_t rounds = MIN(room_until(sm, last_cycle) / round_x256, unequal);
    sm->y -= (uint32_t)rounds;
    sm->tick_x256 += rounds * round_x256;
}

// A logic analyser's program is one IN PINS, which has just run. While the pins stay as they are,
// takes the samples that fit, up to the one that pushes.
void pio_skip_samples(hw_pio_sm *sm, uint32_t count, uint64_t turn_x256, uint64_t last_cycle) {
    if (!sm->isr_count || sm->isr_count >= push_threshold(sm) || pio_turn_cycle(sm) > last_cycle)
        return;
    uint32_t wanted = (push_threshold(sm) - 1 - sm->isr_count) / count;
    uint32_t samples = (uint32_t)MIN(wanted, room_until(sm, last_cycle) / turn_x256);
    bool right = sm->shiftctrl & SHIFTCTRL_IN_RIGHT;
    uint32_t isr = sm->isr, sample = isr & (right ? ~(UINT32_MAX >> count) : low_bits(count));
    for (uint32_t i = 0; i < samples; i++)
        isr = (right ? isr >> count : isr << count) | sample;
    sm->isr = isr;
    sm->isr_count += (uint8_t)(samples * count);
    sm->tick_x256 += samples * turn_x256;
}

// A program that makes a wave, such as PWM, starts each lap with a PULL that does not block. This
// one has just found nothing. If the last lap changed nothing, takes all but the last that fit.
void pio_skip_laps(const hw_pio *pio, hw_pio_sm *sm, pio_lap *last, uint64_t last_cycle) {
    uint32_t counts = sm->pc | sm->isr_count << 8 | sm->osr_count << 16;
    pio_lap lap = {sm->tick_x256, {counts, sm->x, sm->y, sm->isr, sm->osr, pio->out, pio->oe}};
    if (last->tick_x256 && !memcmp(lap.registers, last->registers, sizeof lap.registers) &&
        pio_turn_cycle(sm) <= last_cycle) {
        uint64_t lap_x256 = lap.tick_x256 - last->tick_x256;
        lap.tick_x256 = sm->tick_x256 += room_until(sm, last_cycle) / lap_x256 * lap_x256;
    }
    *last = lap;
}

// How often the instruction after the OUT at `pc` is sure to lead back to it. It may count down.
static uint32_t rounds_left(hw_pio_sm *sm, uint32_t pc, uint32_t second, uint32_t **counter) {
    uint32_t condition = FIELD(second, CONDITION), threshold = pull_threshold(sm);
    uint32_t before_empty = threshold - MIN(sm->osr_count + 1u, threshold);
    uint32_t most = sm->shiftctrl & SHIFTCTRL_AUTOPULL ? before_empty : 31;
    if ((second & OPERATION_BITS) == NOP)
        return next_address(sm, next_address(sm, pc)) == pc ? most : 0;
    if (FIELD(second, OPCODE) != JMP || FIELD(second, OPERAND) != pc)
        return 0;
    *counter = counter_of(sm, condition);
    return *counter ? MIN(**counter, most) : condition == OSR_NOT_EMPTY ? before_empty : 0;
}

// Serial programs spend their time in a loop of OUT PINS, 1 and a jump or NOP, whose side-sets are
// the clock. The machine is at the OUT. Returns whether it could take some rounds in one go.
bool pio_shift_loop(hw_pio *pio, hw_pio_sm *sm, const wiring *w, const pio_limits *limits,
                    pio_outcome *outcome) {
    uint32_t pc = sm->pc % PIO_WORDS, second = pio->instr[next_address(sm, pc)], *counter = NULL;
    uint32_t shared[2] = {FIELD(pio->instr[pc], DELAY_SIDE_SET), FIELD(second, DELAY_SIDE_SET)};
    uint32_t rounds = rounds_left(sm, pc, second, &counter);
    if (rounds < 2 || (shared[0] & shared[1] & w->side_enable) != w->side_enable ||
        sm->execctrl & (EXECCTRL_SIDE_PINDIR | EXECCTRL_INLINE_OUT_EN) ||
        w->out_pins != BIT(w->out_base) || w->out_pins & (w->side_pins | limits->clock))
        return false;
    uint32_t side[2];
    uint64_t turn_x256[2];
    for (int i = 0; i < 2; i++) {
        side[i] = rotate_left(shared[i] >> w->delay_bits, w->side_base);
        turn_x256[i] = (1ull + (shared[i] & low_bits(w->delay_bits))) * pio_divisor_x256(sm);
    }
    uint32_t moving = w->out_pins | (((pio->out ^ side[0]) | (side[0] ^ side[1])) & w->side_pins);
    bool clocks = limits->clock & moving;
    if (moving & limits->pins ||
        (clocks && !(limits->clock & ~side[0] & side[1] && limits->data == w->out_pins)))
        return false;
    if (clocks)
        rounds = MIN(rounds, limits->bits - outcome->bit_count);
    uint64_t round_x256 = turn_x256[0] + turn_x256[1];
    uint64_t room_x256 = room_until(sm, limits->last_cycle) + turn_x256[1];
    if (rounds * round_x256 > room_x256)
        rounds = (uint32_t)(room_x256 / round_x256);
    if (!rounds)
        return false;

    bool right = sm->shiftctrl & SHIFTCTRL_OUT_RIGHT;
    uint32_t bits = (right ? reverse_bits(sm->osr) : sm->osr) >> (32 - rounds);
    sm->osr = right ? sm->osr >> rounds : sm->osr << rounds;
    sm->osr_count = (uint8_t)MIN(sm->osr_count + rounds, 32);
    sm->tick_x256 += rounds * round_x256;
    if (counter)
        *counter -= rounds;
    drive(pio, false, w->out_pins | w->side_pins,
          (bits & 1) << w->out_base | (side[1] & w->side_pins));
    outcome->tick_x256 = sm->tick_x256 - turn_x256[1];
    outcome->effects = 0;
    outcome->out = pio->out;
    if (clocks) {
        outcome->bits = outcome->bits << rounds | bits;
        outcome->bit_count += rounds;
    }
    return true;
}
