target_sources(cuseam-test-support INTERFACE certificates.c teardown.c)

# Lets Criterion start, and a forked child make threads, under ThreadSanitizer.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(cuseam-test-support INTERFACE arena_address.c forked_stacks.c)
endif()
