#include "base/os/thread.h"

#include "base/os/win32/system.h"

enum { NS_PER_SECOND = 1000000000, NS_PER_MS = 1000000, NS_PER_TIMER_TICK = 100 };
enum { HIGH_RESOLUTION_TIMER = 2 }; /* Windows 10 1803; older headers lack its name */

_Static_assert(sizeof(seam_mutex) == sizeof(SRWLOCK) && sizeof(seam_condition) == sizeof(CONDITION_VARIABLE),
               "platform.h spells these out");

DWORD seam_milliseconds_until(uint64_t deadline_ns) {
    const uint64_t now = seam_now_ns();
    const uint64_t milliseconds = now < deadline_ns ? (deadline_ns - now - 1) / NS_PER_MS + 1 : 0;
    return milliseconds < INT32_MAX ? (DWORD)milliseconds : INT32_MAX;
}

void seam_mutex_init(seam_mutex *mutex) {
    InitializeSRWLock((SRWLOCK *)mutex);
}

void seam_mutex_lock(seam_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

bool seam_mutex_is_held(seam_mutex *mutex) {
    if (!TryAcquireSRWLockExclusive((SRWLOCK *)mutex)) return true;
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
    return false;
}

void seam_mutex_unlock(seam_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void seam_condition_init(seam_condition *condition) {
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void seam_condition_wait(seam_condition *condition, seam_mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void seam_condition_wait_until(seam_condition *condition, seam_mutex *mutex, uint64_t deadline_ns) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                              seam_milliseconds_until(deadline_ns), 0);
}

void seam_condition_broadcast(seam_condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

static DWORD WINAPI run_thread(void *argument) {
    const seam_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

cuseam_status seam_thread_start(seam_thread *thread, void (*run)(void *), void *argument) {
    thread->run = run;
    thread->argument = argument;
    thread->id = CreateThread(NULL, 0, run_thread, thread, 0, NULL);
    return thread->id ? CUSEAM_OK : seam_system_failure("cannot start a thread");
}

/* A new thread has the process's CPUs already. Names came with Windows 10 1607. */
cuseam_status seam_thread_start_named(seam_thread *thread, const char *name, void (*run)(void *),
                                      void *argument) {
    typedef HRESULT(WINAPI * set_name_function)(HANDLE, const wchar_t *);
    CUSEAM_TRY(seam_thread_start(thread, run, argument));
    const set_name_function set_name = (set_name_function)(void (*)(void))GetProcAddress(
        GetModuleHandleW(L"kernel32.dll"), "SetThreadDescription");
    wchar_t *wide_name = NULL;
    if (set_name && seam_widen(name, &wide_name) == CUSEAM_OK) (void)set_name(thread->id, wide_name);
    free(wide_name);
    return CUSEAM_OK;
}

void seam_thread_join(seam_thread *thread) {
    WaitForSingleObject(thread->id, INFINITE);
    CloseHandle(thread->id);
}

void seam_thread_yield(void) {
    SwitchToThread();
}

uint64_t seam_now_ns(void) {
    LARGE_INTEGER counter, frequency;
    QueryPerformanceCounter(&counter);
    QueryPerformanceFrequency(&frequency);
    const uint64_t ticks = (uint64_t)counter.QuadPart, per_second = (uint64_t)frequency.QuadPart;
    return ticks / per_second * NS_PER_SECOND + ticks % per_second * NS_PER_SECOND / per_second;
}

/* Sleep() lasts until the next tick of the scheduler, which may be 16 ms away. */
void seam_sleep_ns(uint64_t duration) {
    const LARGE_INTEGER from_now = {.QuadPart = -(LONGLONG)(duration / NS_PER_TIMER_TICK) - 1};
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep(seam_milliseconds_until(seam_deadline(duration)));
    if (timer) CloseHandle(timer);
}
