// The boot ROM's float and double routines (datasheet 2.8.3.2): their results, registers and
// cycles.
//
// Both precisions are worked in the host's double. Its five basic operations are exact to IEEE 754
// everywhere, and rounding their results again to float changes nothing.
#include "rom/rom.h"
#include <math.h>

// In the order of the SF and SD tables.
// clang-format off
enum routine {
    ADD, SUB, MUL, DIV, CMP_FAST, CMP_FAST_FLAGS, SQRT,
    TO_INT, TO_FIX, TO_UINT, TO_UFIX, FROM_INT, FROM_FIX, FROM_UINT, FROM_UFIX,
    COS, SIN, TAN, SINCOS, EXP, LN, CMP, ATAN2,
    FROM_INT64, FROM_FIX64, FROM_UINT64, FROM_UFIX64, TO_INT64, TO_FIX64, TO_UINT64, TO_UFIX64,
    TO_OTHER, ROUTINE_COUNT
};

// Means for float and double, return included: docs/internals/bootrom.md has the method.
static const uint16_t mean_cycles[ROUTINE_COUNT][2] = {
    [MUL] = {57, 156}, [DIV] = {71, 183}, [SQRT] = {62, 170},
    [CMP_FAST] = {13, 27}, [CMP_FAST_FLAGS] = {13, 27}, [CMP] = {25, 39}, [TO_OTHER] = {15, 23},
    [COS] = {583, 1622}, [SIN] = {575, 1620}, [TAN] = {654, 1895}, [SINCOS] = {575, 1718},
    [EXP] = {524, 803}, [LN] = {792, 905}, [ATAN2] = {666, 2165},
    [TO_INT] = {40, 74}, [TO_FIX] = {39, 73}, [TO_UINT] = {39, 63}, [TO_UFIX] = {38, 62},
    [TO_INT64] = {54, 65}, [TO_FIX64] = {53, 64}, [TO_UINT64] = {42, 53}, [TO_UFIX64] = {41, 52},
    // At best: see adding_cycles().
    [ADD] = {67, 83}, [SUB] = {70, 88},
    // At best: see normalising_cycles().
    [FROM_INT] = {48, 39}, [FROM_FIX] = {47, 38}, [FROM_UINT] = {51, 37}, [FROM_UFIX] = {50, 36},
    [FROM_INT64] = {55, 35}, [FROM_FIX64] = {54, 34},
    [FROM_UINT64] = {58, 33}, [FROM_UFIX64] = {57, 32},
};
// clang-format on

enum { STUB_CYCLES = 9 }; // the push, UDF and pop in rom/math.inc
enum { FROM_ZERO_CYCLES = 25, FLOAT_DIV_ZERO_CYCLES = 41, NO_ROOT_CYCLES = 16 };
enum { FIXED_POINT = 1, UNSIGNED = 2, WIDE = 4 };

// One call. Arguments and results go through r0 to r3 in order.
typedef struct {
    hw_cpu *cpu;
    bool is_double;
    int next_in, next_out;
    uint32_t cycles;
} call;

static uint64_t take_bits(call *c, bool wide) {
    uint64_t low = c->cpu->r[c->next_in++];
    return wide ? low | (uint64_t)c->cpu->r[c->next_in++] << 32 : low;
}

static void give_bits(call *c, bool wide, uint64_t bits) {
    c->cpu->r[c->next_out++] = (uint32_t)bits;
    if (wide)
        c->cpu->r[c->next_out++] = (uint32_t)(bits >> 32);
}

// Denormals count as zero and NaNs as infinity, going in and coming out.
static uint64_t flush(uint64_t bits, bool is_double) {
    uint64_t exponent = is_double ? 0x7ffull << 52 : 0xffu << 23, sign = BIT64(is_double ? 63 : 31);
    bool is_special = !(bits & exponent) || !(~bits & exponent);
    return is_special ? bits & (sign | exponent) : bits;
}

typedef union {
    uint64_t wide_bits;
    uint32_t bits;
    double wide;
    float narrow;
} real;

static inline double take(call *c) {
    uint64_t bits = flush(take_bits(c, c->is_double), c->is_double);
    return c->is_double ? (real){.wide_bits = bits}.wide : (real){.bits = (uint32_t)bits}.narrow;
}

static inline void give(call *c, double x) {
    uint64_t bits = c->is_double ? (real){.wide = x}.wide_bits : (real){.narrow = (float)x}.bits;
    give_bits(c, c->is_double, flush(bits, c->is_double));
}

static double clamp(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

// Where IEEE 754 has NaN, the ROM has an infinity.
static double arithmetic(enum routine routine, double x, double y) {
    double result = routine == ADD   ? x + y
                    : routine == SUB ? x - y
                    : routine == MUL ? x * y
                                     : x / y;
    if (!isnan(result))
        return result;
    return routine >= MUL && !signbit(x) != !signbit(y) ? -INFINITY : INFINITY;
}

// ilogb() of a normal number, less a constant and without a call.
static int exponent_of(double x) {
    return (real){.wide = x}.wide_bits >> 52 & 0x7ff;
}

// What it costs to line up the mantissas, and to shift back the bits that cancelled.
static uint32_t adding_cycles(bool is_double, double x, double y, double sum) {
    if (x == 0 || y == 0 || isinf(x) || isinf(y))
        return 0;
    int larger = MAX(exponent_of(x), exponent_of(y)),
        gap = larger - MIN(exponent_of(x), exponent_of(y));
    if (gap >= (is_double ? 60 : 30))
        return 0;
    int cancelled = sum == 0 || isinf(sum) ? 0 : MAX(larger - exponent_of(sum), 0);
    return is_double ? (gap < 32 ? 6 : 20) + 7 * cancelled : 3 + 6 * cancelled;
}

static void calculate(call *c, enum routine routine) {
    double x = take(c), y = take(c), result = arithmetic(routine, x, y);
    give(c, result);
    if (routine == ADD || routine == SUB)
        c->cycles += adding_cycles(c->is_double, x, y, result);
    else if (routine == DIV && !c->is_double && (x == 0 || y == 0))
        c->cycles = FLOAT_DIV_ZERO_CYCLES;
}

// The fast forms take denormals and NaNs as they come.
static void compare(call *c, bool fast) {
    int64_t rank[2];
    for (int i = 0; i < 2; i++) {
        uint64_t bits = take_bits(c, c->is_double), sign = BIT64(c->is_double ? 63 : 31);
        int64_t size = (int64_t)((fast ? bits : flush(bits, c->is_double)) & ~sign);
        rank[i] = bits & sign ? -size : size;
    }
    hw_cpu *cpu = c->cpu;
    cpu->r[0] = (uint32_t)((rank[0] > rank[1]) - (rank[0] < rank[1]));
    cpu->n = rank[0] < rank[1];
    cpu->z = rank[0] == rank[1];
    cpu->c = true;
    cpu->v = false;
}

static int take_fraction_bits(call *c, int form) {
    return form & FIXED_POINT ? (int)clamp((int32_t)take_bits(c, false), -4096, 4096) : 0;
}

// Rounds towards minus infinity, and saturates.
static void to_integer(call *c, int form) {
    double x = take(c), scaled = floor(ldexp(x, take_fraction_bits(c, form)));
    if (x < 0 && scaled == 0) // the scaling underflowed
        scaled = -1;
    uint64_t max = UINT64_MAX >> ((form & WIDE ? 0 : 32) + !(form & UNSIGNED));
    double limit = 2 * (double)(max / 2 + 1);
    uint64_t result = scaled >= limit   ? max
                      : scaled >= 0     ? (uint64_t)scaled
                      : form & UNSIGNED ? 0
                                        : (uint64_t)(int64_t)fmax(scaled, -limit);
    give_bits(c, form & WIDE, result);
    if (x < 0 && (form & (UNSIGNED | WIDE)) == UNSIGNED)
        c->cycles = c->is_double ? 19 : 33;
}

// What it costs to shift an integer into place as a mantissa, fitted to the cycles of each length.
static uint32_t normalising_cycles(bool is_double, uint64_t size, bool wide) {
    int length;
    frexp((double)size, &length);
    if (is_double) {
        length = (length - 1) % 32 + 1;
        return length <= 21 ? 6 * (21 - length) : 12 + 5 * (32 - length);
    }
    int zeros = MAX((wide ? 63 : 31) - length, 0);
    return 5 * zeros - (wide ? zeros / 7 * 25 : 0);
}

static void from_integer(call *c, int form) {
    uint64_t bits = take_bits(c, form & WIDE);
    if (!(form & (WIDE | UNSIGNED)))
        bits = (uint64_t)(int64_t)(int32_t)bits;
    bool negative = !(form & UNSIGNED) && bits >> 63;
    uint64_t size = negative ? -bits : bits;
    double rounded = c->is_double ? (double)size : (float)size;
    give(c, ldexp(negative ? -rounded : rounded, -take_fraction_bits(c, form)));
    c->cycles =
        size ? c->cycles + normalising_cycles(c->is_double, size, form & WIDE) : FROM_ZERO_CYCLES;
}

// The ROM starts by making the argument fixed point, which for a float has 24 fraction bits.
static double take_fixed(call *c) {
    double x = take(c);
    return c->is_double ? clamp(x, -1024, 1024)
                        : clamp(floor(x * 0x1p24), INT32_MIN, INT32_MAX) * 0x1p-24;
}

static void trigonometry(call *c, enum routine routine) {
    double sine, cosine;
    series_sincos(take_fixed(c), &sine, &cosine);
    give(c, routine == COS ? cosine : routine == TAN ? sine / cosine : sine);
    if (routine == SINCOS || (routine == SIN && !c->is_double))
        give(c, cosine);
}

static double arctangent(double y, double x) {
    if (isinf(x) || isinf(y))
        return series_atan2(copysign(isinf(y) ? 1 : 0, y), copysign(isinf(x) ? 1 : 0, x));
    return series_atan2(y, x);
}

// Firmware must save the SIO divider around the routines that use it, so leave other numbers there.
static void use_divider(hw_machine *m, const hw_cpu *cpu) {
#if CHIP_RP2350 // it has no divider, and its ROM has none of these routines
    (void)m, (void)cpu;
#else
    hw_sio_core *sio = &m->s.sio.core[cpu->id];
    sio->dividend = sio->quotient = ~cpu->r[0];
    sio->divisor = 1;
    sio->remainder = 0;
    sio->div_dirty = false;
#endif
}

static void run(call *c, enum routine routine) {
    double x;
    switch (routine) {
    case ADD:
    case SUB:
    case MUL:
    case DIV:
        calculate(c, routine);
        break;
    case CMP_FAST:
    case CMP_FAST_FLAGS:
    case CMP:
        compare(c, routine != CMP);
        break;
    case SQRT:
        x = take(c);
        give(c, x < 0 ? -INFINITY : sqrt(x));
        c->cycles = x > 0 ? c->cycles : NO_ROOT_CYCLES;
        break;
    case COS:
    case SIN:
    case TAN:
    case SINCOS:
        trigonometry(c, routine);
        break;
    case EXP:
        give(c, series_exp(take_fixed(c)));
        break;
    case LN:
        x = take(c);
        give(c, x <= 0 ? -INFINITY : isinf(x) ? x : series_ln(x));
        break;
    case ATAN2:
        x = take(c);
        give(c, arctangent(x, take(c)));
        break;
    case TO_OTHER:
        x = take(c);
        c->is_double = !c->is_double;
        give(c, x);
        break;
    default: // Conversions come in fours: int, fix, uint, ufix.
        if (routine >= TO_INT64)
            to_integer(c, WIDE | (routine - TO_INT64));
        else if (routine >= FROM_INT64)
            from_integer(c, WIDE | (routine - FROM_INT64));
        else if (routine >= FROM_INT)
            from_integer(c, routine - FROM_INT);
        else
            to_integer(c, routine - TO_INT);
    }
}

void rom_math(hw_machine *m, hw_cpu *cpu, int number) {
    enum routine routine = (number - 1) % ROUTINE_COUNT;
    bool is_double = number > ROUTINE_COUNT;
    call c = {.cpu = cpu, .is_double = is_double, .cycles = mean_cycles[routine][is_double]};
    run(&c, routine);
    if (routine == DIV || routine == TAN || (routine == ATAN2 && is_double))
        use_divider(m, cpu);
    cpu->r[4] = c.cycles - STUB_CYCLES;
}
