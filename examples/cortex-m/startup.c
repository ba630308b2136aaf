/* All that a Cortex-M needs before main, with newlib's semihosting for its standard streams. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern char stack_top[]; /* from memory.ld. qemu has loaded .data and cleared .bss. */
void initialise_monitor_handles(void);
int main(void);

void reset(void) {
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* CPACR: turn on the FPU and Helium */
    __asm volatile("dsb; isb");
    initialise_monitor_handles();
    stdout = stderr; /* the real one carries the replies */
    _Exit(main());
}

/* `frame` is what the processor has pushed: r0 to r3, r12, lr, pc and xpsr. */
void report_fault(const uint32_t *frame) {
    unsigned long status = *(volatile uint32_t *)0xE000ED28;
    fprintf(stderr, "HardFault at pc 0x%lx, CFSR 0x%lx\n", (unsigned long)frame[6], status);
    _Exit(1);
}

__attribute__((naked)) static void fault(void) { __asm("mov r0, sp; b report_fault"); }

__attribute__((section(".vectors"), used)) static const struct {
    void *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors = {stack_top, reset, fault, fault};
