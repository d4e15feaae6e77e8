#define VK_NO_PROTOTYPES
#include <cuseam/vulkan.h>

#include <assert.h>

#if defined(CUDA_VERSION) || defined(CUDART_VERSION)
#error "cuseam/vulkan.h pulled in the CUDA SDK"
#endif

extern const char *const extension_names[];
const char *const extension_names[] = {CUSEAM_VULKAN_DEVICE_EXTENSIONS};

/* The numbers and sizes that the helpers hold for newer structs are Vulkan's, as far as these headers know.
 */
#define SAME(ours, theirs) static_assert((long)(ours) == (long)(theirs), #theirs)
#define ENDS_AT(type, last, size)                                                                            \
    SAME(offsetof(cuseam_vulkan_link_, first_member) + (size), offsetof(type, last) + sizeof((type *)0)->last)
ENDS_AT(VkImageStencilUsageCreateInfo, stencilUsage, 4);
SAME(sizeof(cuseam_vulkan_link_), sizeof(VkImageFormatListCreateInfo));
#ifdef VK_KHR_maintenance5
SAME(CUSEAM_VULKAN_BUFFER_USAGE_2_, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR);
ENDS_AT(VkBufferUsageFlags2CreateInfoKHR, usage, 8);
#endif
#ifdef VK_KHR_video_queue
SAME(CUSEAM_VULKAN_VIDEO_PROFILES_, VK_STRUCTURE_TYPE_VIDEO_PROFILE_LIST_INFO_KHR);
SAME(sizeof(cuseam_vulkan_link_), sizeof(VkVideoProfileListInfoKHR));
#endif
#ifdef VK_EXT_image_compression_control
SAME(CUSEAM_VULKAN_COMPRESSION_, VK_STRUCTURE_TYPE_IMAGE_COMPRESSION_CONTROL_EXT);
SAME(CUSEAM_VULKAN_FIXED_RATE_,
     VK_IMAGE_COMPRESSION_FIXED_RATE_DEFAULT_EXT | VK_IMAGE_COMPRESSION_FIXED_RATE_EXPLICIT_EXT);
SAME(sizeof(cuseam_vulkan_link_), sizeof(VkImageCompressionControlEXT));
#endif
#ifdef VK_NV_optical_flow
SAME(CUSEAM_VULKAN_OPTICAL_FLOW_, VK_STRUCTURE_TYPE_OPTICAL_FLOW_IMAGE_FORMAT_INFO_NV);
ENDS_AT(VkOpticalFlowImageFormatInfoNV, usage, 4);
#endif
#ifdef VK_EXT_descriptor_buffer
SAME(CUSEAM_VULKAN_BUFFER_DESCRIPTOR_REPLAY_, VK_BUFFER_CREATE_DESCRIPTOR_BUFFER_CAPTURE_REPLAY_BIT_EXT);
SAME(CUSEAM_VULKAN_IMAGE_DESCRIPTOR_REPLAY_, VK_IMAGE_CREATE_DESCRIPTOR_BUFFER_CAPTURE_REPLAY_BIT_EXT);
#endif
#ifdef VK_EXT_descriptor_heap
SAME(CUSEAM_VULKAN_DESCRIPTOR_HEAP_, VK_BUFFER_USAGE_DESCRIPTOR_HEAP_BIT_EXT);
#endif
