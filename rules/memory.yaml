# Exhausted memory on the device and the host, and full disks.

- id: torch-out-of-memory
  category: out-of-memory
  priority: 72
  title: PyTorch ran out of {device} memory[[ (asked for {requested})]]
  match: '\b(?P<device>XPU|CUDA|HIP) out of memory'
  extract:
    - 'Tried to allocate (?P<requested>[\d.]+ \w+)'
    - 'total capacity of (?P<total>[\d.]+ \w+)'
    - '(?P<total>[\d.]+ \w+) total capacity'
    - 'of which (?P<free>[\d.]+ \w+) is free'
    - '(?P<allowed>[\d.]+ \w+) allowed'
  in: both
  group_by: [device]
  why: >-
    The allocator could not get a block. If less is free than was requested, the test needs too much, holds on to
    tensors, or shares the card. If more is free, it hit a cap, such as that of set_per_process_memory_fraction or the
    limit on one allocation.
  next:
    # A request for gigabytes can fail on a healthy card.
    - &unhealthy-gpu
      when: {backend: xpu, alongside: device-lost}
      unless: {text: 'Tried to allocate [\d.]+ GiB'}
      do: >-
        This run also lost the device, and a GPU in that state refuses even small allocations. Reset it or
        restart the runner, and run again before you change the test.
    - when: {backend: xpu, text: 'allocate [\d.]+ [KM]iB.* GiB is free'}
      do: >-
        Less was asked for than the message says is free. Allocate one small tensor in a new process; if that
        fails too, show it one card (ZE_AFFINITY_MASK=0) or try another driver.
    - &one-large-buffer
      when: {backend: xpu, text: '(?i)allocate (?:(?:[4-9]|\d{2,})\.\d+ GiB|(?:4[3-9]\d{8}|429[5-9]\d{6}|4294967296|[5-9]\d{9}|\d{11,}) bytes)'}
      unless: {device: '(?i)max|pvc'}
      do: >-
        This one buffer is 4 GiB or more. If the card has that much free, the driver's limit on one allocation
        refused it: set UR_L0_ENABLE_RELAXED_ALLOCATION_LIMITS=1, or split the buffer.
    - >-
      Run the test alone on an idle card. If it passes, earlier tests or other workers hold the memory. If not,
      and it once passed, find what now uses more; otherwise shrink it or skip it on cards of this size.
    - when: {text: '[\d.]+ GiB is reserved by PyTorch but unallocated'}
      do: Gigabytes are reserved but unallocated, so try PYTORCH_ALLOC_CONF=expandable_segments:True.
  owner: test
  links:
    - https://github.com/intel/torch-xpu-ops/issues/3011
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/7477
    - https://github.com/intel/torch-xpu-ops/issues/1510
  examples:
    - message: 'torch.OutOfMemoryError: XPU out of memory. Tried to allocate 4.66 GiB. GPU 0 has a total capacity of 5.65 GiB of which 5.65 GiB is free.'
      source: https://github.com/intel/torch-xpu-ops/issues/3011
      facts: {free: 5.65 GiB, requested: 4.66 GiB, total: 5.65 GiB}
    - message: 'RuntimeError: XPU out of memory, please use `empty_cache` to release all unoccupied cached memory.'
      source: https://github.com/intel/torch-xpu-ops/issues/666

- id: allocation-too-large
  category: out-of-memory
  priority: 73
  title: One allocation is over the device's limit
  match:
    - '(?i)can ?NOT allocate memory block with size'
    - '(?i)exceed(?:ed|s) (?:the )?max(?:imum)? (?:size of memory (?:object )?allocation|(?:memory )?allocation size)'
  extract: 'Tried to allocate (?P<requested>[\d.]+ \w+)'
  in: both
  why: >-
    The device limits the size of one buffer, however much memory is free. On Arc A-series the limit is 4 GiB, and on
    integrated GPUs it can be less.
  next:
    - Split the buffer, with a smaller batch or sliced attention, or skip the test on these cards.
  owner: test
  links:
    - https://github.com/intel/intel-extension-for-pytorch/issues/325
    - https://github.com/intel/compute-runtime/issues/627
  examples:
    - message: 'Current platform can NOT allocate memory block with size larger than 4GB! Tried to allocate 7.03 GiB'
      source: https://github.com/simonlui/Docker_IPEX_ComfyUI/issues/11

- id: driver-out-of-device-memory
  category: out-of-memory
  priority: 70
  title: The driver ran out of device memory
  match: 'OUT_OF_DEVICE_MEMORY|MEM_OBJECT_ALLOCATION_FAILURE'
  status: [ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, CL_MEM_OBJECT_ALLOCATION_FAILURE]
  in: both
  why: >-
    The driver could not place a buffer or a kernel's scratch space on the card. It commits memory only when a
    kernel uses it, so the call that failed may be small and far from the allocation that filled the card.
    With memory to spare, suspect a driver bug, above all with several cards.
  next:
    - *unhealthy-gpu
    - unless: {backend: rocm}
      do: >-
        Run the test alone on one card (ZE_AFFINITY_MASK=0), and watch the card's memory. If it fills, shrink
        the test. If it passes, the cause is other workers or the second card. If it fails with memory to spare,
        try the previous driver and kernel.
    - when: {uses: pytorch}
      unless: {backend: rocm}
      do: Call torch.xpu.empty_cache() between tests. The driver cannot use what PyTorch has cached.
  known_bad:
    - name: driver
      versions: ['26.09', '1.14.37435', '37435']
      issue: https://github.com/intel/compute-runtime/issues/916
      when: {backend: xpu, os: linux}
      unless: {device: '(?i)max|pvc'}
      note: >-
        In a context that spans two Arc cards, allocations fail because of a bug in Linux before 7.1, and
        later drivers may show it too. Try NEOReadDebugKeys=1 ForceZeDeviceCanAccessPerReturnValue=0.
  owner: test or driver
  links:
    - https://github.com/intel/torch-xpu-ops/issues/1510
    - https://github.com/intel/torch-xpu-ops/issues/3155
  examples:
    - message: 'RuntimeError: Native API failed. Native API returns: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)'
      source: https://github.com/intel/intel-extension-for-pytorch/issues/854
    - message: 'RuntimeError: level_zero backend failed with error: 40 (UR_RESULT_ERROR_OUT_OF_RESOURCES)'
      output: "Error (ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)\nin zeCommandListAppendLaunchKernel\n) -> UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;"
      source: https://github.com/pytorch/pytorch/issues/191871

- id: driver-out-of-host-memory
  category: out-of-memory
  priority: 68
  title: The driver ran out of host memory
  match: 'OUT_OF_HOST_MEMORY'
  status: [ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, UR_RESULT_ERROR_OUT_OF_HOST_MEMORY, CL_OUT_OF_HOST_MEMORY]
  in: both
  why: >-
    The driver could not get or pin system memory. On an integrated GPU this is the same as a full device.
    With plenty of RAM free, suspect a limit on the process, or a driver that does not fit the system: it
    gives this code for other failures too.
  next:
    - >-
      Watch the host's memory while the test runs alone. If plenty is free and the smallest GPU program fails
      too, try another release of the driver.
    - when: {os: linux}
      do: Check `ulimit -l`, `ulimit -n` and the container's memory limit.
    - when: {os: windows}
      do: If committed memory is short, enlarge the page file.
  known_bad:
    - &host-mirror
      name: driver
      versions: ['>=26.09', '>=1.14.37435', '>=37435']
      issue: https://github.com/intel/compute-runtime/issues/953
      when: {backend: xpu, os: linux, device: '(?i)^(?:xpu)?$|bmg|battlemage|\bb\d\d|0xe2'}
      note: >-
        With two Battlemage cards visible, it pins as much host memory as is allocated on a card. Try
        NEOReadDebugKeys=1 EnableDeferBacking=0, or show the process one card.
  owner: environment or driver
  links:
    - https://github.com/ggml-org/llama.cpp/issues/25812
  examples:
    - 'RuntimeError: Native API failed. Native API returns: -6 (PI_ERROR_OUT_OF_HOST_MEMORY) -6 (PI_ERROR_OUT_OF_HOST_MEMORY)'

- id: device-out-of-memory
  category: out-of-memory
  priority: 65
  title: A device allocation failed
  match:
    - '\bOutOfMemoryError(?::|$)|Allocation is out of device memory'
    - '(?:CUDA (?:driver )?error|Triton Error \[(?:CUDA|HIP)\]|HIP error): out of memory'
    - 'CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|hipErrorOutOfMemory|CU[A-Z]+_(?:STATUS_)?ALLOC_FAILED'
    - 'can''t allocate (?P<requested_bytes>\d+) Bytes of memory on device|(?:failed|unable) to allocate SYCL\d* buffer'
    - 'OOM when allocating tensor|Allocator (?:\S+ )?ran out of memory|RESOURCE_EXHAUSTED: Out of memory'
    - 'device_bad_alloc|USMAllocationError|OutOfGPUMemoryError|ErrorOutOfDeviceMemory'
    - 'cuda runtime error \(2\) : out of memory|cannot allocate memory on device'
    - 'malloc_(?:device|shared)(?:\(\))? (?:failed|returned null)|\[drm\] VM worker error: -12'
    - '\b(?:cuda|hip)Malloc(?:Async|Managed)?(?:\(\))? failed(?:: out of memory|$)|USM allocation failed|Can not allocate \d+ bytes for USM'
  unless: 'ray\.exceptions\.OutOfMemoryError|OutOfMemoryError: out of resource'
  in: both
  why: >-
    The test needs more than the card has, earlier tests or other processes hold its memory, or one buffer is
    over the limit for a single allocation. A runtime that is wrongly set up can report this too.
  next:
    - *unhealthy-gpu
    - *one-large-buffer
    - >-
      Run the test alone on an idle card. If it passes, earlier tests or other workers hold the memory. If not,
      watch the card's memory. If that fills, find what uses more than before, or shrink the test; if it stays free,
      check the size that was asked for, and the job's driver, libraries and modules.
  owner: test
  examples:
    - 'RuntimeError: Allocation is out of device memory on current platform.'
    - message: "ggml_backend_sycl_buffer_type_alloc_buffer:\ncan't allocate 21583194624 Bytes of memory on device"
      source: https://github.com/intel/compute-runtime/issues/984
  counterexamples:
    - 'AssertionError: OutOfMemoryError not raised'
    - 'OutOfMemoryError: out of resource: triton_mm Required: 131072 Hardware limit:65536'

- id: host-out-of-memory
  category: out-of-memory
  priority: 63
  title: The host ran out of memory[[ (asked for {requested_bytes:bytes})]]
  match:
    - 'DefaultCPUAllocator: (?:can''t allocate|not enough) memory'
    - '(?:^|[ .])(?:_Array)?MemoryError(?::|$)|std::bad_alloc|: bad allocation|host_bad_alloc'
    - '\[Errno 12\]|Cannot allocate memory(?: \(12\)|$)|LLVM ERROR: out of memory|virtual memory exhausted'
    - 'paging file is too small|\[WinError (?:8|1455)\]|compiler is out of heap space'
    - 'Fail to allocate host memory from XPU HostAllocator|DFTI ERROR: Not enough memory|cannot allocate memory on host'
    - 'memory allocation of \d+ bytes failed|requires more system memory|lack of CPU swap space|exceeded \d+% memory budget'
  extract: 'tried to allocate (?P<requested_bytes>\d+) bytes'
  in: both
  why: >-
    An allocation in system memory failed. The job may need more than the host or a limit allows; an absurd size
    points at a wrong length or a mismatched library instead.
  next:
    - >-
      Run the test alone and watch its memory. If it passes, run fewer tests at a time; if memory fills, find what
      grows; if plenty is free, check the size that was asked for and the process's limits.
    - when: {text: '(?i)inductor'}
      do: Lower TORCHINDUCTOR_COMPILE_THREADS too.
    - when: {os: windows}
      do: If committed memory is short, enlarge the page file.
  owner: test or environment
  examples:
    - 'RuntimeError: [enforce fail at alloc_cpu.cpp:127] err == 0. DefaultCPUAllocator: can''t allocate memory: you tried to allocate 68719476736 bytes.'
    - 'MemoryError: std::bad_alloc'
  counterexamples:
    - 'AssertionError: MemoryError not raised'

- id: oom-killer
  category: out-of-memory
  priority: 74
  title: The system killed a process to free memory
  match:
    - '[Oo]ut of memory: Kill(?:ed)? process \d+(?: \((?P<process>[^)\n]+)\))?'
    - 'invoked oom-killer|oom-kill:|oom[-_]kill event|OOMKilled(?:[^"]|$)'
    - 'killed due to (?:the node running low on memory|memory pressure)|Killed signal terminated program (?P<process>\w+)'
  in: both
  why: >-
    The host, or the container's share of it, ran out of memory, and a process was killed with no chance to
    report. The largest process is chosen, which may not be the one that grew.
  next:
    - >-
      Watch the job's memory. If it keeps growing, look for a leak; if not, run fewer tests or compilers at a time, or
      raise the container's limit.
    - when: {os: linux}
      do: >-
        `dmesg` lists each process's size at the kill.
    - when: {uses: pytorch}
      do: MAX_JOBS and TORCHINDUCTOR_COMPILE_THREADS limit PyTorch's compilers.
  known_bad:
    - *host-mirror
  owner: environment
  examples:
    - 'Out of memory: Killed process 41872 (python) total-vm:98213404kB, anon-rss:61234560kB'
    - 'c++: fatal error: Killed signal terminated program cc1plus'

- id: out-of-memory
  category: out-of-memory
  priority: 25
  title: An allocation failed
  match:
    - '(?i:\bout of (?:\w+ )?memory|(?:not enough|insufficient) (?:[\w:]+ ){0,2}memory|(?:fail(?:ed)?|unable) to allocate|memory allocation failed|can(?:not|''t) allocate (?:\w+ )?memory)|\bOOM\b|_run_OOM\b'
    - '(?i:(?:could ?not|couldn.t|can not) allocate (?:\w+ )?memory|\bno (?:\w+ ){0,3}memory (?:is )?(?:available|left)|enough (?:GPU |free )?(?:V?RAM) to)|ResourceExhaustedError'
  requires: '(?i)(?:\A|error|exception|what\(\)).*(?:memory|allocat|\bOOM\b|_run_OOM|RAM to|ResourceExhausted)'
  unless:
    - 'not found in|static TLS|out of resource|to allocate resources|(?i:shared (?:local )?memory|local memory|scratch)'
    - 'AssertionError: (?:expected|assert)'
    - 'ResourceExhaustedError.*open files'
    - '(?i)(?:fail(?:ed)?|unable) to allocate (?:an? |any |the )?(?:\w+ )?(?:port|IP|IP address|pty|tty|pseudo.terminal)s?\b'
  in: both
  why: Either the work needs more than there is or than a limit allows, or something else holds the memory.
  next:
    - *unhealthy-gpu
    - *one-large-buffer
    - when: {text: '\bMPS backend out of'}
      do: >-
        This is the cap that PyTorch sets on Apple's GPU memory. If the message shows almost nothing allocated,
        MPS does not work on this machine, as on virtual macOS runners: use the CPU. Otherwise shrink the work.
    - when: {uses: gpu}
      unless: {text: '\bMPS backend out of'}
      do: Run the test alone while watching the host's memory and the card's, to see which one fills.
    - unless: {text: 'MPS backend|(?i:gpu|xpu|cuda|sycl|device)'}
      do: Run the test alone while watching its memory. If plenty is free, check the size that was asked for.
  owner: test
  examples:
    - 'RuntimeError: Not enough memory to allocate the workspace'
    - 'eager_1st_run_OOM'
    - 'RuntimeError: MPS backend out of memory (MPS allocated: 0 bytes, other allocations: 0 bytes, max allowed: 7.93 GB).'
    - 'RuntimeError: No or negligible GPU memory available for the loss'

- id: memory-short
  category: out-of-memory
  priority: -1
  general: true
  strikes_anywhere: false
  title: The work asked for more memory than it could get
  match:
    - '(?i)\b(?:memory|V?RAM)(?: (?:pool|limit|quota|budget))? (?:is |was |has been )?(?:exhausted|exceeded)|\b(?:exceed(?:s|ed)|larger than) (?:the )?(?:(?:free|available|total|job|device|GPU|physical) )+(?:memory|V?RAM)\b'
    - '(?i)\b(?:not|n.t|too (?:large|big) to) fit (?:in|into|on) (?:the )?(?:\w+ ){0,2}(?:memory|V?RAM)\b|\b(?:out of|not enough|insufficient) (?:\w+ )?V?RAM\b'
    - '(?i)\b(?:cuda|hip)?malloc(?:\(\))? (?:\w+ )?failed|\b(?:can.?no?t|can.t|failed to|unable to) (?:malloc|alloc) (?:\d|(?:\w+ )?(?:buffer|memory))|(?:\b(?:memory|buffer|tensor)|\A\w+Error:) allocation (?:error|fail)'
  unless: '\A(?:AssertionError: )?assert |" does not match "|(?i:(?:shared|local|constant) memory|scratch|\bif\b)'
  why: Either it needs more than there is or than a limit allows, or something else holds the memory.
  next:
    - Run it alone while watching the memory. If plenty stays free, check the size that was asked for and the job's limits.
  owner: test or environment
  examples:
    - 'ValueError: Model does not fit in GPU memory'

- id: shared-memory-full
  category: environment
  priority: 71
  title: /dev/shm has no room for a segment
  match:
    - 'Insufficient space in /dev/shm|insufficient shared memory \(shm\)|workers are out of shared memory'
    - 'unable to (?:write to|allocate shared memory\(shm\) for) file </torch_|(?:creating|extend) (?:shared memory segment )?/dev/shm'
  extract: '(?P<required>[\d.]+ \w+) required, (?P<free>[\d.]+ \w+) free'
  in: both
  why: Processes pass data through /dev/shm, and Docker gives it only 64 MiB by default. This is host memory.
  next:
    - >-
      Look at `df /dev/shm`. If it is small, start the container with --shm-size=16g or --ipc=host (in Kubernetes,
      an emptyDir with medium Memory). If it is large and full, look for segments that earlier runs left.
  owner: environment
  examples:
    - message: 'RuntimeError: Insufficient space in /dev/shm: 160 MiB required, 64 MiB free. Increase /dev/shm (e.g. --shm-size or --ipc=host).'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/7763
      facts: {free: 64 MiB, required: 160 MiB}

- id: disk-full
  category: environment
  priority: 70
  title: A disk or quota is full
  match:
    - 'No space left on device|Disk quota exceeded|[Nn]ot enough (?:free disk )?space on the disk'
    - '(?i:(?:not enough|insufficient|out of|no) (?:free )?disk ?space|disk is full)|\bENOSPC\b'
  in: both
  why: >-
    A write failed for lack of space or inodes. Caches and downloads grow without limit on a runner that is
    never cleaned, and files cut short now can fail later runs.
  next:
    - unless: {os: windows}
      do: Find the full volume with df -h and df -i.
    - when: {os: windows}
      do: Find the full drive with Get-PSDrive.
    - when: {kernel: triton}
      do: Nothing empties the caches of compiled kernels. TRITON_CACHE_DIR moves them.
  owner: environment
  examples:
    - message: "/usr/bin/ld: final link failed: No space left on device\ncollect2: error: ld returned 1 exit status"
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/3097
    - 'Error: Available diskspace is less than 70 percent. Not enough diskspace.'
