/* Vectors and reset. The loader has put every section in its place, and cleared .bss. */
        .syntax unified
        .thumb

        .section .vectors, "a"
        .word stack_top, reset, fault, fault
        .global stack_paint
stack_paint:
        .word 0xa5c35a3c

        .text
        .global reset, semihost
        .thumb_func
reset:  ldr r0, =stack_bottom
        ldr r1, =stack_paint
        ldr r1, [r1]
        mov r2, sp
1:      str r1, [r0], #4
        cmp r0, r2
        bne 1b
        bl main
        ldr r1, =0x20026 /* ADP_Stopped_ApplicationExit */
        cbz r0, 2f
        .thumb_func
fault:  ldr r1, =0x20023 /* ADP_Stopped_RunTimeErrorUnknown */
2:      movs r0, #0x18   /* SYS_EXIT */
        .thumb_func
semihost:
        bkpt 0xab
        bx lr
