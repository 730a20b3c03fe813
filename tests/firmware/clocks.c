/* Oscillators, PLLs, clock generators, resets, the watchdog, the RTC and the ADC. */
#include "runtime.h"

#define CLOCKS(offset) REG(0x40008000 + (offset))
#define RESUS_CTRL CLOCKS(0x78)
#define RESUS_STATUS CLOCKS(0x7C)
#define FC0_REF_KHZ CLOCKS(0x80)
#define FC0_MAX_KHZ CLOCKS(0x88)
#define FC0_SRC CLOCKS(0x94)
#define FC0_STATUS CLOCKS(0x98)
#define FC0_RESULT CLOCKS(0x9C)
#define CLOCKS_INTE CLOCKS(0xBC)
enum { FC_PLL_SYS = 1, FC_PLL_USB, FC_ROSC, FC_XOSC = 5, FC_REF = 8, FC_SYS, FC_PERI, FC_USB };
enum { FC_ADC = 12, FC_RTC, FC0_PASS = 1, FC0_DONE = BIT(4), FC0_FAIL_FAST = BIT(16) | BIT(24) };
enum { RESUS_ENABLE = BIT(8), RESUS_CLEAR = BIT(16), IRQ_CLOCKS = 17, AUX_XOSC = 3 };

#define XOSC_DORMANT REG(0x40024008)
#define XOSC_COUNT REG(0x4002401C)
#define ROSC_DIV REG(0x40060010)
#define ROSC_STATUS REG(0x40060018)
#define CHIP_ID REG(0x40000000)
#define CHIP_RESET REG(0x40064008)
#define DORMANT_WAKE_INTE(pin) REG(0x40014160 + (pin) / 8 * 4)
#define PSM_ALL_BUT_OSCILLATORS 0x1FFFC
#define WATCHDOG_ENABLE BIT(30)
#define WATCHDOG_TRIGGER BIT(31)

static uint32_t count_khz(int source) {
    FC0_REF_KHZ = 12000;
    FC0_SRC = source;
    while (!(FC0_STATUS & FC0_DONE)) {
    }
    return FC0_RESULT >> 5;
}

static void start_48_mhz(int clock) {
    start_pll(PLL_USB, 100, 5, 5);
    CLK_CTRL(clock) = CLK_ENABLE;
}

CASE(the_chip_names_itself) {
    unreset(RESET_SYSINFO);
    CHECK_EQ(CHIP_ID, 0x20002927);
}

CASE(the_frequency_counter_sees_every_clock) {
    CHECK_EQ(count_khz(FC_USB), 0);
    start_48_mhz(CLK_USB);
    CLK_DIV(CLK_ADC) = 2 << 8;
    CLK_CTRL(CLK_ADC) = CLK_ENABLE;
    CLK_DIV(CLK_RTC) = 0x280; /* 2.5 */
    CLK_CTRL(CLK_RTC) = CLK_ENABLE | CLK_AUXSRC(AUX_XOSC);
    static const uint32_t expected[][2] = {
        {FC_PLL_SYS, 125000}, {FC_PLL_USB, 48000}, {FC_ROSC, 6500}, {FC_XOSC, 12000},
        {FC_REF, 12000},      {FC_SYS, 125000},    {FC_USB, 48000}, {FC_PERI, 125000},
        {FC_ADC, 24000},      {FC_RTC, 4800},
    };
    for (size_t i = 0; i < COUNT(expected); i++)
        CHECK_EQ(count_khz(expected[i][0]), expected[i][1]);
}

CASE(a_count_takes_its_interval_and_checks_its_bounds) {
    uint32_t start = TIMERAWL;
    count_khz(FC_SYS);
    CHECK_RANGE(TIMERAWL - start, 250, 256);
    CHECK_EQ(FC0_STATUS, FC0_DONE | FC0_PASS);
    FC0_MAX_KHZ = 100000;
    count_khz(FC_SYS);
    CHECK_EQ(FC0_STATUS, FC0_DONE | FC0_FAIL_FAST);
}

static uint32_t cycles_in_1_ms(void) {
    wait_us(1);
    uint32_t mark = cycle_mark();
    wait_us(999);
    return cycles_since(mark);
}

CASE(the_cores_follow_the_pll_and_the_divider) {
    cycles_in_1_ms(); /* fills the cache */
    set_sys_pll(125, 3, 2);
    CHECK_NEAR(cycles_in_1_ms(), 250000, 300);
    CLK_DIV(CLK_SYS) = 0x280;
    CHECK_NEAR(cycles_in_1_ms(), 100000, 300);
}

CASE(a_pll_takes_time_to_lock) {
    unreset(RESET_PLL_USB);
    PLL_FBDIV_INT(PLL_USB) = 100;
    wait_us(200);
    CHECK(!(PLL_CS(PLL_USB) & PLL_LOCK));
    CLEAR(PLL_PWR(PLL_USB)) = PLL_PD | PLL_VCOPD;
    CHECK(!(PLL_CS(PLL_USB) & PLL_LOCK));
    wait_us(200);
    CHECK(PLL_CS(PLL_USB) & PLL_LOCK);
    SET(RESETS_RESET) = RESET_PLL_USB;
    unreset(RESET_PLL_USB);
    CHECK_EQ(PLL_CS(PLL_USB), 1);
}

CASE(a_block_stays_in_reset_until_its_clock_runs) {
    CLEAR(RESETS_RESET) = RESET_ADC;
    wait_us(10);
    CHECK(!(RESETS_RESET_DONE & RESET_ADC));
    start_48_mhz(CLK_ADC);
    CHECK(RESETS_RESET_DONE & RESET_ADC);
}

CASE(the_crystal_counts_down) {
    uint32_t start = TIMERAWL;
    XOSC_COUNT = 240;
    while (XOSC_COUNT) {
    }
    CHECK_RANGE(TIMERAWL - start, 20, 22);
}

CASE(the_ring_follows_its_divider_and_flags_a_bad_write) {
    enum { BADWRITE = BIT(24) };
    ROSC_DIV = 0xAA0 + 8;
    CHECK_EQ(count_khz(FC_ROSC), 13000);
    CHECK(!(ROSC_STATUS & BADWRITE));
    ROSC_DIV = 8;
    CHECK(ROSC_STATUS & BADWRITE);
    CLEAR(ROSC_STATUS) = BADWRITE;
    CHECK(!(ROSC_STATUS & BADWRITE));
}

static volatile uint32_t interrupts;

static void on_resus(void) {
    CLOCKS_INTE = 0;
    interrupts++;
}

CASE(resus_rescues_a_stopped_clock) {
    RESUS_CTRL = RESUS_ENABLE | 0xFF;
    CLOCKS_INTE = 1;
    enable_irq(IRQ_CLOCKS, on_resus);
    SET(PLL_PWR(PLL_SYS)) = PLL_PD;
    CHECK_EQ(count_khz(FC_SYS), 12000);
    CHECK_EQ(interrupts, 1);
    set_sys_pll(125, 6, 2);
    SET(RESUS_CTRL) = RESUS_CLEAR;
    CHECK_EQ(RESUS_STATUS, 0);
    CHECK_EQ(count_khz(FC_SYS), 125000);
}

SCENARIO(stops_its_own_clock) {
    SET(RESETS_RESET) = RESET_PLL_SYS;
    wait_us(5);
}

SCENARIO(skips_the_wait_for_lock) {
    PLL_FBDIV_INT(PLL_SYS) = 100;
}

/* As pico-sdk's start-up does. */
CASE(powers_down_usb_while_it_is_in_reset) {
    enum { SIE_CTRL = 0x5011004C, SET_ALIAS = 0x2000, TRANSCEIVER_PD = BIT(18) };
    CHECK_EQ(REG(SIE_CTRL), 0);
    REG(SIE_CTRL + SET_ALIAS) = TRANSCEIVER_PD;
    CHECK_EQ(REG(SIE_CTRL), 0);
}

SCENARIO(sleeps_until_a_press) {
    int pin = ARG(0);
    PAD(pin) = PAD_IE | PAD_PUE;
    CLK_CTRL(CLK_SYS) = 0;
    DORMANT_WAKE_INTE(pin) = GPIO_EVENT(pin, LEVEL_LOW);
    uint32_t before_us = TIMERAWL, mark = cycle_mark();
    XOSC_DORMANT = 0x636F6D61;
    CHECK_RANGE(cycles_since(mark), 1, 1000); /* SysTick and the timer stood still */
    CHECK_RANGE(TIMERAWL - before_us, 0, 1000);
    wait_us(5);
}

SCENARIO(reports_random_words) {
    for (int i = 0; i < 64; i++) {
        uint32_t word = 0;
        for (int bit = 0; bit < 32; bit++)
            word = word << 1 | ROSC_RANDOMBIT;
        report(word);
    }
}

static volatile uint32_t core1_runs;

static void count_for_ever(void) {
    for (;;)
        core1_runs++;
}

CASE(psm_stops_and_restarts_core_1) {
    for (int round = 0; round < 2; round++) {
        launch_core1(count_for_ever);
        wait_us(50);
        SET(PSM_FRCE_OFF) = PSM_PROC1;
        wait_us(5);
        CHECK(core1_runs);
        core1_runs = 0;
        wait_us(50);
        CHECK_EQ(core1_runs, 0);
        CLEAR(PSM_FRCE_OFF) = PSM_PROC1;
        CHECK_EQ(fifo_pop(), 0);
    }
}

/* The watchdog. Each boot reports the reason and a scratch register. */

static bool is_first_boot(void) {
    report(WATCHDOG_REASON);
    report(WATCHDOG_SCRATCH(0));
    WATCHDOG_SCRATCH(0) = 0xC0FFEE00;
    SET(WATCHDOG_SCRATCH(0)) = 0x12;
    return MAILBOX->value_count == 2;
}

static void sleep_for_ever(void) {
    for (;;)
        ASM("wfi");
}

SCENARIO(lets_the_watchdog_expire) {
    if (is_first_boot()) {
        PSM_WDSEL = ARG(1);
        WATCHDOG_LOAD = ARG(0);
        SET(WATCHDOG_CTRL) = WATCHDOG_ENABLE;
        sleep_for_ever();
    }
}

SCENARIO(triggers_the_watchdog) {
    if (is_first_boot()) {
        PSM_WDSEL = PSM_ALL_BUT_OSCILLATORS;
        SET(WATCHDOG_CTRL) = WATCHDOG_TRIGGER;
        sleep_for_ever();
    }
}

SCENARIO(waits_for_the_run_pin) {
    if (is_first_boot())
        sleep_for_ever();
    CHECK_EQ(CHIP_RESET, BIT(16)); /* HAD_RUN */
}

CASE(a_fed_or_paused_watchdog_stays_quiet) {
    CHECK(is_first_boot());
    PSM_WDSEL = PSM_ALL_BUT_OSCILLATORS;
    WATCHDOG_LOAD = 2000;
    SET(WATCHDOG_CTRL) = WATCHDOG_ENABLE;
    for (int i = 0; i < 5; i++) {
        wait_us(900);
        WATCHDOG_LOAD = 2000;
    }
    CLEAR(WATCHDOG_CTRL) = WATCHDOG_ENABLE;
    wait_us(3000);
}

CASE(the_timer_counts_the_watchdogs_ticks) {
    cycles_in_1_ms();
    WATCHDOG_TICK = WATCHDOG_TICK_ENABLE | 24;
    CHECK_NEAR(cycles_in_1_ms(), 250000, 600);
}

/* The RTC, divided so that its second lasts 1 ms. */

#define RTC(offset) REG(0x4005C000 + (offset))
#define RTC_CLKDIV_M1 RTC(0x00)
#define RTC_SETUP_0 RTC(0x04)
#define RTC_SETUP_1 RTC(0x08)
#define RTC_CTRL RTC(0x0C)
#define RTC_IRQ_SETUP_0 RTC(0x10)
#define RTC_IRQ_SETUP_1 RTC(0x14)
#define RTC_1 RTC(0x18)
#define RTC_0 RTC(0x1C)
#define RTC_INTE RTC(0x24)
#define DATE(year, month, day) ((year) << 12 | (month) << 8 | (day))
#define TIME(weekday, hour, minute, second)                                                        \
    ((weekday) << 24 | (hour) << 16 | (minute) << 8 | (second))
enum { RTC_ENABLE = 1, RTC_ACTIVE = 2, RTC_LOAD = 0x10, MATCH_ENA = BIT(28), SEC_ENA = BIT(28) };

static void start_rtc(uint32_t date, uint32_t time) {
    CLK_DIV(CLK_RTC) = 250 << 8;
    CLK_CTRL(CLK_RTC) = CLK_ENABLE | CLK_AUXSRC(AUX_XOSC);
    unreset(RESET_RTC);
    RTC_CLKDIV_M1 = 48 - 1;
    RTC_SETUP_0 = date;
    RTC_SETUP_1 = time;
    RTC_CTRL = RTC_LOAD;
    RTC_CTRL = RTC_ENABLE;
    wait_us(64);
    while (!(RTC_CTRL & RTC_ACTIVE)) {
    }
}

CASE(the_rtc_knows_the_calendar) {
    static const uint32_t days[][2] = {
        {DATE(2024, 2, 28), DATE(2024, 2, 29)}, {DATE(2023, 2, 28), DATE(2023, 3, 1)},
        {DATE(2023, 4, 30), DATE(2023, 5, 1)},  {DATE(2023, 7, 30), DATE(2023, 7, 31)},
        {DATE(2023, 12, 31), DATE(2024, 1, 1)},
    };
    for (size_t i = 0; i < COUNT(days); i++) {
        start_rtc(days[i][0], TIME(6, 23, 59, 58));
        wait_us(1500);
        CHECK_EQ(RTC_0, TIME(6, 23, 59, 59));
        wait_us(1000);
        CHECK_EQ(RTC_1, days[i][0]); /* as the read of RTC_0 latched it */
        CHECK_EQ(RTC_0, TIME(0, 0, 0, 0));
        CHECK_EQ(RTC_1, days[i][1]);
    }
}

static void on_rtc(void) {
    CLEAR(RTC_IRQ_SETUP_0) = MATCH_ENA;
    SET(RTC_IRQ_SETUP_0) = MATCH_ENA;
    CHECK_EQ(RTC_0, TIME(0, 0, interrupts, 5));
    interrupts++;
}

CASE(a_repeating_rtc_alarm_fires_once_a_match) {
    start_rtc(DATE(2024, 1, 1), 0);
    RTC_IRQ_SETUP_1 = SEC_ENA | 5;
    RTC_IRQ_SETUP_0 = MATCH_ENA;
    RTC_INTE = 1;
    enable_irq(IRQ_RTC, on_rtc);
    wait_us(70000);
    CHECK_EQ(interrupts, 2);
}

/* The ADC */

#define ADC(offset) REG(0x4004C000 + (offset))
#define ADC_CS ADC(0x00)
#define ADC_RESULT ADC(0x04)
#define ADC_FCS ADC(0x08)
#define ADC_FIFO ADC(0x0C)
#define ADC_DIV ADC(0x10)
#define ADC_INTE ADC(0x18)
#define AINSEL(channel) ((channel) << 12)
#define RROBIN(channels) ((channels) << 16)
#define THRESH(level) ((level) << 24)
#define FIFO_LEVEL (ADC_FCS >> 16 & 15)
enum { ADC_EN = 1, TS_EN = 2, START_ONCE = 4, START_MANY = 8, READY = 0x100 };
enum { FCS_EN = 1, FCS_SHIFT = 2, FCS_DREQ_EN = 8, FCS_UNDER = BIT(10), FCS_OVER = BIT(11) };
enum { VSYS = 3, TEMPERATURE = 4, VSYS_CODE = 1945, TEMPERATURE_CODE = 876, NOISE = 3 };

static void start_adc(void) {
    start_48_mhz(CLK_ADC);
    unreset(RESET_ADC);
    ADC_CS = ADC_EN | TS_EN;
}

static IN_RAM uint32_t convert(int channel) {
    ADC_CS = ADC_EN | TS_EN | AINSEL(channel) | START_ONCE;
    while (!(ADC_CS & READY)) {
    }
    return ADC_RESULT;
}

static IN_RAM uint32_t conversion_cycles(void) {
    uint32_t mark = cycle_mark();
    convert(VSYS);
    return cycles_since(mark);
}

CASE(a_conversion_takes_2_us) {
    start_adc();
    CHECK_NEAR(convert(VSYS), VSYS_CODE, NOISE);
    CHECK_NEAR(convert(TEMPERATURE), TEMPERATURE_CODE, NOISE);
    CHECK_RANGE(conversion_cycles(), 250, 300);
}

SCENARIO(reports_vsys) {
    start_adc();
    for (int i = 0; i < 32; i++)
        report(convert(VSYS));
    report(GPIO_IN >> 24 & 1);
}

CASE(a_free_run_fills_the_fifo_and_overflows) {
    start_adc();
    ADC_DIV = (4800 - 1) << 8; /* every 100 us */
    ADC_FCS = FCS_EN;
    SET(ADC_CS) = AINSEL(VSYS) | RROBIN(BIT(VSYS) | BIT(TEMPERATURE)) | START_MANY;
    wait_us(350);
    CHECK_EQ(FIFO_LEVEL, 4);
    wait_us(50000);
    CHECK(ADC_FCS & FCS_OVER);
    CLEAR(ADC_CS) = START_MANY;
    wait_us(200);
    for (int i = 0; FIFO_LEVEL; i++)
        CHECK_NEAR(ADC_FIFO, i & 1 ? TEMPERATURE_CODE : VSYS_CODE, NOISE);
    (void)ADC_FIFO;
    CHECK(ADC_FCS & FCS_UNDER);
    SET(ADC_FCS) = FCS_UNDER | FCS_OVER;
    CHECK(!(ADC_FCS & (FCS_UNDER | FCS_OVER)));
}

static void on_samples(void) {
    CHECK_EQ(FIFO_LEVEL, 4);
    while (FIFO_LEVEL)
        (void)ADC_FIFO;
    interrupts++;
}

CASE(the_fifo_interrupts_at_its_threshold) {
    start_adc();
    ADC_DIV = (4800 - 1) << 8;
    ADC_FCS = FCS_EN | THRESH(4);
    ADC_INTE = 1;
    enable_irq(IRQ_ADC_FIFO, on_samples);
    SET(ADC_CS) = START_MANY;
    wait_us(2000);
    CHECK_EQ(interrupts, 5);
}

CASE(dma_takes_samples_at_500_khz) {
    static volatile uint8_t samples[200];
    start_adc();
    unreset(RESET_DMA);
    ADC_FCS = FCS_EN | FCS_SHIFT | FCS_DREQ_EN | THRESH(1);
    DMA[0].read_addr = ADDRESS(ADC_FIFO);
    DMA[0].write_addr = ADDRESS(samples);
    DMA[0].trans_count = COUNT(samples);
    DMA[0].ctrl_trig = DMA_EN | DMA_BYTES | DMA_INCR_WRITE | DMA_TREQ(DREQ_ADC);
    uint32_t start = TIMERAWL;
    SET(ADC_CS) = AINSEL(VSYS) | START_MANY;
    while (DMA[0].ctrl_trig & DMA_BUSY) {
    }
    CHECK_RANGE(TIMERAWL - start, 400, 404);
    for (size_t i = 0; i < COUNT(samples); i++)
        CHECK_EQ(samples[i], VSYS_CODE >> 4);
    CHECK(!(ADC_FCS & FCS_UNDER));
}

CASE(the_rtc_reads_its_old_time_until_its_clock_has_ticked) {
    start_rtc(0, 5);
    wait_us(100);
    RTC_SETUP_1 = 40;
    RTC_CTRL = RTC_ENABLE | RTC_LOAD;
    CHECK_EQ(RTC_0, 5);
    wait_us(64);
    CHECK_EQ(RTC_0, 40);
}
