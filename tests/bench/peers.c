#include "peers.h"

#include "base/os/library.h"
#include "base/os/platform.h"

const bench_peers *bench_load_peers(void) {
    char *path = bench_build_path("lib/bench-peers" SEAM_LIBRARY_SUFFIX);
    seam_library *library = NULL;
    const bool loaded = seam_library_open(path, &library) == CUSEAM_OK;
    free(path);
    const bench_peers *peers =
        loaded ? ((bench_peers_entry)seam_library_function(library, "peers_entry"))() : NULL;
    if (!peers)
        bench_skip_case("the CUDA runtime and CUB", loaded ? "the runtime does not start on this driver"
                                                           : "they need nvcc and the target 'benchmarks'");
    return peers;
}
