// Usage: cpp-throwing log|host-function DEVICE
// Succeeds if the callback's exception reaches std::terminate with nothing unwound, though a catch waits for
// it.
#include <cuseam/cuseam.hpp>

#include <exception>

namespace {

bool caught_inside, thrown, unwound;

struct witness {
    ~witness() {
        unwound = true;
    }
};

void misbehave() {
    try {
        throw 1;
    } catch (int) {
        caught_inside = true;
    }
    const witness on_the_stack;
    thrown = true;
    throw 2;
}

[[noreturn]] void finish(int code, const char *what) {
    puts(what);
    fflush(stdout);
    _Exit(code);
}

} // namespace

int main(int count, char **arguments) {
    if (count != 3) finish(2, "usage: cpp-throwing log|host-function DEVICE");
    std::set_terminate([] {
        if (caught_inside && thrown && !unwound) finish(0, "terminated at the throw");
        finish(1, "terminated, but elsewhere");
    });
    cuseam_instance_options options{};
    options.struct_size = sizeof options;
    options.log_level = CUSEAM_LOG_INFO;
    if (strcmp(arguments[1], "log") == 0)
        options.log = [](cuseam_log_level, const char *, void *) { misbehave(); };

    // These are C calls, since the members of cuseam.hpp are noexcept and would terminate by themselves.
    try {
        cuseam_instance *instance;
        cuseam_device *device;
        CUSEAM_ASSERT_OK(cuseam_instance_create(&options, &instance));
        CUSEAM_ASSERT_OK(cuseam_device_open(instance, arguments[2], &device));
        CUSEAM_ASSERT_OK(cuseam_stream_call(
            device, [](cuseam_status, void *) { misbehave(); }, nullptr, CUSEAM_DEFAULT_STREAM));
        CUSEAM_ASSERT_OK(cuseam_device_sync(device));
    } catch (int) {
        finish(1, "the exception passed through cuseam");
    }
    finish(1, "the callback did not run");
}
