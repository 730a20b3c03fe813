/* One block, which kit_native.py loads anywhere on the heap. Its entry point comes first. */
ENTRY(kit_python_entry)
hal_link = 0; /* audio.c passes it to hardware.c's hwlink_sound(), which ignores it */

SECTIONS {
    . = load_address;
    .text : {
        *(.entry)
        *(.text .text.* .ramfunc .ramfunc.* .rodata .rodata.*)
        . = ALIGN(4);
        calls_start = .;
        KEEP(*(.calls))
        calls_end = .;
        *(.data .data.*)
        . = ALIGN(8);
    }
    .bss (NOLOAD) : { *(.bss .bss.* COMMON) }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame .note.*) }
}
