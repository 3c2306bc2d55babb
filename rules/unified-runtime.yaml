# Codes of Unified Runtime, of PI before it, and of OpenCL, that need more than their name.

- id: out-of-resources
  category: runtime
  priority: 41
  title: The device ran out of some resource
  subject: The device ran out of some resource in {subject}
  status: '*_OUT_OF_RESOURCES'
  in: both
  wrapper: [out-of-memory, resource-limit, device-lost]
  why: >-
    The code does not say which. It is given for exhausted device memory, for a kernel with too much local
    or scratch memory, and for work sent to the wrong device. OpenCL also gives it after a GPU fault.
  next:
    - when: {alongside: device-lost}
      do: >-
        This run also lost the device, and a GPU in that state gives this error for any call. Reset it or
        restart the runner, and run again.
    - >-
      Run the test alone with smaller tensors. If it passes, it was memory. If it fails at any size, check
      that all buffers are on the kernel's device and that its local memory fits, and try another driver.
    - when: {os: linux}
      do: Look for a GPU fault or hang in `dmesg -T`, which gives this code too.
    - unless: {text: '\bCL_OUT_OF'}
      do: UR_L0_DEBUG=1 shows the Level Zero call and code beneath it.
  owner: test or driver
  links: https://github.com/intel/llvm/issues/21413
  examples:
    - message: 'RuntimeError: level_zero backend failed with error: 40 (UR_RESULT_ERROR_OUT_OF_RESOURCES)'
      source: https://github.com/intel/llm-scaler/issues/382
    - message: 'RuntimeError: UR backend failed. UR backend returns:40 (UR_RESULT_ERROR_OUT_OF_RESOURCES)'
      source: https://github.com/intel/torch-xpu-ops/issues/2444
    - 'RuntimeError: Native API failed. Native API returns: -5'

- id: device-not-available
  category: runtime
  priority: 41
  title: The device is not available
  status: ['*_DEVICE_NOT_AVAILABLE', '*_DEVICE_IN_LOW_POWER_STATE', PI_ERROR_DEVICE_NOT_FOUND]
  in: both
  wrapper: [device-lost, out-of-memory]
  why: >-
    PI had no code for a lost device, and gave DEVICE_NOT_FOUND or, in later releases, DEVICE_NOT_AVAILABLE.
    In the middle of a run, suspect a GPU hang or reset. At start-up the device is missing, asleep or held by
    someone else.
  next:
    - >-
      Run sycl-ls. If it lists no GPU, mend the driver or the device selector. If it does, the GPU was
      probably reset: run the first failing test alone.
    - when: {os: linux}
      do: >-
        `dmesg -T` shows a reset.
    - when: {os: windows}
      do: Event Viewer's System log shows a reset of the display driver.
  owner: driver
  probe: device
  links:
    - https://github.com/intel/llvm/issues/10894
  examples:
    - message: 'Native API failed. Native API returns: -2 (PI_ERROR_DEVICE_NOT_AVAILABLE) -2 (PI_ERROR_DEVICE_NOT_AVAILABLE)'
      source: https://github.com/intel/intel-extension-for-pytorch/issues/643
    - message: 'RuntimeError: Native API failed. Native API returns: -2 (PI_ERROR_DEVICE_NOT_AVAILABLE) -2 (PI_ERROR_DEVICE_NOT_AVAILABLE)'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1361
    - message: 'Native API failed. Native API returns: -1 (PI_ERROR_DEVICE_NOT_FOUND) -1 (PI_ERROR_DEVICE_NOT_FOUND)'
      source: https://github.com/intel/llvm/issues/10894

- id: allocation-size-rejected
  category: runtime
  priority: 40
  title: The driver rejected the size of an allocation
  status: ['*_INVALID_USM_SIZE', '*_INVALID_BUFFER_SIZE', '*_UNSUPPORTED_SIZE']
  in: both
  wrapper: [runtime, out-of-memory]
  why: >-
    The size is zero, is not a multiple of the page size, or is over the device's limit for one allocation,
    which is 4 GiB on Arc A-series.
  next:
    - >-
      Run with SYCL_UR_TRACE=2 to see the call and its size. From 4 GiB on, try
      UR_L0_ENABLE_RELAXED_ALLOCATION_LIMITS=1 or split the buffer.
    - If the call is zePhysicalMemCreate, `xputriage recheck --probe virtual-memory` compares the page sizes.
  owner: test or library
  examples:
    - 'RuntimeError: Triton Error [ZE]: 0x78000009'
