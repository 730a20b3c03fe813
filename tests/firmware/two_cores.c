/* What the two cores share, and what each has for itself (datasheet 2.3). */
#include "runtime.h"

static volatile uint32_t shared, seen[2];

static _Noreturn void park(void) {
    for (;;)
        ASM("wfi");
}

static void sends_its_id(void) {
    fifo_push(CPUID);
    park();
}

CASE(each_core_knows_its_number) {
    launch_core1(sends_its_id);
    CHECK_EQ(CPUID, 0);
    CHECK_EQ(fifo_pop(), 1);
}

static IN_RAM void spin(uint32_t turns) {
    __asm__ volatile("1: subs %0, #1; bne 1b" : "+l"(turns)::"cc");
}

static void spins_on_request(void) {
    for (;;) {
        spin(fifo_pop());
        fifo_push(0);
    }
}

CASE(both_cores_run_at_nearly_full_speed_at_once) {
    launch_core1(spins_on_request);
    uint32_t mark = cycle_mark();
    fifo_push(100000);
    spin(100000);
    fifo_pop();
    CHECK_RANGE(cycles_since(mark), 300000, 313000);
}

CASE(a_sleeping_core_answers_promptly) {
    launch_core1(spins_on_request);
    uint32_t mark = cycle_mark();
    for (int round = 0; round < 1000; round++) {
        fifo_push(1);
        fifo_pop();
    }
    CHECK_RANGE(cycles_since(mark) / 1000, 20, 150);
}

static void adds_under_a_lock(void) {
    for (int round = 0; round < 3000; round++) {
        while (!SPINLOCK(5)) {
        }
        uint32_t value = shared;
        spin(1 + round % 7);
        shared = value + 1;
        SPINLOCK(5) = 0;
        spin(5);
    }
    if (CPUID == 1)
        sends_its_id();
}

CASE(a_spinlock_keeps_a_count_whole) {
    launch_core1(adds_under_a_lock);
    adds_under_a_lock();
    fifo_pop();
    CHECK_EQ(shared, 6000);
}

static void makes_even_odd(void) {
    for (;;)
        if (shared % 2 == 0)
            shared++;
}

CASE(cores_that_poll_ram_see_each_other) {
    launch_core1(makes_even_odd);
    while (shared < 400)
        if (shared % 2)
            shared++;
    CHECK_RANGE(shared, 400, 401);
}

static void counts_events(void) {
    ASM("sev; wfe");
    for (;;) {
        ASM("wfe");
        seen[1]++;
    }
}

CASE(sev_wakes_the_other_core) {
    launch_core1(counts_events);
    wait_us(50);
    uint32_t before = seen[1];
    for (int i = 0; i < 3; i++) {
        ASM("sev");
        wait_us(20);
    }
    CHECK_EQ(seen[1] - before, 3);
}

static void notes_the_core(void) {
    TIMER_INTR = 1;
    seen[CPUID]++;
}

static void takes_the_timer_irq(void) {
    enable_irq(IRQ_TIMER0, notes_the_core);
    enable_irq(IRQ_SPARE0, notes_the_core);
    fifo_push(SYST_CSR & SYST_ENABLE);
    park();
}

CASE(each_core_has_its_own_nvic_and_systick) {
    launch_core1(takes_the_timer_irq);
    CHECK_EQ(fifo_pop(), 0);
    NVIC_ISPR = BIT(IRQ_SPARE0);
    TIMER_INTE = 1;
    TIMER_ALARM(0) = TIMERAWL + 20;
    wait_us(50);
    CHECK_EQ(NVIC_ISER, 0);
    CHECK_EQ(seen[0], 0);
    CHECK_EQ(seen[1], 1);
}

static void sends_the_time(void) {
    for (;;)
        seen[1] = TIMERAWL;
}

CASE(the_cores_agree_on_the_time) {
    launch_core1(sends_the_time);
    for (int round = 0; round < 100; round++) {
        wait_us(7);
        uint32_t theirs = seen[1];
        CHECK_NEAR(TIMERAWL, theirs, 4);
    }
}

CASE(core_1_stops_while_held_and_can_be_launched_again) {
    launch_core1(sends_the_time);
    wait_us(20);
    SET(PSM_FRCE_OFF) = PSM_PROC1;
    wait_us(5);
    uint32_t last = seen[1];
    wait_us(50);
    CHECK_EQ(seen[1], last);
    CLEAR(PSM_FRCE_OFF) = PSM_PROC1;
    CHECK_EQ(fifo_pop(), 0);
    launch_core1(sends_its_id);
    CHECK_EQ(fifo_pop(), 1);
}

/* Core 1 repeats one sum. Core 0 changes its data, then its code. */
static volatile uint8_t history[8];
static volatile uint16_t sum_code[] = {
    0x2200, /*    movs r2, #0 */
    0x2100, /*    movs r1, #0 */
    0x0913, /* 1: lsrs r3, r2, #4 */
    0x5CC3, /*    ldrb r3, [r0, r3] */
    0x18C9, /*    adds r1, r1, r3 */
    0x3201, /*    adds r2, #1 */
    0x2A80, /*    cmp r2, #128 */
    0xD1F9, /*    bne 1b */
    0x0008, /*    movs r0, r1 */
    0x4770, /*    bx lr */
};

static void keeps_summing(void) {
    for (;; seen[1]++)
        seen[0] = ((uint32_t (*)(volatile uint8_t *))(ADDRESS(sum_code) | 1))(history);
}

SCENARIO(a_repeated_sum_follows_its_data_and_its_code) {
    launch_core1(keeps_summing);
    spin(30000000);
    for (uint32_t i = 0; i < COUNT(history); i++) {
        history[i] = 1;
        spin(20000);
        CHECK_EQ(seen[0], 16 * (i + 1));
    }
    sum_code[4] = 0x1AC9; /* subs */
    spin(20000);
    CHECK_EQ(seen[0], -128u);
}
