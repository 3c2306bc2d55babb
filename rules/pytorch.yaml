# PyTorch: operators, dtypes and features that XPU lacks.

- id: torch-operator-missing
  category: unsupported
  priority: 55
  title: No XPU kernel for {operator}
  match: 'The operator ''(?P<operator>[^''\s]+)'' is not current(?:ly)? implemented for the XPU'
  in: both
  group_by: [operator]
  why: >-
    PyTorch knows the operator, but nothing registers an XPU kernel for it and the CPU fallback is off. When
    this starts overnight, upstream usually added the operator, or a test of it.
  next:
    - Skip the tests and ask for {operator} in intel/torch-xpu-ops.
    - >-
      To run the rest of the test meanwhile, set PYTORCH_ENABLE_XPU_FALLBACK=1. It runs the operator on the
      CPU, so a pass says nothing about XPU.
  owner: torch-xpu-ops
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2254
    - https://github.com/intel/torch-xpu-ops/issues/2309
  examples:
    - message: 'NotImplementedError: The operator ''aten::cholesky.out'' is not currently implemented for the XPU device.'
      source: https://github.com/intel/torch-xpu-ops/issues/2254

- id: torch-operator-backend
  category: unsupported
  priority: 54
  title: No {backend} kernel for {operator}
  match: 'Could not run ''(?P<operator>[^''\s]+)'' with arguments from the ''(?P<backend>\w+)'' backend'
  in: both
  group_by: [operator, backend]
  why: >-
    The dispatcher has no kernel for this operator and this kind of tensor. SparseXPU, QuantizedXPU and
    NestedTensorXPU each need kernels of their own. A CPU back end in an XPU test means that a fallback sent
    a GPU-only operator to the CPU.
  next:
    - >-
      Skip the tests, and ask the project that defines {operator} for a kernel (intel/torch-xpu-ops for
      aten).
    - For a torchvision or torchaudio operator, install that package from the same XPU index as torch.
  owner: torch-xpu-ops
  links:
    - https://github.com/intel/torch-xpu-ops/issues/246
  examples:
    - message: 'NotImplementedError: Could not run ''aten::view_as_complex'' with arguments from the ''SparseXPU'' backend.'
      source: https://github.com/intel/torch-xpu-ops/issues/2618
    - message: 'NotImplementedError: Could not run ''aten::_thnn_fused_gru_cell'' with arguments from the ''CPU'' backend.'
      source: https://github.com/intel/torch-xpu-ops/issues/584

- id: torch-dispatch-stub
  category: unsupported
  priority: 54
  title: An operator has no XPU kernel behind its dispatch stub
  match: 'DispatchStub: (?:missing kernel for|unsupported device type) ?(?P<device>\w*)'
  in: both
  why: >-
    The operator is enabled for the device, but no kernel is registered for the stub that it calls. It reads
    like an internal assertion, but is a missing kernel, or a PyTorch and a torch-xpu-ops that do not belong
    together.
  next:
    - >-
      Run with TORCH_SHOW_CPP_STACKTRACES=1 to name the stub, then look for its REGISTER_XPU_DISPATCH in
      torch-xpu-ops.
    - Compare the torch-xpu-ops commit with the one pinned in PyTorch's third_party/xpu.txt.
  owner: torch-xpu-ops
  examples:
    - message: 'RuntimeError: false INTERNAL ASSERT FAILED at "DispatchStub.cpp":275, please report a bug to PyTorch. DispatchStub: missing kernel for xpu'
      source: https://github.com/intel/torch-xpu-ops/issues/2645

- id: torch-kernel-dtype
  category: unsupported
  priority: 54
  title: '{kernel} is not implemented for {dtype}'
  match: '(?P<kernel>[\w.:]+)\\?"? not implemented for \\?''(?P<dtype>[\w:<>]+)'
  in: both
  group_by: [kernel]
  why: >-
    The kernel exists but is not built for this dtype. When this starts overnight, upstream usually added
    the dtype to the CUDA kernel and to the operator's OpInfo, whose list XPU tests reuse.
  next:
    - >-
      Add the dtype to the AT_DISPATCH macro named "{kernel}" in torch-xpu-ops, or skip the tests for that
      dtype.
    - If the call fails on CPU and CUDA too, the caller is at fault. Cast the input first.
  owner: torch-xpu-ops
  links:
    - https://github.com/intel/torch-xpu-ops/issues/4751
    - https://github.com/intel/torch-xpu-ops/issues/2376
  examples:
    - message: 'NotImplementedError: "angle_xpu" not implemented for ''Half'''
      source: https://github.com/intel/torch-xpu-ops/issues/4751
    - message: 'RuntimeError: "avg_pool2d_xpu" not implemented for ''Long'''
      source: https://github.com/intel/torch-xpu-ops/issues/918
  counterexamples:
    - 'AssertionError: ""abs_cpu" not implemented for ''Bool''" does not match "expected a tensor"'

- id: torch-dtype-unsupported
  category: unsupported
  priority: 36
  title: An operator rejects {dtype|the dtype}
  match:
    - 'Error: [^\n]*(?i:unsupported|not support(?:ed)?) (?:\w+ )?(?i:dtype|data ?type|scalar ?type)'
    - 'Error: [^\n]*(?i:dtypes?|data ?type)[^\n.]* (?:is |are )?(?:not (?:currently |yet )?|un)supported'
    - '(?:FFT|DFT) doesn.t support tensors? of type'
    - 'Got unsupported ScalarType'
  extract: '(?i:unsupported (?:dtype|data ?type|scalar ?type)|tensors? of type):? (?:torch\.)?(?P<dtype>\w+)'
  in: both
  group_by: [dtype]
  why: >-
    The operator, or the library behind it, does not accept this dtype. Half and bfloat16 FFTs, float8 and
    integer matrix products are the usual gaps, and tests copied from CUDA assume CUDA's list.
  next:
    - >-
      Cast the input to float32 to confirm, then skip that dtype for XPU (dtypesIfXPU in the OpInfo) and ask
      for it in intel/torch-xpu-ops.
  owner: torch-xpu-ops
  examples:
    - message: 'RuntimeError: Unsupported dtype Half'
      source: https://github.com/intel/torch-xpu-ops/issues/2615
    - message: 'RuntimeError: MKL FFT doesn''t support tensor of type'
      source: https://github.com/intel/torch-xpu-ops/issues/3144

- id: torch-opinfo-dtypes
  category: unsupported
  priority: 30
  title: OpInfo lists the wrong dtypes for an operator
  match: 'The supported dtypes for (?P<operator>\S+) on device type \w+ are incorrect'
  why: >-
    test_dtypes tried every dtype and got a different set from the one that the OpInfo declares. "Did not
    work" in the message is a gap in the kernel; "worked but are not listed" is only a stale list.
  next:
    - >-
      Read the dtype lists that follow the message, and correct the operator's dtypesIfXPU or backward
      dtypes to match.
  owner: test
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2673
    - https://github.com/intel/torch-xpu-ops/issues/1896
  examples:
    - message: 'AssertionError: The supported dtypes for _refs.fft.fft2 on device type xpu are incorrect!'
      source: https://github.com/intel/torch-xpu-ops/issues/2673

- id: fp64-unsupported
  category: unsupported
  priority: 78
  title: The device has no float64
  match:
    - '(?i)double(?: precision)? type is not supported on this platform'
    - '(?i)aspect(?:::| )fp64 is not supported|does not (?:have|support) (?:the )?(?:aspect(?:::| ))?fp64'
    - '(?i)(?:Error: |what\(\): |^)(?:fp64|float64|double)(?: data ?type)? is (?:unsupported|not supported) (?:on|by)'
    - 'uses-fp64-math'
  in: both
  why: >-
    Arc A-series (DG2), Flex and older integrated GPUs have no double-precision hardware, so a kernel that
    uses double is refused. Float32 tests get here too, through a float64 reference, a Python float or a
    double accumulator inside the kernel.
  next:
    - >-
      Skip the test where torch.xpu.get_device_properties().has_fp64 is false. If its inputs are not
      float64, find the double in the kernel and make it float.
    - >-
      To run it anyway, slowly, turn on emulation with OverrideDefaultFP64Settings=1
      IGC_EnableDPEmulation=1.
  owner: test
  probe: fp64
  examples:
    - message: 'RuntimeError: FP64 data type is unsupported on current platform.'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1084
    - 'RuntimeError: Required aspect fp64 is not supported on the device'
    - message: 'RuntimeError: Triton Error [ZE]: 0x70000004'
      output: "L0 build module failed. Log:\nerror: Double type is not supported on this platform."
  counterexamples:
    - WARNING:common:fp64 golden ref were not generated for resnet50. Setting accuracy check to cosine

- id: xpu-kernel-incompatible
  category: unsupported
  priority: 52
  title: The kernel needs a feature that the device lacks
  match: 'Kernel is incompatible with all devices in devs'
  in: both
  why: >-
    SYCL found no device that has every aspect the kernel asks for. On Arc A-series that is nearly always
    float64; on a device that has float64, suspect a required sub-group size or 64-bit atomics.
  next:
    - >-
      Check torch.xpu.get_device_properties().has_fp64. If it is false, skip the test on this device or
      remove double from the kernel.
    - Otherwise compare the kernel's required sub-group size with the sub_group_sizes property.
  owner: torch-xpu-ops
  probe: fp64
  examples:
    - message: 'RuntimeError: Kernel is incompatible with all devices in devs'
      source: https://github.com/intel/torch-xpu-ops/pull/3015

- id: xpu-free-memory-query
  category: unsupported
  priority: 56
  title: The device cannot report its free memory
  match:
    - 'doesn.t support querying the available free memory'
    - 'does not have the ext_intel_free_memory aspect'
  in: both
  why: >-
    torch.xpu.mem_get_info() needs the driver's system-management interface, which some integrated GPUs, WSL
    and older drivers do not offer. Memory has not run out.
  next:
    - >-
      Use torch.xpu.get_device_properties().total_memory minus torch.xpu.memory_reserved() instead, or skip
      the test on this device.
  owner: driver
  links:
    - https://github.com/Comfy-Org/ComfyUI/issues/9128
  examples:
    - message: 'RuntimeError: The device (Intel(R) Arc(TM) B580 Graphics) doesn''t support querying the available free memory.'
      source: https://github.com/Comfy-Org/ComfyUI/issues/9024
    - message: 'RuntimeError: The device does not have the ext_intel_free_memory aspect'
      source: https://github.com/intel/torch-xpu-ops/issues/1352
  counterexamples:
    - 'get_memory_info: [warning] ext_intel_free_memory is not supported (export/set ZES_ENABLE_SYSMAN=1 to support), use total memory as free memory'

- id: torch-attention-no-kernel
  category: unsupported
  priority: 52
  title: No attention kernel accepts these inputs
  match:
    - 'No available kernel\. Aborting execution'
    - 'No viable backend for scaled_dot_product_attention'
  in: both
  why: >-
    Every back end of scaled_dot_product_attention that the test allows turned the inputs down. Tests
    written for CUDA often force the cuDNN, flash or memory-efficient back end, with a head size, mask or
    layout that XPU's kernels do not take.
  next:
    - >-
      Read the "kernel not used because" warnings in the test's output. They name the limit that each back
      end hit.
    - Add SDPBackend.MATH to the test's sdpa_kernel(...) list, or skip it if it is about one fused kernel.
  owner: PyTorch
  links:
    - https://github.com/intel/torch-xpu-ops/issues/3229
    - https://github.com/intel/torch-xpu-ops/issues/1749
  examples:
    - message: 'RuntimeError: No available kernel. Aborting execution.'
      source: https://github.com/intel/torch-xpu-ops/issues/4813
    - message: 'RuntimeError: No viable backend for scaled_dot_product_attention was found.'
      source: https://github.com/intel/torch-xpu-ops/issues/2426

- id: xpu-attention-limit
  category: unsupported
  priority: 50
  title: 'XPU flash attention lacks this case[[: {limit}]]'
  match:
    - 'mha_[a-z_]+ on xpu:? (?P<limit>(?:does not|only) support[^\n.]*)'
    - 'XPU device architecture (?P<limit>does not support flash attention)'
    - '_flash_attention_\w+: (?P<limit>\w+ path is not implemented)'
  in: both
  group_by: [limit]
  why: >-
    XPU's flash attention covers less than CUDA's. It takes dense float16 or bfloat16 inputs with a head
    size up to 256, on the architectures that it was built for, and has no ALiBi, soft cap or window.
  next:
    - >-
      Run the case under sdpa_kernel(SDPBackend.MATH), or skip it and ask for the feature in
      intel/torch-xpu-ops.
  owner: torch-xpu-ops
  examples:
    - 'RuntimeError: mha_fwd on xpu does not support softcap yet'

- id: torch-nondeterministic
  category: unsupported
  priority: 50
  title: '{operator} has no deterministic implementation'
  match: 'Error: (?P<operator>\S+)[^\n]* does not have a deterministic implementation'
  in: both
  group_by: [operator]
  why: >-
    The run turned on torch.use_deterministic_algorithms(True), and this kernel has only a version whose
    result depends on thread order. Accuracy runs of the model benchmarks turn it on by themselves.
  next:
    - >-
      Pass warn_only=True to torch.use_deterministic_algorithms, or exempt the model from deterministic
      mode.
  owner: torch-xpu-ops
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/549
  examples:
    - message: 'RuntimeError: scatter_add_dpcpp_kernel does not have a deterministic implementation, but you set'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/549

- id: torch-xpu-api-missing
  category: unsupported
  priority: 40
  title: '{module} has no {attribute}'
  match:
    - 'AttributeError: module ''(?P<module>torch\.(?:backends\.)?xpu[\w.]*)'' has no attribute ''(?P<attribute>\w+)'''
    - 'AttributeError: module ''(?P<module>torch\._C|torch\.backends)'' has no attribute ''(?P<attribute>_xpu_\w+|xpu)'''
    - 'AttributeError: ''(?P<module>torch\._C\._XpuDeviceProperties)'' object has no attribute ''(?P<attribute>\w+)'''
  in: both
  group_by: [module, attribute]
  why: >-
    The code expects XPU to have everything that torch.cuda has. Either this call has no XPU version, it
    came in a later PyTorch, or only Intel Extension for PyTorch had it.
  next:
    - >-
      Look for {attribute} in the torch.xpu and torch.accelerator docs of this PyTorch version. If it is in
      neither, guard the call with hasattr or skip the test.
  owner: PyTorch
  links:
    - https://github.com/intel/torch-xpu-ops/issues/302
    - https://github.com/intel/torch-xpu-ops/issues/3376
  examples:
    - message: 'AttributeError: module ''torch.xpu'' has no attribute ''DoubleStorage'''
      source: https://github.com/intel/torch-xpu-ops/issues/2503
    - message: 'AttributeError: module ''torch.xpu'' has no attribute ''xccl'''
      source: https://github.com/intel/torch-xpu-ops/issues/3376

- id: torch-cpu-only
  category: unsupported
  priority: 42
  title: '{call} works on CPU tensors only'
  match: '(?P<call>\w+):? (?:is )?only (?:available|implemented|supported) (?:on|for) CPU(?: tensors)?(?:[^\w ,/]|$)'
  group_by: [call]
  why: >-
    PyTorch implements this for host memory alone. For _share_fd_ and _share_filename_, an XPU tensor was
    sent to another process, which PyTorch can do for CUDA but not for XPU.
  next:
    - >-
      Move the tensor with .cpu() before the call, or before it goes into a queue, a pool's result or a
      DataLoader worker.
  owner: PyTorch
  examples:
    - 'RuntimeError: _share_fd_: only available on CPU'
    - 'TypeError: map2_ is only implemented on CPU tensors'

- id: torch-device-rejected
  category: unsupported
  priority: 41
  title: The code does not accept an XPU device
  match:
    - 'device type of \w+ \(xpu\) must be'
    - '(?i)Error: [^\n]*(?:unsupported|unknown|unrecognized|invalid) (?:\w+ )?(?:device|backend)(?:[ _]type)?[:= ]+["''`(]*xpu\b'
    - '(?i)Error: [^\n]*\bxpu\b["''`]?(?: device| backend)? (?:is |are )?not (?:yet |currently )?(?:support|implement)'
    - '(?i)Error: [^\n]*only supports? [^\n]*\bCPU\b[^\n]*got:? xpu'
  in: both
  why: >-
    A check lists the device types that it allows, and xpu is not among them. The kernel behind it may or
    may not exist; often only the list is out of date.
  next:
    - >-
      Add xpu to the check at the last frame of the traceback and rerun. If an operator is then missing,
      skip the test.
  owner: PyTorch
  links:
    - https://github.com/intel/torch-xpu-ops/issues/5364
  examples:
    - message: 'NotImplementedError: xpu not supported'
      source: https://github.com/intel/torch-xpu-ops/issues/715
    - message: 'RuntimeError: device type of values (xpu) must be CPU or CUDA or Meta'
      source: https://github.com/intel/torch-xpu-ops/issues/584

- id: torch-xpu-fork
  category: runtime
  priority: 55
  title: The GPU was used in a forked process
  match: 'Cannot re-initialize (?P<device>XPU|CUDA) in forked subprocess'
  in: both
  why: >-
    The parent had started the GPU runtime before it forked, and a child cannot inherit that state. One
    device query at import time is enough to start it.
  next:
    - >-
      Start children with multiprocessing.get_context("spawn"); for vLLM set
      VLLM_WORKER_MULTIPROC_METHOD=spawn.
    - Under pytest --forked, move device calls out of module level and conftest.py.
  owner: test
  examples:
    - message: 'RuntimeError: Cannot re-initialize XPU in forked subprocess. To use XPU with multiprocessing, you must use the ''spawn'' start method'
      source: https://github.com/vllm-project/vllm/pull/20649

- id: torch-index-limit
  category: resource-limit
  priority: 45
  title: The tensor is too large for the kernel's 32-bit indices
  match:
    - 'only supports \w+ tensors with less than (?:INT_MAX|2\^\d+ - 1) elements'
    - 'must fit into 32-bit index math'
    - 'Expected canUse32BitIndexMath'
    - 'is not supported for tensors? with more than \w+ elements'
  why: >-
    The kernel indexes with fixed-width integers and refuses a tensor whose elements it could not all reach.
    Tests named "64bit_indexing" or "large" do this on purpose.
  next:
    - Split the tensor along the batch dimension, or skip the test until the kernel has a 64-bit path.
  owner: torch-xpu-ops
  examples:
    - 'RuntimeError: upsample_bilinear2d_nhwc only supports input tensors with less than INT_MAX elements, but got [8, 256, 1024, 1024]'

- id: torch-not-implemented
  category: unsupported
  priority: 21
  title: 'Not implemented: {what}'
  match: '\bNotImplementedError(?::|\() *(?P<what>[^\s][^\n]*?)(?:\. |\.?$)'
  unless: '(?i)Eager model failed to run|Cannot copy out of meta tensor|reduce_to_scalar_loss|Don.t know how to reduce'
  in: both
  group_by: [what]
  why: >-
    The code raised NotImplementedError, so its authors knew of this gap. The message alone does not say
    whether the gap is XPU's or every device's.
  next:
    - >-
      Read the condition at the last frame of the traceback. If it tests the device or back end, skip the
      test for XPU and ask that project for the feature.
  owner: the project at the last frame
  examples:
    - 'NotImplementedError: FA2 does not support num_splits > 1'
  counterexamples:
    - message: 'NotImplementedError: Eager model failed to run'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/549
    - 'AssertionError: NotImplementedError not raised'

- id: feature-unsupported
  category: unsupported
  priority: 20
  title: 'Not supported: {what}'
  match: '(?:(?:Runtime|Value|Assertion)Error|Exception|what\(\)): (?P<what>[^\n]*?(?:(?i:\bnot|n''t|\bcannot) (?:yet |currently |be )?(?i:support(?:ed)?|implement(?:ed)?)|\b[Uu]nsupported|\b[Uu]nimplemented)\b[^\n.,]*)'
  unless:
    - '" does not match "|not found in| != |AssertionError: (?:assert|Regex)'
    - 'unsupported operation: (?:more than one|some) element|on a bool tensor is not supported|with (?:a|two) bool tensors? is not|negative strides'
  in: both
  group_by: [what]
  why: >-
    The code turned down this input or option on purpose. The message alone does not say whether the limit
    is XPU's or every device's.
  next:
    - >-
      Run the same case on the CPU. If it passes there, skip it for XPU and ask the project at the last
      frame of the traceback for the feature; if not, the test is wrong.
  owner: the project at the last frame
  examples:
    - message: 'RuntimeError: Default context is not supported on XPU on Windows. So we can NOT find its global index of the ATen device.'
      source: https://github.com/intel/torch-xpu-ops/issues/666
    - 'RuntimeError: NestedTensor with mask is not supported yet'
  counterexamples:
    - message: 'RuntimeError: unsupported operation: more than one element of the written-to tensor refers to a single memory location. Please clone() the tensor before performing the operation.'
      source: https://github.com/intel/torch-xpu-ops/issues/302
    - 'TypeError: unsupported operand type(s) for +: ''int'' and ''NoneType'''
    - 'AssertionError: "is not supported" does not match "expected a tensor"'
