// Loaded with LD_PRELOAD, this makes the system fail in one of the ways chosen with -D.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// The clock breaks on the main thread (1) or on all others (0). Rust's library panics at that.
#ifdef CLOCK_ON_MAIN
int clock_gettime(clockid_t clock, struct timespec *time) {
    if ((gettid() == getpid()) != CLOCK_ON_MAIN) return syscall(SYS_clock_gettime, clock, time);
    errno = EINVAL;
    return -1;
}
#endif

// Of the threads that a process asks for, those for which REFUSED(count, stack) holds do not start.
#ifdef REFUSED
int pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*work)(void *), void *data) {
    static _Atomic int count;
    size_t stack = 0;
    if (how) pthread_attr_getstacksize(how, &stack);
    int number = ++count;
    if (REFUSED(number, stack)) return EAGAIN;
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    return real(thread, how, work, data);
}
#endif
