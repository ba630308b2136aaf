/* The memory that qemu's mps2-an500 and mps3-an547 have in common. */
MEMORY {
    CODE (rx) : ORIGIN = 0, LENGTH = 512K
    DATA (rw) : ORIGIN = 0x60000000, LENGTH = 16M
}
ENTRY(reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > CODE
    .ARM.exidx : { *(.ARM.exidx*) } > CODE
    .data : { *(.data*) } > DATA
    .bss : { *(.bss*) *(COMMON) } > DATA
    end = .; /* where newlib's heap starts */
    stack_top = ORIGIN(DATA) + LENGTH(DATA);
}
