// What machine/ wires up of each block: its registers, its reset, its event and what it hears.
// A block works out its state when someone looks (its *_sync), and sets an event only for a moment
// that something else would notice.
#pragma once
#include "base/registers.h"
#include "wires/wires.h"

BUS_BLOCK(adc);
void adc_reset(hw_machine *m);
void adc_schedule(hw_machine *m);
void adc_event(hw_machine *m);

BUS_BLOCK(io_bank);
BUS_BLOCK(pads_bank);
void io_bank_reset(hw_machine *m);
void pads_bank_reset(hw_machine *m);

#define ALL_SLICES (BIT(HW_PWM_SLICES) - 1)
BUS_BLOCK(pwm);
void pwm_reset(hw_machine *m);
void pwm_event(hw_machine *m);
void pwm_sync(hw_machine *m, uint32_t slices);
void pwm_draw(hw_machine *m, uint32_t slices);
void pwm_find_inputs(hw_machine *m);
uint32_t pwm_pin_level(const hw_machine *m, int pin); // its duty, or else its level
void pwm_rewire(hw_machine *m);
void pwm_inputs_changed(hw_machine *m);

BUS_BLOCK(spi);
void spi_reset(hw_machine *m, int index);
void spi_advance(hw_machine *m, int index);
void spi_watch_source(hw_machine *m, int index);
void spi_retime(hw_machine *m, int index);
uint32_t spi_dreq(const hw_machine *m, int index, bool rx);

BUS_BLOCK(timer);
enum { TIMERS = CHIP_RP2350 ? 2 : 1 };
void timer_reset(hw_machine *m, int index);
void timer_sync(hw_machine *m, int index);
void timer_pause_for(hw_machine *m, uint8_t halted_cores);

BUS_BLOCK(uart);
void uart_reset(hw_machine *m, int index);
void uart_sync(hw_machine *m, int index);
uint32_t uart_dreq(const hw_machine *m, int index, bool rx);

#if CHIP_RP2350
void pads_bank_power_on(hw_machine *m);

BUS_BLOCK(bootram);

BUS_BLOCK(sha);
void sha_reset(hw_machine *m);
void sha_event(hw_machine *m);
#endif
