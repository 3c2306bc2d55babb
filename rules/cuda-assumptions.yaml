# Tests and libraries that take CUDA for granted. The category `cuda-assumption` is only for a message that
# shows that the run is not on CUDA.

- id: cuda-not-built
  category: cuda-assumption
  priority: 60
  title: The code asks for CUDA, which this PyTorch lacks
  match:
    - '[Tt]orch (?:is )?not compiled with CUDA|PyTorch was compiled without CUDA|not linked with support for cuda'
    - 'without ATen_cuda library|Tried to instantiate dummy base class (?:_?C[Uu][Dd][Aa]\w*|Event|Stream)'
    - 'Could not run ''aten::(?:empty|_sparse_coo_tensor)[\w.]*'' with arguments from the ''(?:Sparse|SparseCsr|Quantized)?CUDA'' backend'
    - 'type torch\.cuda\.\w+ not available|ATen not compiled with (?:cuDNN|MIOpen)|libcudart functions unavailable'
    - 'PyTorch was not built with cuda|Are you sure you have a CUDA build'
    - 'not compiled with C(?:U|UD)?\.\.\.|not (?:been )?(?:compiled|built) with (?:NCCL support|cu(?:DNN|BLAS|SOLVER|SPARSE|FFT))'
  in: both
  why: >-
    Something names CUDA outright, in the test, in a library or in PyTorch itself. If the job was meant for an NVIDIA
    GPU, it has the wrong wheel.
  next:
    - unless: {backend: xpu}
      do: If the job is meant for an NVIDIA GPU, check that its PyTorch is a CUDA build.
    - >-
      For another device, find the last frame outside torch/cuda. If it is inside PyTorch, as in Inductor, report
      it there; if it is the test's or a library's, make it use the device under test.
    - when: {project: [pytorch, torch-xpu-ops]}
      do: If the test is about a CUDA feature, mark it @onlyCUDA.
  owner: test or library
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2151
    - https://github.com/intel/torch-xpu-ops/issues/3455
    - https://github.com/pytorch/pytorch/issues/143974
  examples:
    - message: 'AssertionError: Torch not compiled with CUDA enabled'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/2206
    - 'RuntimeError: Tried to instantiate dummy base class CUDAGraph'
    - message: 'RuntimeError: Cannot set preferred backend to cuBLASLt if PyTorch has not been compiled with cuBLASLt.'
      source: https://github.com/intel/torch-xpu-ops/commit/8b610e7fa44d0399d0a4434a73f7fc5cdad05a2c

- id: cuda-no-device
  category: environment
  priority: 59
  title: The code asks for an NVIDIA GPU, and finds none
  match:
    - '(?:Found no NVIDIA driver|No CUDA GPUs are available|no CUDA-capable device|(?:CUDA|Cuda|cuda) (?:is )?(?:not available|unavailable)|Torch is not able to use GPU)'
    - 'NVMLError_(?:LibraryNotFound|DriverNotLoaded)|NVML Shared Library Not Found'
    - 'Expected at least one CUDA device to be available|(?:works|support)s? (?:only )?on NVIDIA GPUs'
    - 'No NVIDIA GPU (?:was )?(?:found|detected)'
    - 'GPU is required to (?:quantize|run)'
    - 'you might not have a CUDA gpu|No CUDA runtime is found|\b(?:CUDA|cuDNN) (?:is |was )?not (?:found|detected|installed)|cuDNN is not available'
    - 'CUDA_ERROR_NO_DEVICE|cudaErrorNoDevice'
  requires: '(?i)(?:\A|error|exception|what\(\)).*(?:CUDA|cuDNN|NVIDIA|NVML|GPU)|NVMLError'
  unless: '(?i:cuda) (?:is )?(?:not available|unavailable).*\bxpu\b'
  in: both
  why: >-
    The code went down its CUDA path, and found no usable NVIDIA GPU. Either the job is meant for another
    device, or its NVIDIA GPU is not visible.
  next:
    - unless: {backend: rocm}
      do: >-
        If the job is meant for an NVIDIA GPU, run nvidia-smi in it. If not, find where the code chooses CUDA,
        and check that no CUDA build of a package was installed.
    - when: {uses: pytorch, backend: xpu}
      do: torch.__version__ must end in +xpu, and torch.accelerator.current_accelerator() gives the device.
  formerly:
    cuda-assumption: '.'
  owner: test or environment
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2032
  examples:
    - 'RuntimeError: Found no NVIDIA driver on your system.'
    - message: 'RuntimeError: GPU is required to quantize or run quantize model.'
      source: https://github.com/intel/torch-xpu-ops/issues/2032

- id: cuda-api-missing
  category: cuda-assumption
  priority: 57
  title: The code uses {attribute}, which only CUDA has
  match:
    - 'module ''torch\._C'' has no attribute ''(?P<attribute>_(?:cuda|cudnn|nccl|nvtx|CUDA|Cuda|cufft)\w*|_scatter|_gather|_broadcast\w*)'''
    - '(?:module ''torch\.xpu''|_XpuDeviceProperties'' object) has no attribute ''(?P<attribute>cudart|nvtx|nccl|major|minor|multi_processor_count|gcnArchName|warp_size|regs_per_multiprocessor|max_threads_per_multi_processor|shared_memory_per_\w+)'''
    - '(?:has no attribute|cannot import name) ''(?P<attribute>ProcessGroupNCCL|_cuda_\w+)'''
    - 'module ''triton\.language\.extra(?:\.intel)?'' has no attribute ''(?P<attribute>cuda|gdc_\w+)'''
  in: both
  group_by: [attribute]
  why: >-
    This is part of PyTorch's or Triton's CUDA side, and the installed build has nothing of that name. It is a build
    for another device, or of another version.
  next:
    - unless: {backend: xpu}
      do: >-
        If the job is meant for an NVIDIA GPU, check that a CUDA build is installed, in the version that the code
        expects.
    - >-
      For another device, guard the use of {attribute} with torch.cuda.is_available(), or skip the test if it is
      about that feature.
  owner: test
  links:
    - https://github.com/intel/torch-xpu-ops/issues/4463
    - https://github.com/intel/torch-xpu-ops/issues/2536
  examples:
    - message: 'AttributeError: module ''torch.xpu'' has no attribute ''cudart'''
      source: https://github.com/intel/torch-xpu-ops/issues/4406
    - 'AttributeError: module ''torch._C'' has no attribute ''_cuda_tunableop_is_enabled'''

- id: cuda-device-required
  category: cuda-assumption
  priority: 53
  title: A check accepts only CUDA devices
  match:
    - '(?i)(?:must|has to|needs to|should) be (?:an? |on (?:an? |the )?)?cuda device|Expected (?:an? )?cuda device|Expected a ''cuda'' device'
    - '(?i)only (?:\w+ ){1,2}(?:(?:on|for|with|in) )?(?:cpu (?:or|and) )?(?:[\w-]+ )?(?:CUDA|NVIDIA)\b|requires? (?:an? )?(?:CUDA|NVIDIA)\b|CUDA is required'
    - '(?i)Expected (?:a )?(?:device[ _]type (?:in \[[^\]\n]*)?''?cuda\b|cuda or cpu device)|only cpu/cuda supported|Expected a xpu device, but got: cuda'
    - '(?i)(?:CUDA|NVIDIA) (?:GPU|device)s? (?:is |are )?(?:required|needed)|make sure torch can access a CUDA device'
    - '(?i)\b(?:requires?|needs?) (?:the presence of|at least \w+|\d+) CUDA\b|\bis CUDA.only\b|Error: (?:No|Need) CUDA\b'
    - '(?i)(?:CUDA (?:tensor|input)|(?:be|not) (?:an? |on (?:an? |the )?)?CUDA\b|non-CUDA|\.is_cuda|CUDA (?:is )?(?:not available|unavailable)).*\bxpu'
    - '(?i)Error: only (?:CUDA|NVIDIA) (?:devices?|GPUs?) (?:is|are) supported'
  requires: '(?i)(?:\A|error|exception|what\(\)).*(?:cuda|NVIDIA|GPU)'
  unless:
    - '" does not match "|\bCPU, (?:XPU|CUDA, XPU)|CUDA(?: and | or |/)(?:XPU|(?:an)?other )'
    - '(?i)(?:got|found):? (?:a )?[''"]?cpu|CUDA (?:>=? ?|version )?\d|one CUDA device'
    - '\bCUDA, (?:(?:ROCm|HIP|CPU|MPS|[HN]PU),? (?:or |and )?)+XPU\b|\bCUDA, XPU(?:,| or| and) '
  in: both
  why: The code checks for CUDA. It may need that, or may only mean any GPU.
  next:
    - >-
      Read what follows the check at the last frame. If it is a CUDA kernel, skip the test on this device; if
      not, widen the check.
  formerly:
    cuda-no-device: 'CUDA (?:is )?(?:not available|unavailable)'
  owner: test
  links:
    - https://github.com/pytorch/pytorch/issues/143177
  examples:
    - message: 'RuntimeError: Invalid device, must be cuda device'
      source: https://github.com/pytorch/pytorch/issues/143177
    - message: 'AssertionError: prepare only works with cpu or single-device CUDA modules, but got devices {device(type=''xpu'', index=0), device(type=''cpu'')}'
      source: https://github.com/intel/torch-xpu-ops/issues/4061
    - 'ValueError: Expected a cuda device, but got: xpu'
    - 'RuntimeError: OffsetBasedRNGTracker instantiation requires the presence of CUDA/CUDA-like device. Got xpu instead.'
  counterexamples:
    - 'RuntimeError: Expected a ''cuda'' device type for generator but found ''cpu'''
    - 'RuntimeError: x must be a CUDA tensor'

- id: gpu-architecture-refused
  category: unsupported
  priority: 54
  title: The code does not support this generation or make of GPU
  match:
    - 'Expected is_sm\d|(?i:(?:only (?:supported on|supports|runs on)|requires) (?:an? )?(?:[AHB][12]00|Hopper|Ampere|Blackwell|SM[ _]?\d))'
    - '(?i)(?:GPUs|CUDA devices) with compute capability|requires? (?:a )?(?:CUDA |compute )+capability|CUDA capability sm_\d+ is not compatible|GPUTooOldForTriton'
    - '(?i:requires? (?:\w+ ){1,2}compute capability|expects arch to be one of)|TensileLibrary\w*\.dat\b'
    - '(?i)\b(?:built|compiled) for (?:sm_?|gfx|compute_)\d\w*,? (?:but|while)|\bbut (?:was|is) (?:built|compiled) for (?:sm_?|gfx)\d|ERROR: likely mismatch of architecture'
  requires:
    - '(?i)(?:\A|error|exception|what\(\)).*(?:capability|GPU|arch to be|of architecture|\bgfx\d|TensileLibrary|is_sm|\bsm[ _]?\d|[AHB][12]00|Hopper|Ampere|Blackwell)'
  unless:
    - '" does not match "|\bptxas\b'
  in: both
  why: Its kernels are written or built for certain GPUs. This one is older, newer than the build, or of another make.
  next:
    - when: {text: 'is not compatible with the current PyTorch'}
      do: >-
        Install a PyTorch whose torch.cuda.get_arch_list() has this GPU. A new GPU needs a build for a recent
        CUDA.
    - when: {text: 'TensileLibrary'}
      do: >-
        Compare this GPU's gfx name with the files in rocBLAS's library folder. If it has none, use a build that has,
        or name a close relative in HSA_OVERRIDE_GFX_VERSION.
    - unless: {text: 'is not compatible with the current PyTorch|TensileLibrary'}
      do: >-
        Compare the GPU with what the message asks for. If it falls short, choose another back end or skip the
        test; if not, the check misreads it, so look at how it detects the GPU.
  formerly:
    cuda-device-required: &generation '(?i)is_sm\d|(?:only (?:supported on|supports|runs on)|requires) (?:an? )?(?:[AHB][12]00|Hopper|Ampere|Blackwell|SM[ _]?\d|CUDA|NVIDIA)|(?:GPUs|CUDA devices) with compute'
    cuda-assumption: *generation
  owner: test or environment
  examples:
    - message: 'AssertionError: NVFP4 DYNAMIC mode is only supported on sm100+ machines'
      source: https://github.com/intel/torch-xpu-ops/issues/3032
    - 'RuntimeError: FlashAttention only supports Ampere GPUs or newer.'
    - 'NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation'
    - 'RuntimeError: gemm is only supported for CUDA devices with compute capability 8.0 or higher'
    - 'rocBLAS error: Cannot read /venv/torch/lib/rocblas/library/TensileLibrary.dat: Illegal seek'

- id: cuda-device-expected
  category: cuda-assumption
  priority: 52
  title: The test expects a CUDA device, and got XPU
  match: '\b(?:got|found):? \S*xpu\b|xpu:\d+ and cuda|cuda:\d+ and xpu|device\(type=''xpu'''
  requires: '(?i)expected.*\bcuda\b.*\b(?:got|found).*\bxpu\b|two devices, (?:xpu:\d+ and cuda|cuda:\d+ and xpu)|device\(type=''xpu''.* [!=]= device\(type=''cuda''|device\(type=''cuda''.* [!=]= device\(type=''xpu'''
  unless: '(?i)cuda(?:,| or| and) xpu[^:]|xpu(?:,| or| and) cuda[^:]|" does not match "'
  why: >-
    Part of the test follows the device under test, and part still names CUDA: an expected value, an out
    tensor or a fake tensor.
  next:
    - Replace the literal "cuda" in the test with its device argument or self.device_type.
  owner: test
  examples:
    - 'RuntimeError: Expected out tensor to have device cuda:0, but got xpu:0 instead'

- id: cuda-checkpoint
  category: cuda-assumption
  priority: 61
  title: A checkpoint saved on CUDA is loaded without a device map
  match: 'Attempting to deserialize object on (?:a )?CUDA device'
  in: both
  unless:
    - 'but torch\.cuda\.device_count'
  why: torch.load puts each tensor back on the device that it was saved from, and that was an NVIDIA GPU.
  next:
    - Pass map_location="cpu", or the device in use, to torch.load. If the job should have an NVIDIA GPU, find why it has none.
  owner: test
  examples:
    - message: 'RuntimeError: Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False. If y...'
      source: https://github.com/huggingface/peft/pull/2019

- id: cuda-nccl
  category: environment
  priority: 61
  title: The code asks for NCCL, which cannot be used here
  match: 'Distributed package doesn.t have NCCL built in|ProcessGroupNCCL is only supported with GPUs'
  in: both
  why: NCCL is NVIDIA's collective library. It needs an NVIDIA GPU and PyTorch's CUDA build for Linux.
  next:
    - >-
      Choose the back end with torch.distributed.get_default_backend_for_device(device): "xccl" for Intel GPUs,
      "gloo" for the CPU. On Windows, pass "gloo".
  formerly:
    cuda-assumption: '.'
  owner: test or environment
  examples:
    - 'RuntimeError: Distributed package doesn''t have NCCL built in'

- id: cuda-toolkit
  category: environment
  priority: 64
  title: NVIDIA's {needs} was not found
  match:
    - '(?:Error: |^)(?P<needs>lib(?:cuda|cudart|cublas|cudnn|nvrtc|nvidia-ml|nccl|torch_cuda|c10_cuda)[\w.]*)(?:: cannot open shared object| cannot found)'
    - '(?P<needs>CUDA_HOME) (?:environment variable is not set|does not exist|is not set)|Could not find (?P<needs>CUDA) lib directory'
    - '(?:Cannot find |No such file or directory: ''(?:[^''\n]*/)?)(?P<needs>ptxas|nvcc|cuobjdump|nvdisasm|nvidia-smi)|(?P<needs>nvcc|nvidia-smi): (?:command )?not found'
    - 'fatal error: ''?(?P<needs>cuda\w*\.h)'
  in: both
  group_by: [needs]
  why: >-
    In a job for an NVIDIA GPU, that part of CUDA or of its driver is absent, off the path, or of another major version than the
    package was built for. In any other job, a CUDA build of a package was installed, or code took its CUDA path
    without checking the device.
  next:
    - when: {text: 'nvidia-smi|libcuda\.so|libnvidia-ml'}
      do: >-
        In a job for an NVIDIA GPU, the driver supplies it. A container gets it only when it is given a GPU, so
        check --gpus and NVIDIA_VISIBLE_DEVICES; on a host, check that the driver is installed.
    - unless: {text: 'nvidia-smi|libcuda\.so|libnvidia-ml'}
      do: >-
        For an NVIDIA GPU, search the runner for {needs}. If it is there, put its folder on the path; if only
        another version is, install the package's build for that version of CUDA.
    - unless: {backend: cuda}
      do: For any other device, install that device's build of the package at the last frame, or guard its import.
  formerly:
    cuda-assumption: '.'
  owner: test or environment
  links:
    - https://github.com/sgl-project/sglang/issues/11333
  examples:
    - message: 'ImportError: libcuda.so.1: cannot open shared object file: No such file or directory'
      source: https://github.com/sgl-project/sglang/issues/4778
    - message: 'RuntimeError: Cannot find ptxas-blackwell.exe'
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/3351

- id: cuda-kernel-option
  category: cuda-assumption
  priority: 52
  title: The kernel is launched with {option}, an option of another back end
  match:
    - 'Keyword argument (?P<option>maxnreg|launch_pdl|ptx_options) was specified but unrecognised'
    - 'XPUOptions[^\n]*(?:unexpected keyword argument|has no attribute) ''(?P<option>maxnreg|launch_pdl|ptx_\w+|waves_per_eu)'''
  in: both
  group_by: [option]
  why: Each Triton back end has its own launch options. This one is NVIDIA's, and old releases lack it too.
  next:
    - >-
      Pass {option} only when triton.runtime.driver.active.get_current_target().backend is the one that has
      it.
  owner: test
  examples:
    - 'KeyError: ''Keyword argument maxnreg was specified but unrecognised'''

- id: cuda-kernel-assembly
  category: cuda-assumption
  priority: 52
  title: The code reads a kernel's {stage}, which only NVIDIA's back end makes
  match: 'KeyError: ''(?P<stage>ptx|cubin|sass)'''
  group_by: [stage]
  why: >-
    A compiled Triton kernel has one entry in `asm` for each stage of its back end. Intel's stages end in
    llir, spv and zebin.
  next:
    - In a test, put the check behind is_cuda(), or look for the same operation in asm["llir"].
    - If a library such as Inductor reads it, check that this Triton is the build and version that it requires.
  owner: test or library
  examples:
    - 'KeyError: ''ptx'''
