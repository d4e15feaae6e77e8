/** @file
 * The instance: options, the log, and the plugins that were found.
 */
#ifndef CUSEAM_INSTANCE_H
#define CUSEAM_INSTANCE_H

#include <cuseam/handles.h>
#include <cuseam/status.h>

CUSEAM_BEGIN_C_

/** How much a log line matters. */
typedef uint32_t cuseam_log_level;
/** Values of #cuseam_log_level. */
enum {
    CUSEAM_LOG_ERROR = 1,   /**< A failed clean-up, a lost device, a failed compile's whole log. */
    CUSEAM_LOG_WARNING = 2, /**< A skipped plugin, a compiler's warnings, a cache that cannot be used. */
    CUSEAM_LOG_INFO = 3,    /**< What was loaded and chosen. */
    CUSEAM_LOG_DEBUG = 4    /**< Everything. */
};

/** Takes one log entry, on any thread and perhaps on several at once. Inside it, calls that take an
 * instance or a device fail with `CUSEAM_ERROR_INVALID_STATE`.
 *
 * A C++ exception that leaves it calls `std::terminate`, as from a `noexcept` function: no `catch` around a
 * call of cuseam's is reached. That holds on Linux, and on x64 Windows for mingw's exceptions. One of MSVC's
 * goes to the process's filter for unhandled exceptions, and then the process ends. Do not leave it by
 * `longjmp`. */
typedef void (*cuseam_log_function)(cuseam_log_level level, const char *message, void *user);

/** Bits of cuseam_instance_options::flags. */
enum {
    CUSEAM_INSTANCE_NO_CACHE = 1,  /**< Neither read nor write the kernel cache. */
    CUSEAM_INSTANCE_NO_STAGING = 2 /**< Leave pageable transfers to the driver: no threads, no pinning. */
};

/** Options of cuseam_instance_create(). Strings are copied. */
typedef struct cuseam_instance_options {
    uint32_t struct_size;       /**< `sizeof` this struct. */
    uint32_t flags;             /**< `CUSEAM_INSTANCE_` bits. */
    cuseam_log_function log;    /**< Default: no log. */
    void *log_user;             /**< Passed to `log`. */
    cuseam_log_level log_level; /**< The most detailed level to pass on. Default: warnings. */
    /** Use nothing newer than this CUDA driver API, such as 12000 for 12.0. Default: no cap. */
    uint32_t max_driver_version;
    /** Absolute paths of plugin folders or files, separated as in `PATH`. Default: `CUSEAM_PLUGIN_PATH`,
     * else the places relative to the core. */
    const char *plugin_path;
    /** The kernel cache's folder. Default: `CUSEAM_CACHE_DIR`, else `cuseam` in the user's cache folder. */
    const char *cache_dir;
    uint64_t cache_max_size; /**< The cache's size limit. Default: 1 GiB. */
    uint64_t staging_size;   /**< Most pinned memory a device takes for staging. Default: 64 MiB. */
    uint32_t
        staging_threads; /**< Most threads a device stages with, up to 64. Default: the CPUs, up to 12. */
    uint32_t reserved;   /**< Zero. */
} cuseam_instance_options;

/** Creates an instance. It loads no plugin and no driver until a call needs one. */
CUSEAM_API cuseam_status cuseam_instance_create(const cuseam_instance_options *options,
                                                cuseam_instance **instance);

/** Closes the instance's devices and releases all else that it owns. If part of that fails, the rest
 * still runs and the first failure is returned. Null does nothing. */
CUSEAM_API cuseam_status cuseam_instance_destroy(cuseam_instance *instance);

/** Whose driver a plugin or a device uses, and so what its native handles are. */
typedef uint32_t cuseam_vendor;
/** Values of #cuseam_vendor. */
enum {
    CUSEAM_VENDOR_OTHER = 0, /**< A third party's plugin. */
    CUSEAM_VENDOR_HOST = 1,  /**< The host device. */
    CUSEAM_VENDOR_CUDA = 2,  /**< NVIDIA. */
    CUSEAM_VENDOR_HIP = 3,   /**< AMD. */
    CUSEAM_VENDOR_MUSA = 4   /**< Moore Threads. */
};

/** One file that was tried as a plugin. Its strings are never null and live as long as the instance. */
typedef struct cuseam_plugin_info {
    uint32_t struct_size;    /**< `sizeof` this struct. */
    cuseam_status status;    /**< `CUSEAM_OK` if it loaded and its driver has a device. */
    const char *name;        /**< What selectors call it, such as "cuda". */
    const char *path;        /**< The file. */
    const char *reason;      /**< Why `status` is a failure, else empty. */
    const char *driver_path; /**< The driver library, if one was loaded. */
    cuseam_vendor vendor;    /**< Whose driver it uses. */
    uint32_t sdk_version;    /**< The SDK that built it: 12080 is 12.8. */
    uint32_t driver_version; /**< The driver API in use, after any cap; 0 without a driver. */
    uint32_t device_count;   /**< How many devices it lists. */
} cuseam_plugin_info;

/** Loads the plugins and counts the files tried, rejected ones too. Makes no driver call. */
CUSEAM_API cuseam_status cuseam_instance_plugin_count(cuseam_instance *instance, size_t *count);

/** Describes one of those files. This starts the plugin's driver, to learn whether it is usable. */
CUSEAM_API cuseam_status cuseam_instance_plugin_info(cuseam_instance *instance, size_t index,
                                                     cuseam_plugin_info *info);

CUSEAM_END_C_
#endif
