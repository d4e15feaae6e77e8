/** @file
 * Run-time compilation, the compilers that were found, and the kernel cache.
 */
#ifndef CUSEAM_COMPILE_H
#define CUSEAM_COMPILE_H

#include <cuseam/handles.h>
#include <cuseam/status.h>

CUSEAM_BEGIN_C_

/** The most bytes in a source or in one header. */
#define CUSEAM_MAX_SOURCE_SIZE 67108864
/** The most entries in each list of a #cuseam_source. */
#define CUSEAM_MAX_SOURCE_LIST 4096

/** A header that is given in memory. */
typedef struct cuseam_header {
    const char *name;   /**< As `#include` spells it. */
    const char *text;   /**< Its contents. */
    uint64_t text_size; /**< Default: up to the first zero byte. */
} cuseam_header;

/** Bits of cuseam_source::flags. */
enum {
    /** Lets the source use its target's own features, which later GPUs lack: sm_90 becomes sm_90a. It is a
     * plain compile where the GPU or the compiler has no such target. */
    CUSEAM_SOURCE_ARCH_SPECIFIC = 1,
    /** For cuseam_link(): `text` and `text_size`, or `path`, hold code that was compiled for linking, as by
     * `nvcc -rdc=true`: PTX, a cubin, a fatbin, LTO-IR, or an ELF object or static library. */
    CUSEAM_SOURCE_OBJECT = 2
};

/** What to compile. Give `text` or `path`. Either may be in any encoding that an editor writes. */
typedef struct cuseam_source {
    uint32_t struct_size;                /**< `sizeof` this struct. */
    uint32_t reserved;                   /**< Zero. */
    const char *name;                    /**< What the log calls it. Default: `path`, or "source.cu". */
    const char *text;                    /**< The source itself. */
    uint64_t text_size;                  /**< Default: up to the first zero byte. */
    const char *path;                    /**< A file. Its folder is searched for `#include "..."`. */
    const cuseam_header *headers;        /**< Found before any file of the same name. */
    size_t header_count;                 /**< Length of `headers`. */
    const char *const *include_dirs;     /**< Folders to search, in order. */
    size_t include_dir_count;            /**< Length of `include_dirs`. */
    const char *const *defines;          /**< Each "NAME" or "NAME=VALUE". */
    size_t define_count;                 /**< Length of `defines`. */
    const char *const *options;          /**< Each one option of the compiler, such as "--use_fast_math". */
    size_t option_count;                 /**< Length of `options`. */
    const char *const *name_expressions; /**< C++ kernels and globals to find later: "ns::sum<float>". */
    size_t name_expression_count;        /**< Length of `name_expressions`. */
    uint32_t flags;                      /**< `CUSEAM_SOURCE_` bits. */
    uint32_t reserved2;                  /**< Zero. */
} cuseam_source;

/** The form of compiled code. */
typedef uint32_t cuseam_code_format;
/** Values of #cuseam_code_format. */
enum {
    CUSEAM_CODE_BEST = 0,    /**< A cubin, or PTX when the GPU is newer than the compiler. */
    CUSEAM_CODE_MACHINE = 1, /**< A cubin, or another vendor's code object. */
    CUSEAM_CODE_PTX = 2      /**< PTX text. */
};

/** What to compile for. Give `arch` or `device`; with neither, it is the first GPU. */
typedef struct cuseam_target {
    uint32_t struct_size;      /**< `sizeof` this struct. */
    cuseam_code_format format; /**< Default: the best. */
    const char *arch;          /**< Such as "sm_90" or "gfx90a". Alone, it needs no GPU and no driver. */
    cuseam_device *device;     /**< The compiler is chosen to suit its GPU and driver. */
} cuseam_target;

/** Compiled code with its log and lowered names. */
typedef struct cuseam_binary cuseam_binary;

/** Compiles, or takes the result from the cache. On `CUSEAM_ERROR_COMPILE` the message has the start of
 * the compiler's log, and the log callback gets all of it. */
CUSEAM_API cuseam_status cuseam_compile(cuseam_instance *instance, const cuseam_source *source,
                                        const cuseam_target *target, cuseam_binary **binary);

/** Compiles sources that call each other's `__device__` functions and links them, with any objects among
 * them, into one binary of machine code, all through the cache. nvJitLink optimises across the sources.
 * Without it the driver of the target's `device` links them as they are; with neither it is
 * `CUSEAM_ERROR_NO_COMPILER`. Inputs that do not link give `CUSEAM_ERROR_COMPILE`, with the log as for
 * cuseam_compile(). */
CUSEAM_API cuseam_status cuseam_link(cuseam_instance *instance, const cuseam_source *const *sources,
                                     size_t count, const cuseam_target *target, cuseam_binary **binary);

/** What the cache did for a compile. */
typedef uint32_t cuseam_cache_result;
/** Values of #cuseam_cache_result. */
enum {
    CUSEAM_CACHE_OFF = 0,  /**< It is turned off, or its folder cannot be used. */
    CUSEAM_CACHE_MISS = 1, /**< The compiler ran. */
    CUSEAM_CACHE_HIT = 2   /**< The compiler was not loaded. */
};

/** A binary's contents. The pointers are never null and live as long as the binary. */
typedef struct cuseam_binary_info {
    uint32_t struct_size;      /**< `sizeof` this struct. */
    cuseam_code_format format; /**< Machine code or PTX. */
    const void *code;          /**< What cuseam_module_load() takes. */
    uint64_t code_size;        /**< For PTX, without the zero byte that follows it. */
    const char *log;           /**< The compiler's warnings. */
    const char *arch;          /**< What it was compiled for. */
    const char *compiler_path; /**< The compiler's library. */
    uint32_t compiler_version; /**< 12080 is 12.8. */
    cuseam_cache_result cache; /**< Hit, miss or off. */
    /** The files that it was made from: the source's `path`, then every header that was read, the
     * SDK's too. A relative path starts at the compile's working directory. */
    const char *const *files;
    size_t file_count; /**< Length of `files`. A plugin of 1.0 lists none. */
} cuseam_binary_info;

/** Describes a binary. */
CUSEAM_API cuseam_status cuseam_binary_get_info(cuseam_instance *instance, cuseam_binary *binary,
                                                cuseam_binary_info *info);

/** Gives the symbol for one of the source's name expressions, for code that you save and load later.
 * The text lives as long as the binary. */
CUSEAM_API cuseam_status cuseam_binary_lowered_name(cuseam_instance *instance, cuseam_binary *binary,
                                                    const char *expression, const char **lowered);

/** Releases a binary. Modules that were loaded from it stay. */
CUSEAM_API cuseam_status cuseam_binary_destroy(cuseam_instance *instance, cuseam_binary *binary);

/** One compiler that was found. Its strings are never null and live as long as the instance. */
typedef struct cuseam_compiler_info {
    uint32_t struct_size;    /**< `sizeof` this struct. */
    uint32_t version;        /**< 12080 is 12.8; 0 if it cannot be told. */
    const char *plugin;      /**< The name of the plugin that uses it. */
    const char *path;        /**< Its library. */
    const char *include_dir; /**< The SDK headers that go with it, or empty. */
    const char *reason;      /**< Why it is or is not the choice. */
    cuseam_status status;    /**< `CUSEAM_OK` if it can be used. */
    uint32_t chosen;         /**< 1 if it compiles for the plugin's first GPU, or without a GPU. */
} cuseam_compiler_info;

/** Starts every plugin's driver, looks for compilers and counts them, unusable ones too. */
CUSEAM_API cuseam_status cuseam_instance_compiler_count(cuseam_instance *instance, size_t *count);

/** Describes one of those compilers. */
CUSEAM_API cuseam_status cuseam_instance_compiler_info(cuseam_instance *instance, size_t index,
                                                       cuseam_compiler_info *info);

/** The state of the kernel cache. Its strings are never null and live as long as the instance. */
typedef struct cuseam_cache_info {
    uint32_t struct_size; /**< `sizeof` this struct. */
    uint32_t enabled;     /**< 1 if compiles use it. */
    const char *path;     /**< Its folder. */
    const char *reason;   /**< Why it is not used, else empty. */
    uint64_t entry_count; /**< Entries in it. */
    uint64_t size;        /**< Their bytes. */
    uint64_t max_size;    /**< The limit, past which the least recently used go. */
} cuseam_cache_info;

/** Describes the cache, which all plugins share. Needs a plugin, but no driver. */
CUSEAM_API cuseam_status cuseam_cache_get_info(cuseam_instance *instance, cuseam_cache_info *info);

/** Removes the cache's entries, and no other file. */
CUSEAM_API cuseam_status cuseam_cache_clear(cuseam_instance *instance);

CUSEAM_END_C_
#endif
