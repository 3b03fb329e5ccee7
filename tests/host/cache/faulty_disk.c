// Preloaded: lets half of the first large write to a partial cache file through, then fills the disk or kills the process.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int file, const void* bytes, size_t size) {
  char link[64];
  char path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (size < 1000 || readlink(link, path, sizeof path - 1) < 0 || strstr(path, ".partial") == NULL) {
    return syscall(SYS_write, file, bytes, size);
  }
  syscall(SYS_write, file, bytes, size / 2);
  if (strcmp(getenv("DISK_FAULT"), "kill") == 0) raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}
