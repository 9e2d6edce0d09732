/* The stack stands at the bottom of its memory, so that an overflow overwrites no data. There is no heap. */
MEMORY {
    code (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    ram (rw)  : ORIGIN = 0x20000000, LENGTH = 4M
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) } > code
    .rodata : { *(.rodata*) } > code
    .ARM.exidx : { *(.ARM.exidx*) } > code
    .stack (NOLOAD) : { stack_bottom = .; . += 64K; stack_top = .; } > ram
    .data : { *(.data*) } > ram
    .bss : { *(.bss*) } > ram
}
