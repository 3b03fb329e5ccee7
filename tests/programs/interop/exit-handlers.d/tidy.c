#include <stdio.h>
#include <stdlib.h>

static void handler(void) { puts("atexit handler"); }
__attribute__((destructor)) static void destructor(void) { printf("destructor, unflushed"); }
void arm(void) { atexit(handler); }
