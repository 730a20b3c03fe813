// Making, resetting and inspecting a machine. RAM starts as zeros, where a chip's would be random.
#include "api/profile_api.h"
#include "blocks/blocks.h"
#include "engines/engines.h"
#include "pio/pio.h"
#include <stdlib.h>

enum { POWER_ON_HZ = 6500000, QSPI_SS_HIGH = CHIP_RP2350 ? 1 << 27 : 2 };

hw_machine *hw_create(uint32_t flash_bytes, const hw_host *host, const hw_options *options) {
    hw_machine *m = calloc(1, sizeof *m + flash_bytes);
    if (!m)
        return NULL;
    m->flash_bytes = flash_bytes;
    m->ops = calloc(op_count(flash_bytes), sizeof *m->ops);
    m->pio_streams = pio_streams_create();
    bool complete = m->pio_streams && m->ops;
    for (int i = 0; i < HW_TAPS; i++)
        complete &= (m->tap_log[i] = calloc(1, sizeof(hw_tap_log))) != NULL;
    if (!complete) {
        hw_destroy(m);
        return NULL;
    }
    memset(m->flash, 0xff, flash_bytes);
    m->host = *host;
    m->options = *options;
    m->trap_address = HW_FRAME_AT_DISPLAY; // odd, so no instruction is there
    m->engine = idle_run;
    m->probe_log.pin = m->probe_log.gate = HW_NO_PIN;
    m->i2s_log.bclk = m->i2s_log.lrclk = m->i2s_log.data = HW_NO_PIN;
    m->s.pios.next_cycle = m->s.pios.pwm_edge_cycle = NEVER;
    m->s.cpu[1].id = 1;
    m->s.ns.den = m->s.tick.den = 1;
#if CHIP_RP2350
    m->s.ticks.proc[0].den = m->s.ticks.proc[1].den = m->s.ticks.timer1.den = 1;
#endif
    m->s.host_alarm_ns = NEVER;
    m->s.sio.hi_in = QSPI_SS_HIGH;
    for (int event = 0; event < HW_EVENT_COUNT; event++)
        m->s.due_cycle[event] = NEVER;
    pwm_reset(m);
    hw_set_clocks(m, POWER_ON_HZ, 0, POWER_ON_HZ, 0);
    hw_reset_chip(m);
    if (options->translate_after)
        translator_create(m);
    return m;
}

void hw_destroy(hw_machine *m) {
    unicorn_destroy(m->unicorn);
    translator_destroy(m);
    hw_profile_stop(m);
    for (int i = 0; i < HW_TAPS; i++)
        free(m->tap_log[i]);
    free(m->ops);
    free(m->pio_streams);
    free(m);
}

hw_state *hw_get_state(hw_machine *m) {
    return &m->s;
}
uint8_t *hw_rom(hw_machine *m) {
    return m->rom;
}
uint8_t *hw_flash(hw_machine *m) {
    return m->flash;
}
hw_serial_log *hw_serial(hw_machine *m) {
    return &m->serial;
}
void hw_serial_filled(hw_machine *m) {
    uart_sync(m, 0);
}

void hw_reset_sio(hw_machine *m) {
    m->s.sio = (hw_sio){.hi_in = m->s.sio.hi_in};
    m->s.gpio.sio_out = m->s.gpio.sio_oe = 0;
    pins_update(m);
}

void hw_reset_chip(hw_machine *m) {
    hw_state *s = &m->s;
    s->resets = 0; // so that every block sees a change
    hw_set_resets(m, RESETS_RESET_BITS);
    hw_reset_sio(m);
#if CHIP_RP2350
    pads_bank_power_on(m);
    s->bootram.write_once[0] = s->bootram.write_once[1] = s->bootram.claimed_locks = 0;
#endif
    s->irq_lines = s->nmi_mask[0] = s->nmi_mask[1] = 0;
    s->dormant = false;
    xip_reset(m);
    for (int core = 0; core < 2; core++) {
        s->cpu[core].irq_lines = 0;
        cpu_reset(m, &s->cpu[core]);
    }
}

void hw_hold_core(hw_machine *m, int core, bool held) {
    hw_cpu *cpu = &m->s.cpu[core & 1];
    if (held == (cpu->sleep == HW_SLEEP_HELD))
        return;
    cpu_reset(m, cpu);
    if (held)
        cpu->sleep = HW_SLEEP_HELD;
}

uint32_t hw_pin_level(hw_machine *m, int pin) {
    uint32_t duty;
    return pio_duty(m, pin, &duty) ? duty : pwm_pin_level(m, pin);
}

hw_probe_log *hw_add_probe(hw_machine *m, int pin, int gate) {
    m->probe_log.gate = pin_mask(gate) ? (uint8_t)gate : HW_NO_PIN;
    m->probe_log.pin = pin_mask(pin) ? (uint8_t)pin : HW_NO_PIN;
    pwm_rewire(m);
    probe_update(m);
    return &m->probe_log;
}
