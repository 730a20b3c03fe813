// Part of the body of the interpreter: what cpu/system.c runs, and the quick ways round it.
SYSTEM : if (op->rm) FETCH_SECOND_WORD();
system : BEFORE_BUS();
SAVE_FLAGS();
IF_PROFILING(a = cpu->r[SP], b = cpu->other_sp);
cpu_system_instruction(m, cpu, (uint16_t)op->imm, (uint16_t)(op->imm >> 16));
if (!m->fault_cause)
    END_OF_IT_STEP();
IN_TREE(profile_special_written(core, a, b));
if (cpu->cycle < m->limit_cycle)
    goto resume;
PROFILE_UNFINISHED();
return;

BARRIER : if (op->rm) FETCH_SECOND_WORD();
op++;
NEXT(CYCLES_SYSTEM);

CPS : if (UNLIKELY(cpu->npriv || cpu->pending & cpu->enabled)) goto system;
cpu->primask = op->rn;
NEXT(CYCLES_BASIC);

MRS_PRIMASK : if (op->rm) FETCH_SECOND_WORD();
if (UNLIKELY(cpu->npriv))
    goto system;
RD = cpu->primask;
op++;
NEXT(CYCLES_SYSTEM);

MSR_PRIMASK : if (op->rm) FETCH_SECOND_WORD();
if (UNLIKELY(cpu->npriv || cpu->pending & cpu->enabled))
    goto system;
cpu->primask = RN & 1;
op++;
NEXT(CYCLES_SYSTEM);

NOP : NEXT_OR_FOLD(CYCLES_BASIC);
