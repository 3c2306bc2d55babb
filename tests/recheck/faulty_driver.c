/* Intel's driver with a few calls replaced, as $FAULT says. Level Zero's loader takes it through
 * ZE_ENABLE_ALT_DRIVERS, and finds every other table in the real driver, which this links to.
 * A simulated GPU runs nothing, so the kernel's write is imitated here. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <level_zero/ze_ddi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATCH(Name, type)                                                                 \
  static void patch_##Name(type *table);                                                  \
  ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version, type *table) {         \
    void *driver = dlopen("libze_intel_gpu.so.1", RTLD_NOW);                              \
    __typeof__(zeGet##Name##ProcAddrTable) *get = dlsym(driver, __func__);                \
    ze_result_t result = get(version, table);                                             \
    patch_##Name(table);                                                                  \
    return result;                                                                        \
  }                                                                                       \
  static void patch_##Name(type *table)

static int is(const char *fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static uint32_t seed, *word;
static ze_pfnKernelSetArgumentValue_t real_set_argument;

static ze_result_t set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                                const void *value) {
  if (index == 1)
    seed = *(const uint32_t *)value;
  return real_set_argument(kernel, index, size, value);
}

PATCH(Kernel, ze_kernel_dditable_t) {
  real_set_argument = table->pfnSetArgumentValue;
  table->pfnSetArgumentValue = set_argument;
}

static ze_result_t copy(ze_command_list_handle_t list, void *to, const void *from, size_t size,
                        ze_event_handle_t signal, uint32_t count, ze_event_handle_t *events) {
  word = to;
  return ZE_RESULT_SUCCESS;
}

PATCH(CommandList, ze_command_list_dditable_t) { table->pfnAppendMemoryCopy = copy; }

static ze_result_t synchronize(ze_command_queue_handle_t queue, uint64_t timeout) {
  fputs("crash output of the driver\n", stderr);
  if (is("segfault"))
    *(volatile int *)NULL = 0;
  if (is("abort"))
    abort();
  if (is("exit"))
    _exit(0);
  while (is("hang"))
    pause();
  if (is("lost"))
    return ZE_RESULT_ERROR_DEVICE_LOST;
  *word = 3 * seed + is("wrong");
  return ZE_RESULT_SUCCESS;
}

PATCH(CommandQueue, ze_command_queue_dditable_t) { table->pfnSynchronize = synchronize; }

/* This driver has no physical memory. Later ones want a multiple of the size's own page. */
static ze_pfnVirtualMemQueryPageSize_t page_size;

PATCH(VirtualMem, ze_virtual_mem_dditable_t) { page_size = table->pfnQueryPageSize; }

static ze_result_t create_physical(ze_context_handle_t context, ze_device_handle_t device,
                                   ze_physical_mem_desc_t *wanted, ze_physical_mem_handle_t *out) {
  size_t page;
  page_size(context, device, wanted->size, &page);
  return wanted->size % page ? ZE_RESULT_ERROR_UNSUPPORTED_SIZE : ZE_RESULT_SUCCESS;
}

PATCH(PhysicalMem, ze_physical_mem_dditable_t) { table->pfnCreate = create_physical; }

static ze_pfnInit_t real_init;

static ze_result_t init(ze_init_flags_t flags) {
  if (is("permissions"))
    return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
  return is("version") ? ZE_RESULT_ERROR_UNSUPPORTED_VERSION : real_init(flags);
}

PATCH(Global, ze_global_dditable_t) {
  real_init = table->pfnInit;
  table->pfnInit = init;
}

/* Later drivers have this extension. It takes the driver's own handle, and writes no final zero. */
static ze_driver_handle_t own_driver;

static ze_result_t version_string(ze_driver_handle_t driver, char *text, size_t *size) {
  memcpy(text, "1.14.36300+8", 12);
  return driver == own_driver ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
}

static ze_result_t extension(ze_driver_handle_t driver, const char *name, void **address) {
  own_driver = driver;
  *address = version_string;
  return strcmp(name, "zeIntelGetDriverVersionString") ? ZE_RESULT_ERROR_INVALID_ARGUMENT : 0;
}

PATCH(Driver, ze_driver_dditable_t) { table->pfnGetExtensionFunctionAddress = extension; }
