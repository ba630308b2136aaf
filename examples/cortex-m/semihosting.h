/* Goes before qvalidate.h. newlib's read and write reach qemu's own stdin and stdout. */
#include <unistd.h>

#define QV_READ(to, count) read(STDIN_FILENO, to, count)
#define QV_WRITE(from, count) write(STDOUT_FILENO, from, count)
#define QV_ARENA_BYTES (14u << 20)
