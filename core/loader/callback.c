/* Calls the user's callbacks behind a frame that no C++ exception passes.

   Outside Windows this file is built without unwind tables. The search for a `catch` ends at such a frame,
   and the C++ run time then calls std::terminate. Windows needs the tables, so there the frame has a handler.
 */
#include "loader/callback.h"

#include "loader/instance.h"

#ifdef _WIN32
#include "base/os/win32/system.h"

#define GCC_THROW 0x20474343U
#define MSVC_THROW 0xE06D7363U

/* Returns whether to resume the thrower: GCC's run time takes that as "no catch", and calls std::terminate.
   MSVC's calls it from the filter for unhandled exceptions. Faults are not C++ exceptions, and pass. */
static bool stop_exception(EXCEPTION_POINTERS *exception) {
    const DWORD code = exception->ExceptionRecord->ExceptionCode;
    if (code != MSVC_THROW) return code == GCC_THROW;
    (void)UnhandledExceptionFilter(exception);
    abort();
}
#endif

#if defined(_MSC_VER)
#define WITHOUT_EXCEPTIONS(call)                                                                             \
    __try {                                                                                                  \
        call;                                                                                                \
    } __except (stop_exception(GetExceptionInformation()) ? EXCEPTION_CONTINUE_EXECUTION                     \
                                                          : EXCEPTION_CONTINUE_SEARCH) {                     \
    }
#elif defined(_WIN32)
/* GCC has no __try, but its assembler can give a function a handler. */
__attribute__((used)) static EXCEPTION_DISPOSITION handle_exception(EXCEPTION_RECORD *record, void *frame,
                                                                    CONTEXT *context, void *dispatcher) {
    (void)frame;
    (void)dispatcher;
    EXCEPTION_POINTERS exception = {record, context};
    return stop_exception(&exception) ? ExceptionContinueExecution : ExceptionContinueSearch;
}
#define WITHOUT_EXCEPTIONS(call)                                                                             \
    __asm__(".seh_handler handle_exception, @except");                                                       \
    call
#else
#define WITHOUT_EXCEPTIONS(call) call
#endif

/* The count after each call also keeps it from being a tail call, which would leave no frame. */

void seam_call_log(cuseam_log_function log, cuseam_log_level level, const char *message, void *user) {
    seam_callback_depth++;
    WITHOUT_EXCEPTIONS(log(level, message, user));
    seam_callback_depth--;
}

void seam_call_host_function(cuseam_host_function function, cuseam_status status, void *user) {
    seam_callback_depth++;
    WITHOUT_EXCEPTIONS(function(status, user));
    seam_callback_depth--;
}
