#define VK_NO_PROTOTYPES
#include <cuseam/vulkan.h>

#if defined(CUDA_VERSION) || defined(CUDART_VERSION)
#error "cuseam/vulkan.h pulled in the CUDA SDK"
#endif

extern const char *const extension_names[];
const char *const extension_names[] = {CUSEAM_VULKAN_DEVICE_EXTENSIONS};
