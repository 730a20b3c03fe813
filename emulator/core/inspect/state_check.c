// Whether a state that came from a file is safe to run. The blocks trust their own state, so this
// refuses every value that could take one out of bounds, into a division by zero, or into a long
// loop. A value that is merely wrong, such as a register's reserved bit, may pass.
#include "cpu/cpu.h"
#include "pio/pio.h"

// How far a block or core may be from the present. One that is behind has to catch up, and a
// stalled flash read can put one ahead.
#define BEHIND_CYCLES BIT64(20)
#define AHEAD_CYCLES BIT64(26)
// With these, neither a time with 16 fraction bits nor a sum of two times overflows.
#define LAST_CYCLE BIT64(47)
#define LAST_Q16 (BIT64(63) + BIT64(62))
#define LAST_TICK BIT64(60)

enum {
    SPI_FIFO_DEPTH = 8,
    UART_FIFO_DEPTH = 32,
    SIO_FIFO_DEPTH = CHIP_RP2350 ? 4 : 8,
    ADC_FIFO_DEPTH = 8
};

typedef struct {
    uint64_t earliest, latest; // cycles
    const char *failed;
} checker;

#define REQUIRE(condition) require(c, condition, #condition)

static bool require(checker *c, bool holds, const char *condition) {
    if (!holds && !c->failed)
        c->failed = condition;
    return holds;
}

static bool check_clock(checker *c, const hw_clock *clock, uint32_t sys_hz) {
    return REQUIRE(clock->phase < clock->den) && REQUIRE(clock->base_cycle <= c->latest) &&
           REQUIRE((uint64_t)clock->num * sys_hz <= 2ull * NS_PER_S * clock->den) &&
           REQUIRE(clock->base_ticks <= LAST_TICK) &&
           REQUIRE((c->latest - clock->base_cycle) / clock->den <=
                   4 * LAST_TICK / MAX(clock->num, 1));
}

static void check_time(checker *c, const hw_state *s, uint64_t time_ns) {
    REQUIRE(s->at_cycle >= c->earliest && s->at_cycle <= c->latest);
    for (int event = 0; event < HW_EVENT_COUNT; event++)
        REQUIRE(s->due_cycle[event] >= c->earliest);
    if (!REQUIRE(s->sys_hz >= 1 && s->sys_hz <= NS_PER_S) || !check_clock(c, &s->ns, s->sys_hz) ||
        !check_clock(c, &s->tick, s->sys_hz) ||
        !REQUIRE((uint64_t)s->ns.num * s->sys_hz == (uint64_t)NS_PER_S * s->ns.den))
        return;
    REQUIRE(time_ns <= LAST_TICK && clock_cycle(&s->ns, time_ns) <= c->latest);
    REQUIRE(clock_ticks(&s->ns, c->earliest) <= time_ns + NS_PER_S);
}

static void check_cpu(checker *c, const hw_state *s, int id) {
    const hw_cpu *cpu = &s->cpu[id];
    REQUIRE(cpu->id == id);
    REQUIRE(cpu->sleep <= HW_SLEEP_LOCKUP);
    REQUIRE(cpu->cycle < 2 * LAST_CYCLE);
    REQUIRE(cpu->cycle >= c->earliest || cpu->sleep || s->dormant);
    REQUIRE(cpu->r[PC] % 2 == 0 && cpu->r[SP] % 4 == 0 && cpu->other_sp % 4 == 0);
    REQUIRE(cpu->vtor % 4 == 0);
    REQUIRE(cpu->ipsr < HW_EXCEPTIONS);
    REQUIRE((cpu->pending | cpu->active | cpu->enabled) >> IRQ0_BIT <= ALL_IRQS);
    REQUIRE(cpu->m33.splim % 8 == 0 && cpu->m33.other_splim % 8 == 0 && cpu->m33.fpcar % 8 == 0);
    REQUIRE(cpu->m33.ge < 16);
    REQUIRE(cpu->irq_lines < BIT64(HW_EXCEPTIONS - EXC_IRQ0));
    REQUIRE((cpu->systick.rvr | cpu->systick.cvr) <= 0xffffff);
    REQUIRE(cpu->systick.synced_ticks <= 4 * LAST_TICK);
    REQUIRE(s->sio.core[id].fifo_level <= SIO_FIFO_DEPTH);
}

static void check_gpio(checker *c, const hw_gpio *gpio) {
    for (uint32_t function = 0; function < HW_PIN_FUNCTIONS; function++) {
        hw_pins pins = 0;
        for (int pin = 0; pin < HW_GPIO_COUNT; pin++)
            pins |= (hw_pins)((gpio->ctrl[pin] & 31) == function) << pin;
#if CHIP_RP2350
        pins &= ~gpio->isolated;
#endif
        REQUIRE(gpio->function[function] == pins);
    }
}

static void check_spi(checker *c, const hw_spi *spi) {
    REQUIRE(spi->cr0 <= 0xffff && spi->cpsr <= 0xff);
    REQUIRE(spi->tx.level <= SPI_FIFO_DEPTH && spi->rx.level <= SPI_FIFO_DEPTH);
    REQUIRE(!spi->bit_q16 || (spi->bit_q16 >= BIT(14) && spi->bit_q16 < BIT64(55)));
    REQUIRE(spi->frame_end_q16 <= LAST_Q16);
    REQUIRE(!spi->shifting || spi->frame_end_q16 >> 16 >= c->earliest);
    REQUIRE(spi->rx_timeout_q16 <= LAST_Q16 || spi->rx_timeout_q16 == NEVER);
}

static void check_uart(checker *c, const hw_uart *uart) {
    REQUIRE(uart->ibrd <= 0xffff && uart->fbrd <= 0x3f && uart->divisor_x64 < BIT(22));
    REQUIRE(uart->tx.level <= UART_FIFO_DEPTH && uart->rx.level <= UART_FIFO_DEPTH);
    REQUIRE(uart->tx_end_q16 <= LAST_Q16 && uart->rx_end_q16 <= LAST_Q16);
    REQUIRE(uart->rx_timeout_q16 <= LAST_Q16);
    REQUIRE(!uart->receiving || uart->rx_end_q16 >> 16 >= c->earliest);
}

static void check_pwm(checker *c, const hw_pwm_slice *slice) {
    REQUIRE(slice->div <= 0xfff && (slice->top | slice->top_latched) <= 0xffff);
    REQUIRE(slice->position_x16 < BIT(30));
    REQUIRE(slice->synced_cycle <= c->latest);
}

static void check_pio(checker *c, const hw_pio *pio) {
    REQUIRE((pio->enabled | pio->awake) <= PIO_ALL_MACHINES);
    REQUIRE(pio->irq_cycle <= c->latest && pio->pins_cycle <= c->latest);
    for (int index = 0; index < PIO_MACHINES; index++) {
        const hw_pio_sm *sm = &pio->sm[index];
        REQUIRE(sm->source <= HW_PIO_FORCED && sm->pc < PIO_WORDS);
        REQUIRE(sm->isr_count <= 32 && sm->osr_count <= 32);
        REQUIRE(sm->tx.level <= PIO_FIFO_SLOTS && sm->rx.level <= PIO_FIFO_SLOTS);
        REQUIRE(pio_turn_cycle(sm) < 2 * LAST_CYCLE);
        REQUIRE(pio_turn_cycle(sm) >= c->earliest || !(pio->awake >> index & 1));
    }
}

static void check_dma(checker *c, const hw_dma *dma) {
    REQUIRE(dma->free_cycle < 2 * LAST_CYCLE && dma->last_channel < HW_DMA_CHANNELS);
    for (int index = 0; index < 4; index++)
        REQUIRE(dma->timer_synced_cycle[index] <= c->latest);
}

static void check_xip(checker *c, const hw_xip *xip) {
    REQUIRE(xip->word_cycles <= INT32_MAX / 64);
#if CHIP_RP2350
    REQUIRE(xip->data_cycles <= INT32_MAX / 64 && xip->header_cycles <= xip->word_cycles);
#endif
    for (int way = 0; way < 2; way++) {
        for (uint32_t slot = 0; slot < HW_XIP_WAY_WORDS; slot++) {
            uint32_t xip_tag = xip->word[way][slot], other_half = xip->word[way][slot ^ 1];
            REQUIRE(xip_tag <= MAX_FLASH_BYTES >> XIP_WORD_SHIFT);
            REQUIRE(!xip_tag || (xip_tag - 1) % HW_XIP_WAY_WORDS == slot);
            REQUIRE(!xip_tag || !other_half || (xip_tag - 1) / 2 == (other_half - 1) / 2);
        }
    }
}

const char *hw_check_state(const hw_state *s, uint64_t time_ns) {
    checker *c = &(checker){.earliest = s->now_cycle - MIN(s->now_cycle, BEHIND_CYCLES),
                            .latest = s->now_cycle + AHEAD_CYCLES};
    if (!REQUIRE(s->now_cycle < LAST_CYCLE))
        return c->failed;
    check_time(c, s, time_ns);
    for (int index = 0; index < 2; index++) {
        check_cpu(c, s, index);
        check_spi(c, &s->spi[index]);
        check_uart(c, &s->uart[index]);
    }
    for (int index = 0; index < HW_PIO_BLOCKS; index++)
        check_pio(c, &s->pio[index]);
    REQUIRE(s->pios.last_cycle <= c->latest && s->pios.pwm_edge_cycle >= c->earliest);
    for (int index = 0; index < HW_PWM_SLICES; index++)
        check_pwm(c, &s->pwm.slice[index]);
    for (int index = 0; index < HW_TAPS; index++)
        REQUIRE(s->tap[index].bit_count < 8);
    REQUIRE(s->i2s.bit_count <= 16);
    REQUIRE(s->adc.fifo.level <= ADC_FIFO_DEPTH && s->adc_inputs.clock_hz <= NS_PER_S);
    REQUIRE(s->responder.bit_count < 8 && s->i2c_slave.clocks <= 9);
    REQUIRE(s->bus.miss_cycles[0] >> 28 == 0 && s->bus.miss_cycles[1] >> 28 == 0);
    REQUIRE(s->responder.request_count < HW_RESPONDER_BYTES);
    REQUIRE(s->responder.reply_count <= HW_RESPONDER_BYTES);
#if CHIP_RP2350
    REQUIRE(s->ticks.ref_hz <= NS_PER_S);
    check_clock(c, &s->ticks.proc[0], s->sys_hz);
    check_clock(c, &s->ticks.proc[1], s->sys_hz);
    check_clock(c, &s->ticks.timer1, s->sys_hz);
#endif
    check_gpio(c, &s->gpio);
    check_dma(c, &s->dma);
    check_xip(c, &s->xip);
    return c->failed;
}
