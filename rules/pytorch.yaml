# PyTorch: operators, dtypes and features that XPU lacks.

- id: torch-operator-missing
  category: unsupported
  priority: 55
  title: No XPU kernel for {operator}
  match:
    - 'The operator [''`"]?(?P<operator>\w+::[\w.]+)[''`"]? is not current'
    - '[''`](?P<operator>\w+::[\w.]+)[''`] (?:is )?not (?:currently )?(?:implemented|supported) (?:for|on) (?:the )?XPU'
  in: both
  group_by: [operator]
  why: >-
    PyTorch knows the operator, but this build has no kernel for the device and the CPU fallback is off. Newer
    releases have more of them.
  next:
    - Try the latest PyTorch. If that lacks it too, skip the tests and ask for {operator} in intel/torch-xpu-ops.
    - >-
      To run the rest of the test meanwhile, set PYTORCH_ENABLE_XPU_FALLBACK=1. It runs the operator on the CPU,
      so a pass says nothing about the device.
  owner: torch-xpu-ops
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2254
    - https://github.com/intel/torch-xpu-ops/issues/3143
    - https://github.com/intel/torch-xpu-ops/issues/2309
  examples:
    - message: 'NotImplementedError: The operator ''aten::cholesky.out'' is not currently implemented for the XPU device.'
      source: https://github.com/intel/torch-xpu-ops/issues/2254
    - 'NotImplementedError: The operator ''aten::rrelu_with_noise_'' is not currently impl...'

- id: torch-operator-missing-elsewhere
  category: unsupported
  priority: 56
  title: No {backend} kernel for {operator}
  match: 'The operator [''`"]?(?P<operator>\w+::[\w.]+)[''`"]? is not current(?:ly)? (?:implemented|supported) (?:for|on) the (?P<backend>\w+) (?:device|backend)'
  when:
    facts: {backend: '\A[^Xx].*'}
  in: both
  group_by: [operator]
  why: PyTorch knows the operator, but this build has no kernel for the device.
  next:
    - If the latest release lacks it too, run that step on the CPU or skip the tests.
    - when: {text: 'the MPS device'}
      do: PYTORCH_ENABLE_MPS_FALLBACK=1, set before torch is imported, runs such operators on the CPU.
  owner: the device's kernels
  formerly:
    torch-operator-missing: 'The operator [''`"]?(?P<operator>\w+::[\w.]+)'
  examples:
    - 'NotImplementedError: The operator ''aten::linalg_lstsq.out'' is not currently implemented for the MPS device.'
  counterexamples:
    - 'NotImplementedError: The operator ''aten::cholesky.out'' is not currently implemented for the XPU device.'

- id: torch-operator-backend
  category: unsupported
  priority: 54
  title: No [[{backend} ]]kernel for {operator}
  match:
    - 'Could not run ''(?P<operator>[^''\s]+)'' with arguments from the ''(?P<backend>\w+)'' backend'
    - '(?P<operator>\w+_overrideable):? (?:not implemented\. )?You are likely triggering this with tensor backend other than'
    - 'could not find kernel for HigherOrderOperator (?P<operator>\w+) at dispatch key DispatchKey\.(?P<backend>\w+)|Didn''t find engine for operation (?P<operator>[\w:]+) (?P<backend>NoQEngine)'
    - 'Could not run ''(?P<operator>\w+::[\w.]+)'' with arguments'
  in: both
  group_by: [operator, backend]
  why: >-
    The dispatcher has no kernel for this operator and this kind of tensor. The package that has it is not loaded
    or is built for another device or version, the tensor is not where it should be, or no such kernel exists.
  next:
    - when: {text: 'from the ''(?:CPU|Meta)'' backend'}
      do: If this operator is meant to run on a GPU, find why its input is not there.
    - when: &extension {text: 'Could not run ''(?:[b-z_]\w*|a[^t]\w*)::'}
      do: >-
        Install the build of the package that defines {operator} for this device and this PyTorch, in the version
        that the caller requires.
    - when: {text: 'from the ''(?:Sparse|Quantized|Nested)'}
      do: >-
        Sparse, quantized and nested tensors each need kernels of their own. Convert the tensor, or run this step
        on the CPU.
    - unless: *extension
      do: >-
        See whether other operators work on this device. If they do and no release has this kernel, skip the tests
        and ask for it.
  formerly:
    cuda-not-built: 'Could not run ''\S+'' with arguments from the ''(?:Sparse|SparseCsr|Quantized)?CUDA'''
    torch-not-implemented: 'NotImplementedError: (?P<what>The following operation failed in the TorchScript interpreter|Could not run ''[\w:]+'' with arguments[\w ]*$)'
  owner: the device's kernels
  links:
    - https://github.com/intel/torch-xpu-ops/issues/242
    - https://github.com/intel/torch-xpu-ops/issues/2211
  examples:
    - message: 'NotImplementedError: Could not run ''aten::view_as_complex'' with arguments from the ''SparseXPU'' backend.'
      source: https://github.com/intel/torch-xpu-ops/issues/2618
      facts: {backend: SparseXPU, operator: 'aten::view_as_complex'}
    - message: 'NotImplementedError: Could not run ''aten::_thnn_fused_gru_cell'' with arguments from the ''CPU'' backend.'
      source: https://github.com/intel/torch-xpu-ops/issues/584
    - 'NotImplementedError: Could not run ''torchvision::nms'' with arguments from the ''CUDA'' backend.'

- id: torch-dispatch-stub
  category: unsupported
  priority: 54
  title: An operator has no kernel for the device behind its dispatch stub
  match: 'DispatchStub: (?:missing kernel for|unsupported device type) ?(?P<device>\w*)'
  in: both
  why: >-
    The operator is enabled for the device, but no kernel is registered for the stub that it calls. It reads
    like an internal assertion, but is a missing kernel, or a PyTorch and a torch-xpu-ops that do not belong
    together.
  next:
    - Run with TORCH_SHOW_CPP_STACKTRACES=1 to name the stub.
    - when: {backend: xpu}
      do: Look for its REGISTER_XPU_DISPATCH in torch-xpu-ops.
    - when: {backend: xpu}
      do: Compare the torch-xpu-ops commit with the one pinned in PyTorch's third_party/xpu.txt.
  owner: the device's kernels
  links:
    - https://github.com/intel/torch-xpu-ops/issues/115
    - https://github.com/intel/torch-xpu-ops/issues/2720
  examples:
    - message: 'RuntimeError: false INTERNAL ASSERT FAILED at "DispatchStub.cpp":275, please report a bug to PyTorch. DispatchStub: missing kernel for xpu'
      source: https://github.com/intel/torch-xpu-ops/issues/2645

- id: torch-kernel-dtype
  category: unsupported
  priority: 54
  title: '{kernel} is not implemented for {dtype}'
  match: '(?P<kernel>[\w.:]+)\\?["''”]* not implemented for \\?[''‘](?P<dtype>[A-Z][\w:<>]+|c10::[\w<>:]+|torch\.\w+)'
  in: both
  group_by: [kernel]
  why: >-
    The kernel exists but is not built for this dtype. Either the caller passes a dtype that no device takes,
    or this device lacks one that others have.
  next:
    - when: &on-cpu {text: 'cpu\w*\W+ not implemented for'}
      do: >-
        This is a CPU kernel. If the work should be on a GPU, find why it is not; otherwise cast the input, as to
        float32.
    - unless: *on-cpu
      do: >-
        Make the same call on another device. If it fails there too, cast the input. If not, try a newer PyTorch,
        add the dtype to the AT_DISPATCH macro named "{kernel}", or skip it here.
    - when: {backend: xpu, project: [pytorch, torch-xpu-ops]}
      do: >-
        XPU's kernels are in intel/torch-xpu-ops. If this began overnight, see whether upstream added the dtype to
        the OpInfo.
  owner: the device's kernels
  links:
    - https://github.com/intel/intel-extension-for-pytorch/issues/673
  examples:
    - message: 'NotImplementedError: "angle_xpu" not implemented for ''Half'''
      source: https://github.com/intel/torch-xpu-ops/issues/4751
      facts: {dtype: Half, kernel: angle_xpu}
    - message: 'RuntimeError: "avg_pool2d_xpu" not implemented for ''Long'''
      source: https://github.com/intel/torch-xpu-ops/issues/918
  counterexamples:
    - 'AssertionError: ""abs_cpu" not implemented for ''Bool''" does not match "expected a tensor"'

- id: torch-dtype-unsupported
  category: unsupported
  priority: 36
  title: An operator rejects {dtype|the dtype}
  match:
    - '(?i:unsupport(?:ed)?|not support(?:ed)?|n.t support) (?:[\w-]+ )?(?i:dtype|data ?type|scalar ?type)'
    - '(?i:dtypes?|data ?type)(?:[=:]? ?[\w.]+)? (?:is |are )?(?:not (?:currently |yet )?|un)supported'
    - '(?:FFT|DFT) doesn.t support tensors? of type'
    - '(?i:only supports?|does not support|n.t support) (?:torch\.|the )?(?i:fp8|fp16|fp32|bf16|half|b?float(?:8|16|32)\w*|float (?:and|or)|complex)\b'
    - '(?i:\bfp8|\bfp16|\bbf16|\bhalf|\bb?float(?:8|16)\w*)(?: type)? (?:is |are )?not (?:yet |currently )?supported'
    - 'Expected both inputs to be Half, Float or Double tensors'
  requires: '(?i)dtype|scalar ?type|tensor|torch|xpu|kernel|half|float\d|[bf][fp]\d|complex'
  unless:
    - '" does not match "'
    - '(?i)only supports? (?:floating.point|boolean)|no longer supported'
  extract: '(?i:unsupported (?:dtype|data ?type|scalar ?type)|tensors? of type):? (?:torch\.)?(?P<dtype>\w+)'
  group_by: [dtype]
  why: >-
    The operator, or the library behind it, does not accept this dtype. The message alone does not say whether
    every device has that limit.
  next:
    - >-
      Find which setting or default chose this dtype, and pass one that the code takes. If the test is about this
      dtype, see whether another version or device has it.
    - when: {backend: xpu, project: [pytorch, torch-xpu-ops]}
      do: For an OpInfo, leave it out of dtypesIfXPU, and ask for it in intel/torch-xpu-ops.
  owner: the project at the last frame
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2615
    - https://github.com/intel/torch-xpu-ops/issues/4279
  examples:
    - message: 'RuntimeError: Unsupported dtype Half'
      source: https://github.com/intel/torch-xpu-ops/issues/2615
    - message: 'RuntimeError: MKL FFT doesn''t support tensor of type'
      source: https://github.com/intel/torch-xpu-ops/issues/4279
    - 'RuntimeError: so far only support float and bfloat16 convolution backward in XPU backend, your data type is Half'
  counterexamples:
    - 'ValueError: Unsupported data type: csv'

- id: torch-opinfo-dtypes
  category: unsupported
  priority: 57
  title: OpInfo lists the wrong dtypes for an operator
  match: 'The supported dtypes for (?P<operator>\S+) on device type \w+ are incorrect'
  why: >-
    test_dtypes tried every dtype and got a different set from the one that the OpInfo declares. "Did not
    work" in the message is a gap in the kernel; "worked but are not listed" is only a stale list.
  next:
    - when: {backend: xpu}
      do: >-
        Read the dtype lists that follow the message, and correct the operator's dtypesIfXPU or backward
        dtypes to match.
    - unless: {backend: xpu}
      do: Read the dtype lists that follow the message, and correct the operator's OpInfo to match.
  owner: test
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2673
  examples:
    - message: 'AssertionError: The supported dtypes for _refs.fft.fft2 on device type xpu are incorrect!'
      source: https://github.com/intel/torch-xpu-ops/issues/2673

- id: fp64-unsupported
  category: unsupported
  priority: 78
  title: The device has no float64
  match:
    - '(?i)aspect(?:::| )fp64 is not supported|does not (?:have|support) (?:the )?(?:aspect(?:::| ))?fp64'
    - '(?i)\b(?:fp64|float64|double)(?: data ?type| type| precision)? (?:is )?(?:unsupported|not supported) (?:on|by|for) (?:this|the|current|your|XPU|device)'
    - 'uses-fp64-math'
    - '(?i)(?:does(?: not|n.t)|do not) support (?:double|fp64|float64)(?: precision)?(?: \w+)? on (?:this|the|current)|(?:device|platform|GPU) does(?: not|n.t) (?:natively )?support (?:double|fp64|float64)|.double. (?:type support, but|is not supported on)|requires cl_khr_fp64'
    - 'Double (?:arithmetic|conversion) operation is not supported|with FP64 conversion emulation mode'
    - 'MPS framework doesn.t support float64'
  in: both
  why: >-
    Arc A-series (DG2), Flex, older integrated GPUs and Apple's have no double-precision hardware, so a kernel
    that uses double is refused. Float32 tests get here too, through a float64 reference, a Python float or a
    double accumulator inside the kernel.
  next:
    - when: {uses: pytorch, backend: xpu}
      do: >-
        If the inputs are not float64, find the double in the kernel or in a default, and make it float. Otherwise
        use float32, or skip the test where torch.xpu.get_device_properties().has_fp64 is false.
    - unless: {uses: pytorch, backend: xpu}
      do: >-
        If the inputs are not float64, find the double in the kernel or in a default, and make it float. Otherwise
        use float32, or skip the test on such devices.
    - when: {os: linux, backend: [xpu]}
      unless: {text: 'MPS framework'}
      do: >-
        To run it anyway on an Intel GPU, slowly, turn on emulation with OverrideDefaultFP64Settings=1
        IGC_EnableDPEmulation=1.
  owner: kernel or test
  probe: fp64
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/1840
    - https://github.com/intel/torch-xpu-ops/issues/628
    - https://github.com/intel/intel-extension-for-pytorch/issues/257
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
    SYCL found no device that has every aspect the kernel asks for. On Arc A-series and older integrated GPUs
    that is nearly always float64; on a device that has float64, suspect a required sub-group size or 64-bit
    atomics.
  next:
    - >-
      Look for fp64 among the device's aspects in sycl-ls --verbose. If it is absent, skip the test on this
      device or remove double from the kernel.
    - Otherwise compare the kernel's required sub-group size with the sizes listed there.
  owner: torch-xpu-ops
  probe: fp64
  links:
    - https://github.com/pytorch/pytorch/issues/131799
  examples:
    - message: 'RuntimeError: Kernel is incompatible with all devices in devs'
      source: https://github.com/intel/torch-xpu-ops/pull/3015

- id: xpu-hardware-feature
  category: unsupported
  priority: 51
  title: The device lacks {feature|a feature that the kernel needs}
  match:
    - '(?:requires|has no|XPU with) (?P<feature>XMX|DPAS|2D block (?:load|array|IO))\b'
    - 'Unsupported gpu_arch|(?P<feature>XeTLA) is not supported'
  in: both
  group_by: [feature]
  why: >-
    The kernel is written for hardware that this GPU does not have. Meteor Lake and older integrated GPUs have
    no XMX matrix unit, and Arc A-series has no 2D block loads.
  next:
    - Skip the test on this device, or choose a kernel that does without the feature.
    - when: {uses: pytorch}
      do: The has_subgroup_* fields of torch.xpu.get_device_properties() say what a device has.
  owner: test
  probe: device
  examples:
    - 'RuntimeError: SDP kernel requires XMX, but the current platform has no XMX'

- id: xpu-aspect-missing
  category: unsupported
  priority: 51
  title: The device lacks the SYCL aspect {aspect}
  match: 'Required aspect (?P<aspect>\w+) is not supported|device does not have the (?P<aspect>\w+) aspect'
  in: both
  group_by: [aspect]
  why: >-
    An aspect is an optional capability. One that a kernel needs, such as fp16 or atomic64, depends on the
    hardware; a query named ext_intel_* also depends on the driver.
  next:
    - >-
      Look for {aspect} in sycl-ls --verbose on this runner and on one that passes. If the cards are the same
      model, match their drivers; if not, skip the test on this one.
  owner: test
  probe: device
  examples:
    - 'RuntimeError: Required aspect atomic64 is not supported on the device'
    - 'RuntimeError: The device does not have the ext_intel_device_id aspect'

- id: xpu-free-memory-query
  category: unsupported
  priority: 56
  title: The device cannot report its free memory
  match:
    - 'doesn.t support querying the avail'
    - 'does not have the ext_intel_free_memory aspect'
  in: both
  why: >-
    torch.xpu.mem_get_info() needs the driver's system-management interface, which some integrated GPUs, WSL
    and older drivers do not offer. Memory has not run out.
  next:
    - >-
      Try a newer driver. If the device still cannot answer, use torch.xpu.get_device_properties().total_memory
      minus torch.xpu.memory_reserved(), or skip the test.
  owner: driver
  links:
    - https://github.com/vllm-project/vllm/issues/20743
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
    Every back end of scaled_dot_product_attention that the code allows turned the inputs down. Code often
    forces the cuDNN, flash or memory-efficient one, which takes only some GPUs, dtypes, head sizes and masks.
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
    - 'RuntimeError: No available kernel. Aborting execution.'
    - message: 'RuntimeError: No viable backend for scaled_dot_product_attention was found.'
      source: https://github.com/intel/torch-xpu-ops/issues/2426

- id: xpu-attention-limit
  category: unsupported
  priority: 50
  title: The inputs are beyond XPU flash attention[[ ("{limit}")]]
  match:
    - 'mha_[a-z_]+ on xpu:? (?P<limit>(?:does not|only) support[^\n.]*)'
    - 'XPU device architecture (?P<limit>does not support flash attention)'
    - '_flash_attention_\w+: (?P<limit>\w+ path is not implemented)'
    - '(?:FlashAttention\w*XPU:?|FMHA \w+|TRITON_FLASH_ATTN on XPU) (?P<limit>(?:only |does not )?supports?[^\n.]*|head dimension)'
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
  links:
    - https://github.com/intel/torch-xpu-ops/issues/3141
  examples:
    - 'RuntimeError: mha_fwd on xpu does not support softcap yet'
    - message: 'RuntimeError: FlashAttentionForwardXPU only support headdim 64,96,128,192'
      source: https://github.com/intel/torch-xpu-ops/issues/3141

- id: torch-built-without
  category: unsupported
  priority: 53
  title: This PyTorch was built without {feature}
  match:
    - '(?:Torch XPU was|ATen) not compiled with (?P<feature>SYCLTLA|MKL|MKLDNN|oneDNN|LAPACK) support'
    - '(?P<feature>USE_FLASH_ATTENTION|USE_MEM_EFF_ATTENTION) was not enabled for build'
    - 'requires compiling PyTorch with (?P<feature>LAPACK|MKL|BLAS)'
  in: both
  group_by: [feature]
  why: The operator needs a library that was left out of this build.
  next:
    - when: {text: 'SYCLTLA'}
      do: >-
        SYCLTLA is left out on Windows, in debug builds, and with a GCC before 13. Use a Linux release wheel,
        or skip the test.
    - unless: {text: 'SYCLTLA'}
      do: torch.__config__.show() says what this build has. Install one with {feature}, or skip the test.
  owner: environment
  links:
    - https://github.com/intel/torch-xpu-ops/issues/4256
  examples:
    - 'RuntimeError: _flash_attention_forward: Torch XPU was not compiled with SYCLTLA support.'

- id: torch-nondeterministic
  category: unsupported
  priority: 50
  title: '{operator|An operator} has no deterministic implementation'
  match: 'does not have a deterministic\b'
  unless: 'not (?:raised|triggered)'
  extract: '(?:Error: |Exception: |^)(?P<operator>[\w.]+)[^\n:]* does not have a deterministic'
  in: both
  group_by: [operator]
  why: >-
    The run turned on torch.use_deterministic_algorithms(True), and this kernel has only a version whose
    result depends on thread order. Accuracy runs of the model benchmarks turn it on by themselves.
  next:
    - >-
      Pass warn_only=True to torch.use_deterministic_algorithms, or exempt the model from deterministic
      mode.
  owner: the device's kernels
  examples:
    - 'RuntimeError: scatter_add_dpcpp_kernel does not have a deterministic implementation, but you set'

- id: torch-xpu-api-missing
  category: unsupported
  priority: 40
  title: '{module} has no {attribute}'
  match:
    - '''(?P<module>torch\.(?:backends\.)?xpu[\w.]*)'' has no attribute ''(?P<attribute>\w+)'''
    - 'AttributeError: module ''(?P<module>torch\._C|torch\.backends)'' has no attribute ''(?P<attribute>_xpu_\w+|xpu)'''
    - 'AttributeError: ''(?P<module>torch\._C\._XpuDeviceProperties)'' object has no attribute ''(?P<attribute>\w+)'''
  in: both
  group_by: [module, attribute]
  why: >-
    This PyTorch lacks the name. It came in a later release, only Intel Extension for PyTorch had it, or only
    torch.cuda has it.
  next:
    - >-
      Look for {attribute} in the docs of the latest PyTorch and of the extension. If one has it, install the
      version that the caller was written for; if not, guard the call with hasattr.
  owner: caller or environment
  links:
    - https://github.com/intel/torch-xpu-ops/issues/302
    - https://github.com/intel/torch-xpu-ops/issues/3376
    - https://github.com/intel/torch-xpu-ops/issues/2793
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
  why: PyTorch implements this for host memory alone.
  next:
    - when: {text: '_share_f'}
      do: >-
        The tensor is being sent to another process. Move it with .cpu() before it goes into a queue or leaves
        a DataLoader worker.
    - unless: {text: '_share_f'}
      do: Move the tensor with .cpu() before the call.
  owner: PyTorch
  links:
    - https://github.com/intel/torch-xpu-ops/issues/1678
  examples:
    - 'RuntimeError: _share_fd_: only available on CPU'
    - 'TypeError: map2_ is only implemented on CPU tensors'

- id: torch-device-rejected
  category: unsupported
  priority: 54
  title: The code does not accept an XPU device
  match:
    - 'device type of \w+ \(xpu\) must be'
    - '(?i)(?:unsupported|unknown|unrecognized|invalid|unexpected|not support(?:ed)?) (?:\w+ )?(?:device|backend|platform|accelerator)(?:[ _]type)?[:= ]+["''`(]*xpu\b'
    - '(?i)\bxpu(?::\d+)?\b["''`]?(?: device| backend| platform)? (?:is |are )?(?:currently )?(?:not (?:yet |currently )?|un)(?:support|implement)'
    - '(?i)(?:,|\band|\bor) (?:CUDA|Meta|PrivateUse1) (?:devices?|device type),? (?:but )?got:? ''?xpu'
    - '(?i)(?:not|n''t) (?:currently |yet )?support (?:the )?(?:device(?: type)?:? )?[''"]?xpu\b'
    - 'Found input tensors on xpu device'
    - 'don''t know how to (?:determine|restore) data location of torch\.storage'
    - 'Tensors of supported devices: \['
    - 'device is neither one of cpu, cuda|must be on supported devices: \[|device type at start of device string: xpu'
  unless: '" does not match "|(?i:cuda) (?:is )?(?:not available|unavailable)'
  why: >-
    A check lists the device types that it allows, and xpu is not among them. The kernel behind it may or
    may not exist; often only the list is out of date.
  next:
    - >-
      See whose check is at the last frame, and whether a later release or a plug-in of that project takes xpu. If
      not, add xpu to the check and rerun, or skip the test.
  owner: the project at the last frame
  links:
    - https://github.com/intel/torch-xpu-ops/issues/357
  examples:
    - message: 'NotImplementedError: xpu not supported'
      source: https://github.com/intel/torch-xpu-ops/issues/715
    - message: 'RuntimeError: device type of values (xpu) must be CPU or CUDA or Meta'
      source: https://github.com/intel/torch-xpu-ops/issues/584
    - 'RuntimeError: mode only supports CPU AND CUDA device type, got: xpu'
    - message: 'AssertionError: MultiheadAttention does not support NestedTensor outside of its fast path. The fast path was not hit because some Tensor argument''s device is neither one of cpu, cuda or privateuseone'
      source: https://github.com/intel/torch-xpu-ops/pull/174

- id: xpu-feature-unsupported
  category: unsupported
  priority: 35
  title: 'Not supported on XPU[[: {what}]]'
  match:
    - '(?:not (?:yet |currently )?|un)(?:supported|implemented|available) (?:yet )?(?:on|for|by|in|with) (?:the )?(?:Intel )?(?:(?i:xpu)|Intel GPU)'
    - '\bXPU(?: backend| device| platform)? (?:current(?:ly)? )?(?:does not|doesn''t|do not) (?:yet |currently )?support'
    - '\bXPU current(?:ly)? does not\b|not (?:supported|implemented) (?:on|for) (?:Intel )?(?:Arc|PVC|BMG|DG2|MTL|LNL|SYCL)\b'
  unless: '" does not match "'
  extract:
    - 'XPU[\w ]* (?:not|doesn.t) (?:yet |currently )?support (?P<what>[^\n.,]+)'
    - '(?:Error: |Exception: |^)(?P<what>[^\n:]*?\S) (?:is |are )?(?:currently )?(?:not (?:yet |currently )?|un)(?:supported|implemented|available)'
  group_by: [what]
  why: The code has a check that turns this case down on XPU, so the gap is known to its authors.
  next:
    - >-
      Read the check at the last frame, for a setting that avoids it. If there is none and the latest release
      has the check too, skip the tests on XPU and ask that project for the feature.
  owner: the project at the last frame
  examples:
    - message: 'RuntimeError: Default context is not supported on XPU on Windows. So we can NOT find its global index of the ATen device.'
      source: https://github.com/intel/torch-xpu-ops/issues/666

- id: torch-xpu-fork
  category: runtime
  priority: 55
  title: The GPU was used in a forked process
  match: 'Cannot re-initialize (?P<device>[A-Z]{3,4}) in forked subprocess'
  in: both
  why: >-
    The parent had started the GPU runtime before it forked, and a child cannot inherit that state. One
    device query at import time is enough to start it.
  next:
    - Start children with multiprocessing.get_context("spawn").
    - when: {text: '(?i)vllm'}
      do: For vLLM, set VLLM_WORKER_MULTIPROC_METHOD=spawn.
    - when: {text: 'pytest_forked'}
      do: Under pytest --forked, move device calls out of module level and conftest.py.
  owner: test
  examples:
    - message: 'RuntimeError: Cannot re-initialize XPU in forked subprocess. To use XPU with multiprocessing, you must use the ''spawn'' start method'
      source: https://github.com/vllm-project/vllm/pull/20649

- id: torch-graph-capture
  category: unsupported
  priority: 45
  title: A call is not allowed while a graph is being captured
  match:
    - 'during (?:XPU|CUDA) graph capture\. If you need this call to be captured'
    - 'graphs must be captured on a non-default stream'
  in: both
  why: >-
    A graph records work on the device and nothing else. Reading a value back, reseeding a generator or using
    the default stream cannot be recorded.
  next:
    - >-
      Move the call at the last frame of the traceback before the capture, and run the code once outside the
      graph so that lazy set-up is done.
    - when: {text: '(?i)vllm'}
      do: For vLLM, --enforce-eager turns capture off.
  owner: test
  examples:
    - 'RuntimeError: Cannot call XPUGeneratorImpl::current_seed during XPU graph capture. If you need this call to be captured, please file an issue.'

- id: torch-index-limit
  category: resource-limit
  priority: 45
  title: The tensor is too large for the kernel's 32-bit indices
  match:
    - 'only supports \w+ tensors with less than (?:INT_MAX|2\^\d+ - 1) elements'
    - 'must fit into 32-bit index math'
    - 'Expected canUse32BitIndexMath'
    - 'is not supported for tensors? with more than \w+ elements'
    - 'exceeded max currently supported limit of 2'
  in: both
  why: >-
    The kernel indexes with fixed-width integers and refuses a tensor whose elements it could not all reach.
    Tests named "64bit_indexing" or "large" do this on purpose.
  next:
    - Split the tensor along the batch dimension, or skip the test until the kernel has a 64-bit path.
  owner: the device's kernels
  examples:
    - 'RuntimeError: upsample_bilinear2d_nhwc only supports input tensors with less than INT_MAX elements, but got [8, 256, 1024, 1024]'

- id: torch-kernel-local-memory
  category: resource-limit
  priority: 47
  title: A built-in kernel needs more shared memory than the device has
  match:
    - 'Too much shared memory required(?:: (?P<required>\d+) vs (?P<limit>\d+))?'
    - 'Shared memory usage exceeds device limit'
    - 'Device does not support shared memory of (?P<required>\d+)'
  in: both
  why: >-
    The kernel sizes its work-group memory from its arguments, such as an antialiased resize's scale factor or
    the number of experts. An Arc A770 has 64 KiB, so sizes chosen for larger GPUs do not fit.
  next:
    - Shrink that argument (for a resize, scale down in two steps), or skip the case on this device.
  owner: test
  probe: shared-memory
  examples:
    - 'RuntimeError: Please reduce the scale factor. Too much shared memory required: 98304 vs 65536'

- id: torch-not-implemented
  category: unsupported
  priority: 21
  title: 'Not implemented: {what}'
  match: '\bNotImplementedError[:(] ?\S'
  unless:
    - '(?i)Eager model failed to run|Cannot copy out of meta tensor|reduce_to_scalar_loss|Don.t know how to reduce'
    - '(?i)sub-?class|abstract|must (?:be )?(?:implement|overrid)|should (?:be )?(?:implement|overrid)|\bTODO\b'
    - 'is missing the required "forward"'
    - 'failed in the TorchScript interpreter'
  extract: 'NotImplementedError[:(] ?[''"]?(?P<what>\S.*?)(?:\. |\.?$)'
  in: both
  group_by: [what]
  why: The code has no path for this case. Either it never had one, or a new version, input or setting now leads here.
  next:
    - when: {text: 'No operator found for'}
      do: >-
        The lines that follow say why each kernel refused: the dtype, the GPU, or a build without that kernel.
    - >-
      Read the condition at the last frame. If the test once passed, find which input, setting or version now
      leads there. If not, see whether a later release has the case, or skip it.
  formerly:
    cuda-device-required: '\bCUDA, (?:(?:ROCm|HIP|CPU|MPS|[HN]PU),? (?:or |and )?)+XPU\b|\bCUDA, XPU(?:,| or| and) '
    cuda-assumption: '\bCUDA, (?:(?:ROCm|HIP|CPU|MPS|[HN]PU),? (?:or |and )?)+XPU\b|\bCUDA, XPU(?:,| or| and) '
  owner: the project at the last frame
  examples:
    - 'NotImplementedError: FA2 does not support num_splits > 1'
  counterexamples:
    - 'NotImplementedError: Eager model failed to run'
    - 'AssertionError: NotImplementedError not raised'
    - 'NotImplementedError: Subclasses must implement run()'

- id: feature-unsupported
  category: unsupported
  priority: 20
  title: '{what}'
  match:
    - '(?i:\bnot|n''t|\bcannot) (?:yet |currently |be |been )?(?i:support|implement)|\b[Uu]nsupport|\b[Uu]nimplemented|\bNYI\b|[Oo]nly supports?\b|(?:is|are) supported (?:on|for) XPU'
    - '\b[Nn]o support for|only supported (?:on|for|with|by) '
  requires: '(?:(?:Runtime|Value|Assertion|Attribute|[sS]upported)Error|\b(?:error|ERROR)|Exception|what\(\)|Value error)[:,] (?P<what>.*?(?:(?i:(?:\bnot|n''t|\bcannot) (?:yet |currently |be |been )?(?:support|implement)|\bunsupport|\bunimplemented)|\bNYI|\b[Nn]o support for|only supported (?:on|for|with|by) |(?:XPU|xpu|[Oo]neDNN|IPEX).* only support|[Oo]nly .*support.*(?: XPU|head.?(?:dim|size)))[^\n.,]*)|\A(?P<what>[^:\n]*(?i:(?:not|n''t) (?:yet |currently |been )?(?:support|implemented)|unsupported|only supports?\b)[^\n.,]*)'
  unless:
    - '" does not match "|not found in| != |AssertionError: (?:assert|Regex|False is not true|True is not false)'
    - 'unsupported operation: (?:more than one|some) element|on a bool tensor is not supported|with (?:a|two) bool tensors? is not|negative strides|unsupported operand|because it is an out= function|no longer supported'
    - 'outside of its fast path|Unsupported value kind|FX only supports functional code'
    - 'not supported between instances|TypeError: unsupported'
  in: both
  when:
    facts:
      what: '(?i).*(?:xpu|cuda|rocm|\bmps\b|\bgpu|sycl|onednn|mkl|triton|torch|aten::|tensor|kernel|dtype|device|backend|platform|attention|quantiz|sparse|layout|vmap|autograd|inductor|gemm|matmul|\bconv(?:\d|olution)|complex|\bfp\d|float\d|\bmoe\b|\blora\b|head.?(?:dim|size)|qscheme|memory format|sliding.window|dpas|\bbf\d|\bu?int[48]\b|\bop(?:erator)?\b|\batomic|sub.?group|causal|\bfft|\bmla\b|kv.cache|dnnl|ipex|dynamo|compil|graph|stream|profil|fsdp|\bdim|stride|dilation|padding|precision|scaling|\bhalf|\bdouble|\bsdpa|\brope\b|speculative|parallel|windows|architecture|blas|cudnn|\bgfx\d).*'
  group_by: [what]
  why: >-
    The code turned down this input or option. The message alone does not say whether every device and version has
    that limit.
  next:
    - >-
      Read the check at the last frame. If a setting or default chose this path, such as a back end or a dtype,
      choose another. If the test once passed, compare the packages' versions with that run.
  formerly:
    cuda-device-required: '\bCUDA, (?:(?:ROCm|HIP|CPU|MPS|[HN]PU),? (?:or |and )?)+XPU\b|\bCUDA, XPU(?:,| or| and) '
    cuda-assumption: '\bCUDA, (?:(?:ROCm|HIP|CPU|MPS|[HN]PU),? (?:or |and )?)+XPU\b|\bCUDA, XPU(?:,| or| and) '
  owner: the project at the last frame
  examples:
    - 'RuntimeError: NestedTensor with mask is not supported yet'
    - 'RuntimeError: oneDNN only supports pooling with 3-dim, 4-dim or 5-dim.'
    - message: 'RuntimeError: Unsupported memory formatPreserve'
      source: https://github.com/intel/torch-xpu-ops/issues/294
    - 'ViT attention hasn''t supported _Backend.IPEX'
    - 'RuntimeError: No support for sparse inputs'
  counterexamples:
    - message: 'RuntimeError: unsupported operation: more than one element of the written-to tensor refers to a single memory location. Please clone() the tensor before performing the operation.'
      source: https://github.com/intel/torch-xpu-ops/issues/302
    - 'TypeError: unsupported operand type(s) for +: ''int'' and ''NoneType'''
    - 'AssertionError: "is not supported" does not match "expected a tensor"'
    - 'ValueError: Unsupported file format: .txt'
    - message: 'ValueError: Unsupported image type'
      output: 'Using torch 2.11.0+xpu'

- id: torch-mixed-devices
  category: other
  priority: 22
  title: An operator got tensors on different devices
  match:
    - 'Expected all tensors to be on the same device'
    - 'Expected a ''\w+'' device type for generator but found'
    - 'Input type \([\w.]+\) and weight type \([\w.]*(?:XPU|xpu|cuda)[\w.]*\)|Input type \([\w.]*(?:XPU|xpu|cuda)[\w.]*\) and weight type \(torch\.[A-Z]'
    - 'can''t convert (?:xpu|cuda):\d+ device type tensor to numpy'
    - 'expected ''\w+'' to be (?:an? )?XPU(?: tensor)?, but got'
    - 'expected to be on the same (?:GPU )?device|must be (?:an? )?XPU tensors?\b'
  unless: '" does not match "'
  extract: 'in method wrapper_[A-Za-z]+_+(?P<operator>\w+)'
  in: both
  group_by: [operator]
  why: One input was made, loaded or offloaded on another device than the rest.
  next:
    - when: {text: '(?:xpu|cuda):\d.* (?:xpu|cuda):\d'}
      do: >-
        Two cards are involved. Find the tensor that was made on the current device, as by a bare "xpu" or
        "cuda", or the layer that a device map put on the other card.
    - when: {backend: xpu, text: '(?:other|value|alpha|exponent|min|max) is on cpu'}
      do: >-
        If that input is a CPU scalar and the test passes on CUDA, the operator's entry in
        native_functions.yaml needs `device_check: NoCheck`.
    - when: {text: 'tensor to numpy'}
      do: NumPy reads only host memory. Call .cpu() on the tensor first.
    - unless: {text: '(?:xpu|cuda):\d.* (?:xpu|cuda):\d|tensor to numpy'}
      do: >-
        Print each input's device at the last frame, and create the odd one (or the generator) with the device
        of the others.
  owner: test or operator
  examples:
    - message: 'RuntimeError: Expected a ''cpu'' device type for generator but found ''xpu'''
      source: https://github.com/intel/torch-xpu-ops/issues/302
    - message: 'RuntimeError: Expected all tensors to be on the same device, but found at least two devices, xpu:0 and cpu!'
      source: https://github.com/intel/intel-extension-for-pytorch/issues/566

- id: torch-meta-mismatch
  category: other
  priority: 34
  title: An operator's output differs from what its meta function predicts
  subject: "{subject} differs from what its meta function predicts"
  match: 'meta disagrees with real impl|MetadataMismatchError'
  why: >-
    torch.compile plans with each operator's meta function, which is written for CPU and CUDA. The real kernel
    returned another shape, dtype or stride; the values are not in question.
  next:
    - when: {backend: xpu}
      do: >-
        Read which property the message names. Make the XPU kernel return what CUDA does, or add an XPU branch
        in torch/_meta_registrations.py.
    - unless: {backend: xpu}
      do: >-
        Read which property the message names, and correct the kernel or its entry in
        torch/_meta_registrations.py.
  owner: the device's kernels
  examples:
    - 'RuntimeError: output 0: meta disagrees with real impl:'

- id: torch-internal-assert
  category: other
  priority: 15
  title: An internal check of PyTorch failed in {file}
  match: 'INTERNAL ASSERT FAILED at \\?"?(?:[^"\s]*[/\\])?(?P<file>\w+\.\w+)'
  unless: '" does not match "'
  group_by: [file]
  why: >-
    PyTorch reached a state that its authors did not foresee. An input, dtype or device that it lacks a case for
    can lead here, as can a bug, or an extension or saved model from another version.
  next:
    - when: {text: '(?:is_(?:cuda|xpu|cpu)\(\)|DeviceType::|\bk(?:CUDA|XPU|CPU)\b|device_type).* INTERNAL ASSERT'}
      do: >-
        The condition tests a tensor's device. If it names only CUDA or the CPU, the code lacks a branch for this
        device. If it names this device, a CPU tensor, often a scalar, reached the kernel.
    - when: {text: 'NVML_SUCCESS'}
      do: The allocator could not query the GPU, which it does when memory runs out. Try a smaller input.
    - Read the text after "please report a bug", which often names the real reason, and try the latest PyTorch.
    - If it remains, report it with the stack from TORCH_SHOW_CPP_STACKTRACES=1.
  owner: PyTorch
  examples:
    - 'RuntimeError: iter.device(arg).is_xpu() INTERNAL ASSERT FAILED at "sycl/Loops.h":617, please report a bug to PyTorch.'
