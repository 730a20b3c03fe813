// The PWM slices (datasheet 4.5). A disabled slice keeps a count that is above TOP. Once it runs it
// starts from TOP here, where the chip would count on to 0xffff.
#include "blocks/blocks.h"

enum { CSR, DIV, CTR, CC, TOP, SLICE_REGISTERS };
enum { EN = 4 * SLICE_REGISTERS * HW_PWM_SLICES, INTR = EN + 4, INTE = EN + 8 };
enum { INTF = EN + 12, INTS = EN + 16 };
enum { IRQ1_INTE = EN + 20, IRQ1_INTF = EN + 24, IRQ1_INTS = EN + 28 }; // on the RP2350
enum { CSR_EN = 1, CSR_PH_CORRECT = 2, CSR_A_INV = 4, CSR_PH_RET = 0x40, CSR_PH_ADV = 0x80 };
enum { MODE_FREE, MODE_LEVEL, MODE_RISE, MODE_FALL };
enum { HIGHEST_AUDIBLE_HZ = 18000 };

static int mode(const hw_pwm_slice *slice) {
    return slice->csr >> 4 & 3;
}

static uint64_t div_x16(const hw_pwm_slice *slice) {
    return slice->div >> 4 ? slice->div : 256 * 16 + slice->div;
}

static uint64_t period_x16(const hw_pwm_slice *slice) {
    return (slice->top_latched + 1ull) * div_x16(slice) << (slice->csr >> 1 & 1);
}

static bool counts_cycles(const hw_pwm_slice *slice) {
    return slice->csr & CSR_EN &&
           (mode(slice) == MODE_FREE || (mode(slice) == MODE_LEVEL && slice->b_input));
}

static uint32_t counter(const hw_pwm_slice *slice) {
    uint32_t count = (uint32_t)slice->position_x16 / (uint32_t)div_x16(slice);
    return count <= slice->top_latched ? count : 2 * slice->top_latched + 1 - count;
}

static uint32_t read_counter(const hw_pwm_slice *slice) {
    return slice->ctr_above_top ? slice->ctr_above_top : counter(slice) & 0xffff;
}

static uint32_t half(uint32_t cc, int channel) {
    return cc >> 16 * channel & 0xffff;
}

static uint64_t cycle_at(const hw_pwm_slice *slice, uint64_t position_x16) {
    return slice->synced_cycle + (position_x16 - slice->position_x16 + 15) / 16;
}

static uint64_t next_wrap(const hw_pwm_slice *slice) {
    return counts_cycles(slice) ? cycle_at(slice, period_x16(slice)) : NEVER;
}

static bool will_latch(const hw_pwm_slice *slice) {
    return slice->cc != slice->cc_latched || slice->top != slice->top_latched;
}

static void latch(hw_pwm_slice *slice) {
    slice->cc_latched = slice->cc;
    slice->top_latched = slice->top;
}

static uint64_t next_edge(const hw_pwm_slice *slice, int channel) {
    uint64_t level = half(slice->cc_latched, channel), period = period_x16(slice);
    if (!counts_cycles(slice))
        return NEVER;
    if (!level || level > slice->top_latched)
        return will_latch(slice) ? next_wrap(slice) : NEVER;
    uint64_t fall = level * div_x16(slice);
    uint64_t rise = slice->csr & CSR_PH_CORRECT ? period - fall : period;
    uint64_t position = slice->position_x16;
    return cycle_at(slice, position < fall ? fall : position < rise ? rise : period);
}

static bool is_carrier(const hw_machine *m, int pin) {
    const hw_pwm_slice *slice = &m->s.pwm.slice[pin / 2 % PIN_SLICES];
    return counts_cycles(slice) && m->s.sys_hz * 16ull > HIGHEST_AUDIBLE_HZ * period_x16(slice);
}

// The pin's mean level, if it follows its slice.
static bool find_duty(const hw_machine *m, int pin, bool latched, uint32_t *mean) {
    const hw_gpio *gpio = &m->s.gpio;
    const hw_pwm_slice *slice = &m->s.pwm.slice[pin / 2 % PIN_SLICES];
    if (!((gpio->function[GPIO_FUNC_PWM] & gpio->driven & gpio->out_over.keep) >> pin & 1))
        return false;
    uint32_t counts = ((latched ? slice->top_latched : slice->top) & 0xffff) + 1;
    uint32_t high = half(latched ? slice->cc_latched : slice->cc, pin & 1);
    uint32_t duty = high >= counts ? FULL_LEVEL : high * FULL_LEVEL / counts;
    bool inverted = !(slice->csr & CSR_A_INV << (pin & 1)) != !(gpio->out_over.flip >> pin & 1);
    *mean = inverted ? FULL_LEVEL - duty : duty;
    return true;
}

bool pin_carrier(const hw_machine *m, int pin, uint32_t *duty) {
    return is_carrier(m, pin) && find_duty(m, pin, true, duty);
}

// The host may ask at any time, so this brings no block up to date.
uint32_t pwm_pin_level(const hw_machine *m, int pin) {
    uint32_t level = m->s.gpio.level & pin_mask(pin) ? FULL_LEVEL : 0;
    if (pin_mask(pin) && counts_cycles(&m->s.pwm.slice[pin / 2 % PIN_SLICES]))
        find_duty(m, pin, false, &level);
    return level;
}

static bool is_read_by_program(const hw_machine *m) {
    return m->s.pios.read_pins & m->s.gpio.function[GPIO_FUNC_PWM];
}

static hw_pins slice_pins(uint64_t index) {
    return index < PIN_SLICES ? 0x30003u << 2 * index & ALL_PINS : 0;
}

static bool is_probed(const hw_machine *m, uint64_t index) {
    return m->probe_log.pin != HW_NO_PIN && m->probe_log.pin / 2u % PIN_SLICES == index;
}

static uint32_t outputs(const hw_pwm_slice *slice) {
    uint32_t count = counter(slice);
    uint32_t a = count < half(slice->cc_latched, 0), b = count < half(slice->cc_latched, 1);
    return ((a | b << 1) ^ slice->csr >> 2) & 3;
}

static void refresh_outputs(hw_machine *m, uint64_t index) {
    uint32_t changed = (outputs(&m->s.pwm.slice[index]) ^ m->s.pwm.outputs >> 2 * index) & 3;
    m->s.pwm.outputs ^= changed << 2 * index;
    if (changed)
        pins_update(m);
}

static void update_interrupt(hw_machine *m) {
    irq_set(m, PWM_IRQ_WRAP, (m->s.pwm.intr & m->s.pwm.inte) | m->s.pwm.intf);
#if CHIP_RP2350
    irq_set(m, PWM_IRQ_WRAP_1, (m->s.pwm.intr & m->s.pwm.inte1) | m->s.pwm.intf1);
#endif
}

static uint32_t interrupting_slices(const hw_pwm *pwm) {
#if CHIP_RP2350
    return pwm->inte | pwm->inte1;
#else
    return pwm->inte;
#endif
}

static void advance(hw_machine *m, uint64_t index, uint64_t clocks_x16) {
    hw_pwm_slice *slice = &m->s.pwm.slice[index];
    uint64_t period = period_x16(slice), wraps = 1;
    slice->position_x16 += clocks_x16;
    if (slice->position_x16 < period)
        return;
    slice->position_x16 -= period;
    bool changes = will_latch(slice);
    latch(slice);
    period = period_x16(slice);
    if (slice->position_x16 >= period) {
        wraps += slice->position_x16 / period;
        slice->position_x16 %= period;
    }
    m->s.pwm.intr |= BIT(index);
    update_interrupt(m);
    if (changes && is_probed(m, index)) {
        if (!is_carrier(m, m->probe_log.pin))
            refresh_outputs(m, index);
        probe_update(m);
    }
    if (dreq_awaited(m, DREQ_PWM_WRAP0 + (int)index))
        dreq_pulse(m, DREQ_PWM_WRAP0 + (int)index, wraps);
}

// Moves a copy of a slice on, with no effect on anything else.
static void look_ahead(hw_pwm_slice *copy, uint64_t cycle) {
    if (cycle <= copy->synced_cycle)
        return;
    copy->position_x16 += counts_cycles(copy) ? (cycle - copy->synced_cycle) * 16 : 0;
    copy->synced_cycle = cycle;
    if (copy->position_x16 >= period_x16(copy)) {
        copy->position_x16 -= period_x16(copy);
        latch(copy);
        copy->position_x16 %= period_x16(copy);
    }
}

void pwm_draw(hw_machine *m, uint32_t slices) {
    const hw_waves *log = m->waves.log;
    FOR_EACH_BIT (index, slices) {
        hw_pwm_slice copy = m->s.pwm.slice[index];
        bool wanted = slice_pins(index) & m->s.gpio.function[GPIO_FUNC_PWM] & log->pins;
        uint64_t cycle = MAX(m->waves.pwm_cycle[index], copy.synced_cycle);
        while (wanted && cycle <= m->s.at_cycle && log->count < log->capacity) {
            look_ahead(&copy, cycle);
            waves_pwm(m, (uint32_t)index, cycle, outputs(&copy));
            cycle = MIN(next_edge(&copy, 0), next_edge(&copy, 1));
        }
        m->waves.pwm_cycle[index] = MAX(m->waves.pwm_cycle[index], m->s.at_cycle);
    }
}

static void catch_up(hw_machine *m, uint64_t index) {
    hw_pwm_slice *slice = &m->s.pwm.slice[index];
    if (UNLIKELY(m->waves.log))
        pwm_draw(m, BIT(index));
    if (m->s.at_cycle <= slice->synced_cycle)
        return;
    uint64_t cycles = m->s.at_cycle - slice->synced_cycle;
    slice->synced_cycle = m->s.at_cycle;
    if (counts_cycles(slice))
        advance(m, index, cycles * 16);
}

// Works out when the slice next does something that anyone would notice.
static void plan(hw_machine *m, uint64_t index) {
    hw_pwm *pwm = &m->s.pwm;
    hw_pwm_slice *slice = &pwm->slice[index];
    hw_pins watched = pins_interrupting(m);
    if (is_probed(m, index) && !is_carrier(m, m->probe_log.pin))
        watched |= BIT64(m->probe_log.pin);
    watched &= slice_pins(index) & m->s.gpio.function[GPIO_FUNC_PWM];
    if (watched || !counts_cycles(slice))
        refresh_outputs(m, index);
    bool wrap_matters = interrupting_slices(pwm) & ~pwm->intr & BIT(index) ||
                        dreq_awaited(m, DREQ_PWM_WRAP0 + (int)index) ||
                        (is_probed(m, index) && will_latch(slice));
    uint64_t due = wrap_matters ? next_wrap(slice) : NEVER;
    FOR_EACH_BIT (pin, watched) {
        uint64_t edge = next_edge(slice, pin & 1);
        due = MIN(due, edge);
    }
    if (due == slice->due_cycle)
        return;
    slice->due_cycle = due;
    for (int i = 0; i < HW_PWM_SLICES; i++)
        due = MIN(due, pwm->slice[i].due_cycle);
    schedule(m, HW_EVENT_PWM, due);
}

void pwm_sync(hw_machine *m, uint32_t slices) {
    if (is_read_by_program(m))
        sync_blocks(m, SYNC_PROGRAMS);
    FOR_EACH_BIT (index, slices) {
        catch_up(m, index);
        plan(m, index);
    }
}

void pwm_event(hw_machine *m) {
    if (is_read_by_program(m))
        sync_blocks(m, SYNC_PROGRAMS);
    for (uint64_t index = 0; index < HW_PWM_SLICES; index++) {
        if (m->s.pwm.slice[index].due_cycle <= m->s.at_cycle) {
            m->s.pwm.slice[index].due_cycle = 0; // so that plan() schedules afresh
            catch_up(m, index);
            plan(m, index);
        }
    }
}

uint64_t pins_sync(hw_machine *m, hw_pins pins) {
    uint64_t first_edge = NEVER;
    FOR_EACH_BIT (pin, pins) {
        uint64_t index = pin / 2 % PIN_SLICES;
        if (!counts_cycles(&m->s.pwm.slice[index]))
            continue;
        pwm_sync(m, BIT(index));
        refresh_outputs(m, index);
        uint64_t edge = next_edge(&m->s.pwm.slice[index], pin & 1);
        first_edge = MIN(first_edge, edge);
    }
    return first_edge;
}

void pwm_inputs_changed(hw_machine *m) {
    for (uint64_t index = 0; index < HW_PWM_SLICES; index++) {
        hw_pwm_slice *slice = &m->s.pwm.slice[index];
        bool high = m->s.gpio.input & m->pwm_counting_inputs & slice_pins(index);
        if (high == slice->b_input)
            continue;
        catch_up(m, index);
        slice->b_input = high;
        if (slice->csr & CSR_EN && mode(slice) == (high ? MODE_RISE : MODE_FALL))
            advance(m, index, 16);
        plan(m, index);
    }
}

void pwm_find_inputs(hw_machine *m) {
    hw_pins b_pins = 0;
    for (uint64_t index = 0; index < HW_PWM_SLICES; index++)
        if (mode(&m->s.pwm.slice[index]) != MODE_FREE)
            b_pins |= slice_pins(index) & EVERY_FOURTH * 0xa;
    m->pwm_counting_inputs = b_pins & m->s.gpio.function[GPIO_FUNC_PWM];
}

void pwm_rewire(hw_machine *m) {
    pwm_find_inputs(m);
    pwm_sync(m, ALL_SLICES);
    pins_update(m);
    pwm_inputs_changed(m);
}

void pwm_reset(hw_machine *m) {
    m->s.pwm = (hw_pwm){0};
    for (int i = 0; i < HW_PWM_SLICES; i++)
        m->s.pwm.slice[i] =
            (hw_pwm_slice){.div = 16, .top = 0xffff, .top_latched = 0xffff, .due_cycle = NEVER};
    schedule(m, HW_EVENT_PWM, NEVER);
    update_interrupt(m);
    pwm_rewire(m);
    probe_update(m);
}

static uint32_t enabled_slices(const hw_pwm *pwm) {
    uint32_t mask = 0;
    for (int i = 0; i < HW_PWM_SLICES; i++)
        mask |= (pwm->slice[i].csr & CSR_EN) << i;
    return mask;
}

static uint32_t read_raw_interrupts(hw_machine *m) {
    hw_pwm *pwm = &m->s.pwm;
    uint64_t first_wrap = NEVER;
    pwm_sync(m, enabled_slices(pwm));
    FOR_EACH_BIT (index, ALL_SLICES & ~pwm->intr)
        first_wrap = MIN(first_wrap, next_wrap(&pwm->slice[index]));
    m->read_stable_cycle = first_wrap;
    return pwm->intr;
}

uint32_t pwm_read(hw_machine *m, uint32_t address) {
    hw_pwm *pwm = &m->s.pwm;
    uint32_t offset = address & REGISTER_MASK;
    if (offset < EN) {
        uint32_t index = offset / 4 / SLICE_REGISTERS, number = offset / 4 % SLICE_REGISTERS;
        const hw_pwm_slice *slice = &pwm->slice[index];
        if (number == CTR) {
            // Before its event a slice's plan stands, and firmware polls the counter as a clock.
            if (counts_cycles(slice) && m->s.at_cycle < slice->due_cycle && !is_read_by_program(m))
                catch_up(m, index);
            else
                pwm_sync(m, BIT(index));
            return read_counter(slice);
        }
        const uint32_t registers[] = {slice->csr, slice->div, 0, slice->cc, slice->top};
        return stable(m, registers[number]);
    }
    if (offset == EN)
        return stable(m, enabled_slices(pwm));
    if (offset == INTR)
        return read_raw_interrupts(m);
#if CHIP_RP2350
    const uint32_t line1[] = {pwm->inte1, pwm->intf1, (pwm->intr & pwm->inte1) | pwm->intf1};
    if (offset >= IRQ1_INTE && offset <= IRQ1_INTS)
        return stable(m, line1[(offset - IRQ1_INTE) / 4]);
#endif
    if (offset > INTS)
        return unmodelled_read(m, address);
    const uint32_t registers[] = {pwm->inte, pwm->intf, (pwm->intr & pwm->inte) | pwm->intf};
    return stable(m, registers[(offset - INTE) / 4]);
}

static void write_csr(hw_machine *m, uint64_t index, uint32_t csr) {
    hw_pwm_slice *slice = &m->s.pwm.slice[index];
    slice->csr = csr & 0x3f;
    slice->position_x16 %= period_x16(slice);
    if (csr & CSR_PH_ADV)
        advance(m, index, div_x16(slice));
    if (csr & CSR_PH_RET)
        slice->position_x16 -= MIN(slice->position_x16, div_x16(slice));
}

// CC and TOP are double-buffered only while the slice runs.
static void settle(hw_pwm_slice *slice) {
    uint32_t count = read_counter(slice);
    bool was_above = slice->ctr_above_top;
    slice->ctr_above_top = 0;
    if (slice->csr & CSR_EN)
        return;
    latch(slice);
    if (count > slice->top_latched)
        slice->ctr_above_top = (uint16_t)count;
    if (was_above)
        slice->position_x16 = MIN(count, slice->top_latched) * div_x16(slice);
    slice->position_x16 = MIN(slice->position_x16, period_x16(slice) - 1);
}

static void write_slice(hw_machine *m, uint32_t address, uint32_t value) {
    uint32_t word = register_number(address), index = word / SLICE_REGISTERS;
    hw_pwm_slice *slice = &m->s.pwm.slice[index];
    catch_up(m, index);
    switch (word % SLICE_REGISTERS) {
    case CSR:
        write_csr(m, index, merge(address, slice->csr, value));
        break;
    case DIV: {
        uint64_t before = div_x16(slice);
        slice->div = merge(address, slice->div, value) & 0xfff;
        slice->position_x16 = slice->position_x16 * div_x16(slice) / before;
        break;
    }
    case CTR:
        value = merge(address, read_counter(slice), value) & 0xffff;
        slice->ctr_above_top = (uint16_t)(value > slice->top_latched ? value : 0);
        slice->position_x16 = MIN(value, slice->top_latched) * div_x16(slice);
        break;
    case CC:
        slice->cc = merge(address, slice->cc, value);
        if (m->profile && is_probed(m, index))
            profile_audio_sample(m, half(slice->cc, m->probe_log.pin & 1));
        break;
    default:
        slice->top = merge(address, slice->top, value) & 0xffff;
    }
    settle(slice);
    plan(m, index);
    if (word % SLICE_REGISTERS == CSR)
        pwm_rewire(m);
    if (word % SLICE_REGISTERS != CC)
        probe_update(m);
}

static void write_enables(hw_machine *m, uint32_t enables) {
    for (uint64_t index = 0; index < HW_PWM_SLICES; index++) {
        hw_pwm_slice *slice = &m->s.pwm.slice[index];
        catch_up(m, index);
        slice->csr = (slice->csr & ~(uint32_t)CSR_EN) | (enables >> index & 1);
        settle(slice);
        plan(m, index);
    }
    probe_update(m);
}

void pwm_write(hw_machine *m, uint32_t address, uint32_t value) {
    if (is_read_by_program(m))
        sync_blocks(m, SYNC_PROGRAMS);
    hw_pwm *pwm = &m->s.pwm;
    switch (address & REGISTER_MASK) {
    case EN:
        write_enables(m, merge(address, enabled_slices(pwm), value));
        break;
    case INTR:
        FOR_EACH_BIT (index, value & ALL_SLICES) {
            catch_up(m, index);
            pwm->intr &= ~BIT(index);
            plan(m, index);
        }
        break;
    case INTE:
        pwm->inte = merge(address, pwm->inte, value) & ALL_SLICES;
        pwm_sync(m, ALL_SLICES);
        break;
    case INTF:
        pwm->intf = merge(address, pwm->intf, value) & ALL_SLICES;
        break;
#if CHIP_RP2350
    case IRQ1_INTE:
        pwm->inte1 = merge(address, pwm->inte1, value) & ALL_SLICES;
        pwm_sync(m, ALL_SLICES);
        break;
    case IRQ1_INTF:
        pwm->intf1 = merge(address, pwm->intf1, value) & ALL_SLICES;
        break;
    case IRQ1_INTS:
#endif
    case INTS:
        break;
    default:
        if ((address & REGISTER_MASK) < EN)
            write_slice(m, address, value);
        else
            notice(m, HW_NOTICE_UNMODELLED_WRITE, address);
    }
    if (is_read_by_program(m))
        pins_retimed(m);
    update_interrupt(m);
}
