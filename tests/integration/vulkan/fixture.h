/* Vulkan beside cuseam: a real GPU with CUSEAM_TEST_DEVICE=cuda, else lavapipe and a fake driver that has its
   UUID. A complaint of the validation layers fails the test. */
#ifndef VULKAN_FIXTURE_H
#define VULKAN_FIXTURE_H

#include "open_handles.h"
#include "vulkan-frames/engine.h"
#include "work.h"

#define VK_OK(call) OK(cuseam_vulkan_status(call, #call))
#define VULKAN_SUITE(name) TestSuite(name, .init = vulkan_open, .fini = vulkan_close, .timeout = TEST_TIMEOUT)
#define INVALID CUSEAM_ERROR_INVALID_ARGUMENT
#define UNSUPPORTED CUSEAM_ERROR_UNSUPPORTED

enum { COPIES = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT, STAGING_SIZE = 8 << 20 };

extern vulkan_engine engine;
extern cuseam_vulkan vulkan;
extern OpaqueCUstream stream;
extern engine_buffer staging; /* on the host */

void vulkan_open(void);
void vulkan_close(void);

/* Each skips the test, saying why. */
void require_gpu(const char *reason);
void require_semaphores(void);

/* A 2D image for copies, of one level and one layer. */
VkImageCreateInfo image_info(VkFormat format, uint32_t width, uint32_t height);

/* Commands that copy between a shared buffer and `staging`. */
VkCommandBuffer record_staging_copy(VkBuffer shared, VkDeviceSize size, bool to_shared);

/* Memory that the app allocates. `dedicated` may be null. */
cuseam_vulkan_allocation allocate_exportable(VkMemoryRequirements needs,
                                             const VkMemoryDedicatedAllocateInfo *dedicated);

/* Compiles `text` and finds a kernel, or skips without a compiler. */
OpaqueCUfunction compile_kernel(const char *text, const char *name);

#endif
