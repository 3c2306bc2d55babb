# Broken installs and runners: devices, packages, libraries, compilers, downloads, permissions.

- id: no-device
  category: environment
  priority: 67
  title: No GPU was found
  match:
    - 'No XPU (?:devices )?(?:are |is )?(?:available|found)|XPU (?:device )?(?:is )?(?:not available|unavailable)'
    - 'No device of requested type|(?i:Did NOT find matching ZE_DEVICE_TYPE_GPU|can ?not find preferred GPU platform)'
    - '(?i)\bno (?:\w+ )?(?:GPU|XPU|SYCL|DPCPP|Level.Zero|OpenCL|accelerator) (?:device|platform|driver)?s? ?(?:was |were |is |are )?(?:found|available|detected)'
    - 'Failed to infer device type|Cannot access accelerator device when none is available|No accelerator \([^)\n]*\) is available'
    - '\b0 active drivers|PLATFORM_NOT_FOUND_KHR|SyclDeviceCreationError|Error: XPU [Dd]evice count is zero'
    - 'Failed to initialize XPU devices|Attempting to deserialize object on (?:a )?XPU device but|^ValueError: Xpu is not available|Backend device .intel. is not active'
    - 'adding custom device "/dev/dri|(?i:\bno (?:Intel )?(?:XPU|GPU|SYCL) devices? (?:found|detected)\W*$)'
    - 'Error: (?:Found no Intel GPU|Device .?xpu\S* is not available)'
    - '\b0 Drivers Discovered|\bNo (?:OpenCL )?platforms (?:were )?found'
    - 'Number of (?:dpcpp |XPU )?devices should be greater than zero|Number of platforms 0$|(?i:(?:failed|unable) to (?:detect|find) (?:any |an? )(?:Intel |SYCL )?(?:[GX]PU|SYCL device)s?\b|could(?: not|n.t) find (?:any |an? )(?:\w+ )?(?:[GX]PU|SYCL|OpenCL) (?:device|platform))|(?i:open) /dev/dri/(?:render|card)|error gathering device information'
    - 'no pinned memory allocator is available'
    - '\[GPU\] Context was not initialized for 0 device'
    - 'No HIP GPUs are available|hipErrorNoDevice|no ROCm-capable device|No visible GPU devices|no platforms that are instances of gpu|No supported gpu backend found'
    - 'Device with "[GN]PU[.\d]*" name is not registered|\[GPU\] .*no supported devices found|!m_device_map\.empty'
    - '(?:Error|ERROR): No (?:supported |compatible |usable )?devices (?:found|available)'
  requires: '(?i)(?:\A|error|exception|what\(\)).*(?:device|driver|platform|[GX]PU|accelerator)|No XPU|No device of|Did NOT find|active drivers|Drivers Discovered|\[GPU\] '
  unless: 'No NVIDIA GPU'
  in: both
  why: >-
    The machine has no GPU, the code looked only for another maker's, or the runtime cannot see it: the driver
    is missing or too old, the process may not open the device, or a selector hides it. If earlier tests in the
    run used the card, it dropped out.
  next:
    - when: {text: 'Small BAR'}
      do: Turn on Resizable BAR in the BIOS. Some drivers list no card without it.
    - when: {text: '(?i)No (?:supported )?GPUs? (?:\w+ ){0,2}(?:found|available|detected)|GPU is (?:needed|required)'}
      do: >-
        Read the check at the last frame. A library's own often asks only for CUDA, and then fails beside any
        other GPU: widen it or skip the test. Go on only if it asks for this device.
    - when: {text: 'pinned memory'}
      do: Pinned memory needs a GPU. If this job is meant to have none, pass pin_memory=False or skip the test.
    - when: {os: linux}
      unless: {backend: [cuda, rocm]}
      do: >-
        If the job is meant to have no GPU, the code must check first. For an Intel GPU, run sycl-ls as the CI user.
        If it lists none, check the driver's version, the render group and the container's --device /dev/dri.
    - when: {os: windows}
      unless: {backend: [cuda, rocm]}
      do: For an Intel GPU, run sycl-ls as the CI user. If it lists none, check the card and its driver in Device Manager.
    - unless: {backend: [cuda, rocm]}
      do: >-
        If sycl-ls lists it, unset ZE_AFFINITY_MASK and ONEAPI_DEVICE_SELECTOR, and check that the package is a
        build for this GPU. SYCL_UR_TRACE=1 shows which adapters load.
    - when: {backend: cuda}
      do: Run nvidia-smi as the CI user, and check CUDA_VISIBLE_DEVICES and the container's --gpus.
    - when: {backend: rocm}
      do: Run rocminfo as the CI user, and check HIP_VISIBLE_DEVICES and that the container has /dev/kfd.
  owner: environment or test
  probe: device
  links:
    - https://github.com/intel/torch-xpu-ops/issues/4787
    - https://github.com/pytorch/pytorch/issues/148477
    - https://github.com/pytorch/pytorch/issues/147226
  formerly:
    cuda-device-required: 'requires a CUDA or other accelerator backend'
  examples:
    - message: 'RuntimeError: No XPU devices are available.'
      source: https://github.com/intel/torch-xpu-ops/issues/4787
    - 'RuntimeError: 0 active drivers ([]). There should only be one.'
    - message: "Driver not initialized: ZE_RESULT_ERROR_UNINITIALIZED\nDid NOT find matching ZE_DEVICE_TYPE_GPU device!"
      source: https://github.com/oneapi-src/level-zero/issues/196
    - 'RuntimeError: pin_memory=True requires a CUDA or other accelerator backend; no pinned memory allocator is available on this system.'
    - message: "RuntimeError: Exception from src/inference/src/cpp/core.cpp:121:\nCheck 'contexts.count(device_id)' failed at src/plugins/intel_gpu/src/plugin/plugin.cpp:209:\n[GPU] Context was not initialized for 0 device"
      source: https://github.com/openvinotoolkit/openvino.genai/issues/920
    - 'RuntimeError: No GPU found. A GPU is needed for quantization.'
    - 'RuntimeError: No HIP GPUs are available'

- id: no-device-warning
  category: environment
  priority: 14
  title: PyTorch counted no XPU devices
  match: '(?:XPU|DPCPP) [Dd]evice count is zero|Can''t initialize Level Zero Sysman'
  why: PyTorch warns like this when the runtime lists no GPU. Code that then asks for one fails or crashes.
  next:
    - unless: {os: windows}
      do: >-
        Run sycl-ls as the CI user. If it lists no GPU, check that the user is in the render group and that
        the container has --device /dev/dri.
    - when: {os: windows}
      do: Run sycl-ls as the CI user. If it lists no GPU, check the card and its driver in Device Manager.
  formerly:
    warning-raised: '\A(?P<warning>\w+Warning): (?P<words>DPCPP[^\d\n]*[^\d\s])'
  owner: environment
  probe: device
  links:
    - https://github.com/intel/intel-extension-for-pytorch/issues/712
  examples:
    - 'UserWarning: XPU device count is zero! (Triggered internally at /pytorch/c10/xpu/XPUFunctions.cpp:60.)'

- id: device-selector-invalid
  category: environment
  priority: 68
  title: A device selector in the environment is not valid
  match:
    - 'ONEAPI_DEVICE_SELECTOR parsing error|Error parsing selector string|(?:ONEAPI_DEVICE_SELECTOR|SYCL_DEVICE_FILTER) cannot be used in conjunction|Invalid SYCL_DEVICE_(?:FILTER|ALLOWLIST)'
    - 'Invalid value for ONEAPI_DEVICE_SELECTOR|Incomplete selector! Backend|error parsing (?:device number|sub-device index): '
  in: both
  why: >-
    The SYCL runtime reads ONEAPI_DEVICE_SELECTOR when it starts, and stops on a value that it cannot parse.
    An unset variable inside the value, or quotes kept by the Windows set command, is enough.
  next:
    - >-
      Print the variable in the failing step. It must read like level_zero:0 or level_zero:gpu, and
      SYCL_DEVICE_FILTER must be unset.
  owner: environment
  probe: device
  examples:
    - 'RuntimeError: ONEAPI_DEVICE_SELECTOR parsing error. Backend is required but missing from "0"'
    - 'RuntimeError: Incomplete selector! Backend and device must be specified.'

- id: too-few-devices
  category: environment
  priority: 56
  title: The code asks for a GPU that the process cannot see
  match:
    - '(?i:device(?:[ _](?:index|id))? is out of range)|invalid device ordinal'
    - '(?:exceeds|is larger than) the (?:total )?number of (?:visible|available) (?:XPU|GPU)'
    - 'local.rank \d+ is out of bounds'
    - 'Invalid device index: \d+ \(must be in range|Device index (?:\S+ )?must be in range'
    - 'deserialize object on CUDA device \d+ but|But your machine only has: \[|AssertionError: Invalid device id$'
    - '(?i:\b(?:needs?|requires?) at least (?:[2-9]|two|four) (?:[GX]PU|device)s|not enough [GX]PUs)|available GPUs \d+ is less than'
  # A negative index is a mistake in the code, however many cards there are.
  unless: 'but got -\d'
  in: both
  why: >-
    A device index or world size is not below the number of visible cards. The index may be wrong, a mask may hide or
    renumber cards, or the driver may list fewer than the machine has, even none.
  next:
    - >-
      Print the count of devices in the failing process, and the index asked for. With a count of 0, mend the driver
      or the container. If the count is right, correct the index or skip the test on smaller runners.
    - when: {uses: gpu}
      unless: {backend: [cuda, rocm]}
      do: On Intel GPUs, ZE_AFFINITY_MASK, ONEAPI_DEVICE_SELECTOR and ZE_FLAT_DEVICE_HIERARCHY change the count.
    - when: {backend: cuda}
      do: CUDA_VISIBLE_DEVICES numbers the cards that it leaves from 0.
    - when: {backend: rocm}
      do: HIP_VISIBLE_DEVICES numbers the cards that it leaves from 0.
  formerly:
    cuda-checkpoint: 'Attempting to deserialize object on'
  owner: test or environment
  probe: device
  examples:
    - 'ValueError: World size (2) is larger than the number of available GPUs (1) in this node.'
    - 'AssertionError: Need at least 2 GPUs'

- id: torch-without-xpu
  category: environment
  priority: 66
  title: This PyTorch has no XPU support loaded
  match:
    - 'Torch not compiled with XPU enabled|PyTorch is not linked with support for xpu|PyTorch was compiled without XPU'
    - 'without ATen_xpu library|dummy base class _?X[Pp][Uu]|module ''torch(?:\.version)?'' has no attribute ''xpu''|module ''torch\._C'' has no attribute ''_xpu_(?:getDeviceCount|init)'''
    - 'Could not run ''aten::empty(?:_strided|\.memory_format)'' with arguments from the ''XPU'' backend'
  in: both
  why: >-
    Either the code asks for XPU in a job that is not meant to have it, or the installed torch is a CPU or CUDA build,
    or an older one that gets XPU from Intel Extension for PyTorch.
  next:
    - when: {text: 'has no attribute'}
      do: If the job is not meant for an Intel GPU, the code should check that XPU is there before it asks.
    - >-
      For an Intel GPU, print torch.__version__ with the job's Python. Before 2.5, and for a build made for the extension, XPU
      exists only after `import intel_extension_for_pytorch`, in its +xpu build.
    - >-
      A later wheel must end in +xpu. If it does not, find the pip step that replaced it, and install from
      https://download.pytorch.org/whl/xpu.
  owner: environment
  probe: device
  links:
    - https://github.com/pytorch/pytorch/issues/150260
  formerly:
    torch-operator-backend: 'Could not run ''(?P<operator>aten::empty_strided)'' with arguments from the ''(?P<backend>XPU)'''
  examples:
    - 'AssertionError: Torch not compiled with XPU enabled'
    - message: 'RuntimeError: PyTorch is not linked with support for xpu devices'
      source: https://github.com/luosiallen/latent-consistency-model/issues/71
    - message: 'AttributeError: module ''torch'' has no attribute ''xpu'''
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/1950
    - message: 'NotImplementedError: Could not run ''aten::empty_strided'' with arguments from the ''XPU'' backend.'
      source: https://github.com/opendatalab/MinerU/issues/675

- id: triton-wrong-package
  category: environment
  priority: 65
  title: Triton is missing, incomplete or built for another GPU
  match:
    - 'cannot import name ''\w+'' from partially initialized module ''triton''|cannot import name ''\w+'' from ''triton(?:\._C\.libtriton''|[\w.]*'' \(unknown location)'
    - 'Error: No module named ''triton\.(?:backends\.intel|_C(?:\.libtriton|[^.]|$)|language\.extra\.intel)'
    - 'Cannot find backend for xpu|Cannot find a working triton installation|TritonMissing'
    - '\b0 compatible backends for target|Unknown backend device ''(?:intel|xpu)'''
    - 'module ''triton'' has no attribute ''(?:jit|language|cdiv|next_power_of_2|__version__|Config|autotune|compiler|runtime)''|triton not built with the ''intel'' backend'
  in: both
  why: >-
    Triton is not installed, is not the build or version that this code needs, or is a mix: Triton's wheels for
    different GPUs share one folder, so one overwrites another.
  next:
    - >-
      Look for "triton" in pip list, and print triton.__file__. If that is None or outside the environment, a
      folder named triton hides the package.
    - when: {backend: xpu}
      do: >-
        If there is no Triton wheel, or any but the XPU one, uninstall them all and install only the one that this
        torch requires.
    - unless: {backend: xpu}
      do: >-
        If there is no Triton wheel, or several, uninstall them all and install only the one that this torch
        requires.
  owner: environment
  links:
    - https://github.com/vllm-project/vllm/pull/35610
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/2740
  examples:
    - message: "torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\nImportError: cannot import name 'intel' from 'triton._C.libtriton'"
      source: https://github.com/intel/torch-xpu-ops/issues/2038
    - message: 'ImportError: cannot import name ''Config'' from ''triton'' (unknown location)'
      source: https://github.com/intel/torch-xpu-ops/issues/2038
    - message: 'ValueError: Cannot find backend for xpu'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/24
  counterexamples:
    - message: 'ModuleNotFoundError: No module named ''triton._C.libproton'''
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/4489

- id: triton-several-drivers
  category: environment
  priority: 60
  title: Triton found {count} active back ends
  match: '\b(?P<count>[2-9]) active drivers'
  in: both
  why: >-
    Triton chooses its back end by itself only when exactly one has a device. This machine has GPUs from two
    makers, or files left from an earlier Triton.
  next:
    - Set TRITON_DEFAULT_BACKEND to the one that the tests need, such as intel.
  owner: environment
  examples:
    - 'RuntimeError: 2 active drivers ([<class ''c.CudaDriver''>, <class ''nvi.CudaDriver''>]).'

- id: module-missing
  category: environment
  priority: 50
  title: Python cannot find {module}
  match:
    - '(?:Error: |Exception: |^|python[\d.]*(?:\.exe)?: )No module named ''?(?P<module>[\w.]+)'
    - 'PackageNotFoundError: (?:No package metadata was found for )?(?P<module>[\w.-]+)'
    - 'DistributionNotFound: The ''(?P<module>[\w.-]+)'
  in: both
  group_by: [module]
  why: >-
    It is not installed for the Python that ran the tests, it is not on the import path, or this version of its
    package does not have it. The import may also be one that should be optional.
  next:
    - when: {text: 'named ''?(?:flash_attn|flashinfer|cupy|pynvml|apex|transformer_engine)\b', backend: xpu}
      do: '{module} is for NVIDIA GPUs. Guard its import instead of installing it.'
    - when: {text: 'named ''?triton\._C\.libproton'}
      do: >-
        This Triton was built without its profiler, Proton, as it is on Windows. Import triton.profiler only
        where it is used.
    - when: {text: 'named ''?(?:distutils|imp|cgi|imghdr|asyncore|pkg_resources)\b'}
      do: Newer versions of Python or setuptools no longer have {module}. Update the package that imports it.
    - when: {text: 'named ''?\w+\.\w'}
      do: >-
        Import the top package with the job's Python, and print its __file__ and version. A source folder may
        hide the installed copy; if not, this version or build lacks {module}: match the version, or update the import.
    - unless: {text: 'named ''?\w+\.\w'}
      do: >-
        If {module} is the project's own, check the working directory and PYTHONPATH. If not, declare and install
        the package that provides it, or guard the import if the code should work without it.
  owner: environment or importing code
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/6056
  formerly:
    triton-wrong-package: 'Error: No module named ''triton\._C'
  examples:
    - message: 'ModuleNotFoundError: No module named ''vllm_xpu_kernels._C'''
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/6056
    - message: '15.75 /opt/conda/envs/py_3.10/bin/python: No module named build'
      source: https://github.com/pytorch/pytorch/pull/182438
  counterexamples:
    - WARNING Failed to import from vllm._C with ModuleNotFoundError("No module named 'vllm._C'")

- id: package-required
  category: environment
  priority: 35
  title: A package is missing or too old
  match:
    - 'pip install|[Pp]lease install|is not installed|requires the \S+ (?:library|package)'
    - 'ImportError: (?:\S+ )?(?:is required|(?:[Nn]eeds|[Rr]equires) \S+ ?[>=\d])'
    - 'MissingDependency|Unable to import required dependencies'
    - 'ImportError: .*\b(?:requires|needs) \S+ (?:library|package|to be installed)|Missing optional dependency'
  requires: '(?:Import|ModuleNotFound|Runtime|Value)Error: .*(?i:install|require|needs)|AssertionError: .*pip install|Missing optional dependency|MissingDependency'
  in: both
  why: A library checked for a package that it needs for this feature, and did not find a usable one.
  next:
    - >-
      Import the package that the message names with the job's Python. If it is absent or too old, add it to
      the install step; if it raises, that is the real error; if it is fine, the check misreads it.
    - when: {uses: pytorch, backend: xpu}
      do: Pass --no-deps to pip if it depends on torch or triton, so that their XPU wheels stay.
  owner: environment
  examples:
    - 'ImportError: Using `bitsandbytes` 8-bit quantization requires the latest version of bitsandbytes: `pip install -U bitsandbytes`'
    - message: 'ImportError: Requires mslk >= 1.0.0'
      source: https://github.com/intel/torch-xpu-ops/issues/3032

- id: import-name-missing
  category: environment
  priority: 40
  title: '{module} has no {name} to import'
  match: '(?:Error: |Exception: |^)cannot import name ''(?P<name>\w+)'' from ''(?P<module>[\w.]+)'''
  requires: 'from ''(?:partially initialized module '')?(?:torch|triton|vllm|sglang|sgl_kernel|transformers|diffusers|accelerate|huggingface_hub|intel_extension|ipex|numpy|scipy|timm|peft)|(?:site|dist)-packages|/lib/python3'
  unless: 'from ''(?:[\w.]*\.)?(?:test_\w+|conftest)'''
  in: both
  group_by: [module, name]
  extract:
    - 'Did you mean:? ''(?P<suggestion>\w+)'''
  why: >-
    The module exists but lacks this name. Usually the importer was written for another version of it; a local
    file of the same name can also hide it.
  next:
    - >-
      [[Python suggests {suggestion}. If that is what the line means, it is a typo or a rename: use that name.]]
    - >-
      Check the path in the message. If it is the installed {module}, find the release that added or
      removed {name}. Then update the importing code, or pin a version that has it.
    - when: {text: 'from ''torch\.(?:testing\._internal|_)'}
      do: For PyTorch's own tests, check out the commit in torch.version.git_version.
  owner: environment or importing code
  examples:
    - 'ImportError: cannot import name ''triton_key'' from ''triton.compiler.compiler'''
  counterexamples:
    - message: 'ImportError: cannot import name ''TestDataLoaderDeviceType'' from ''test_dataloader'''
      source: https://github.com/intel/torch-xpu-ops/issues/5087
    - 'ImportError: cannot import name ''helper'' from ''utils'' (/repo/tests/utils.py)'

- id: version-mismatch
  category: environment
  priority: 58
  title: Installed packages do not fit together
  match:
    - 'needs to work with PyTorch \S+ but PyTorch'
    - 'operator torchvision::\w+ does not exist|Couldn''t load custom C\+\+ ops'
    - 'numpy\.\w+ size changed|Error:\s+(?:A module that was compiled using NumPy 1|numpy\S*\.multiarray failed to import|Numpy is not available|_ARRAY_API not found|`np\.\w+` was removed)'
    - '(?:is required for a normal functioning of this module|were compiled with different \w+ versions)|\bVersionConflict: '
    - '(?:Runtime|Import)Error: (?i:(?:\w+ ){0,3}(?:version mismatch|incompatible version))|driver (?:on your system )?is too old|driver version is insufficient|unsupported display driver / cuda driver combination'
    - '''_OpNamespace'' ''(?:torchvision|torchaudio)'' object has no|module ''numpy'' has no attribute ''(?:bool|int|float|object|concat|trapz|in1d|float_)''|require users to upgrade torch to at least|Failed to load PyTorch C extensions'
    - 'dynamic module does not define module export function'
    - '(?:does not match|mismatches) the version (?:torch was compiled with|(?:that was )?used to compile)|Loaded runtime \w+ library: \S+ but source was compiled with'
    - 'cudaErrorInsufficientDriver|CUDA_ERROR_SYSTEM_DRIVER_MISMATCH|forward compatibility was attempted|not supported in the installed CUDA driver'
    - 'is running against \w+ \S+ when it was built against'
  in: both
  why: >-
    A package was built or written for another version of something that is installed. It happens when one is
    upgraded alone, or when they come from different indexes.
  next:
    - when: {text: '(?i)numpy\.\w+ size|NumPy 1|multiarray|Numpy is not|_ARRAY_API|`np\.|module ''numpy'''}
      do: >-
        The package at the last frame was written or built for another NumPy. Update it, or pin the NumPy that
        it supports.
    - when: {text: 'is too old|version is insufficient|driver combination|InsufficientDriver|DRIVER_MISMATCH|forward compat|installed CUDA driver'}
      do: >-
        Compare the driver's version with what the toolkit needs. A container that was given no GPU can report
        this too.
    - when: {text: 'torchvision|torchaudio|with PyTorch|custom C'}
      do: >-
        Compare the versions of torch and its companion, with their suffixes such as +xpu or +cpu. If they are not
        of one release and one index, install them together.
    - Run python -m pip check, and compare the versions with the last good run.
  formerly:
    warning-raised: '\A(?P<warning>\w+Warning): (?P<words>[^\d\n]*[^\d\s]).* is running against'
    argument-rejected: 'numpy\.(?:ndarray|ufunc) size changed'
    feature-unsupported: 'Error: (?P<what>.*(?:unsupported display driver / cuda driver combination|not supported in the installed CUDA driver))'
  owner: environment
  examples:
    - 'RuntimeError: operator torchvision::nms does not exist'
    - 'ValueError: numpy.dtype size changed, may indicate binary incompatibility.'
    - message: 'Exception: Installed CUDA version 12.3 does not match the version torch was compiled with 12.1, unable to compile cuda/cpp extensions without a matching cuda version.'
      source: https://github.com/bytedance/lightseq/issues/526
    - message: 'Loaded runtime CuDNN library: 8.5.0 but source was compiled with: 8.6.0.'
      source: https://github.com/jax-ml/jax/issues/16901
  counterexamples:
    - 'AssertionError: version mismatch for input: expected 1, got 2'

- id: install-failed
  category: environment
  priority: 52
  title: '{package|A package} could not be installed'
  match:
    - 'No matching distribution found for (?P<package>[\w.-]+)|Could not find a version that satisfies the requirement (?P<package>[\w.-]+)'
    - 'ResolutionImpossible|is not a supported wheel on this platform|Failed (?:building wheel for|to build installable wheels)'
    - 'E: Unable to locate package (?P<package>\S+)|have unmet dependencies|you have held broken packages'
    - 'Could not install packages due to|externally-managed-environment|PackagesNotFoundError|have conflicting dependencies|UnsatisfiableError|The version ''[\d.]+'' with architecture ''\w+'' was not found'
    - 'No solution found when resolving'
    - 'Could not build wheels for|Cannot install on Python version|Command errored out with exit status'
    - 'ERROR: Cannot install (?:-r |\S+==)|The conflict is caused by:|version solving failed|SolverProblemError|Could not solve for environment specs|Unsatisfiable requirements detected|none of the providers can be installed|Double requirement given|resolution-too-deep'
  in: both
  group_by: [package]
  why: No available build fits the pins, this Python and this platform, or a build from source failed.
  next:
    - when: {text: 'No matching distribution|Could not find a version'}
      do: >-
        Run python -m pip index versions on the package with the job's Python and --index-url. If it lists nothing,
        check the index, and whether it has wheels for this Python and platform; otherwise compare the list with the
        pin.
    - when: {text: '\+xpu|-xpu'}
      do: XPU wheels are on PyTorch's own index, which drops old nightly builds.
    - when: {text: 'Failed (?:building|to build)|Could not build|Command errored'}
      do: >-
        Read the build's own error, above this line. If a wheel was expected, see whether one exists for this Python.
    - when: {text: 'ResolutionImpossible|conflict|Unsatisfiable|No solution found|unmet dep|Cannot install \S+==|olving failed|SolverProblem|not solve|providers|Double req'}
      do: Read which two requirements conflict, and loosen one or update the package that has it.
  owner: environment
  examples:
    - 'ERROR: No matching distribution found for pytorch-triton-xpu==3.3.0'

- id: oneapi-library-missing
  category: environment
  priority: 63
  title: The oneAPI library {library} is missing
  match: '(?:Error: |libraries: |^)(?P<library>lib(?:sycl|mkl|ur_|pi_|umf|ccl|mpi|fabric|pti|svml|imf|intlc|irng|iomp|tbb|dnnl|xpti)[\w.+-]*): cannot open shared object'
  in: both
  group_by: [library]
  why: >-
    The wheel needs a oneAPI library that is not on the loader's path, or is there in another version. The
    number matters: libsycl.so.7 is oneAPI 2024, .8 is 2025 and .9 is 2026.
  next:
    - >-
      Search the Python environment and the oneAPI folder for {library}. If oneAPI has it, source that release's
      setvars.sh in the failing step; source builds and older wheels need that.
    - >-
      If it is absent, or there only with another number, install the release that the program was built with.
      Recent PyTorch wheels bring it as a dependency, unless pip ran with --no-deps.
    - when: {kernel: triton}
      do: After changing oneAPI, empty ~/.triton/cache, since cached launchers link to the old one.
  owner: environment
  links:
    - https://github.com/intel/intel-extension-for-pytorch/issues/396
    - https://github.com/pytorch/pytorch/issues/180948
  examples:
    - message: "torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\nImportError: libsycl.so.7: cannot open shared object file: No such file or directory"
      source: https://github.com/intel/intel-extension-for-pytorch/issues/754
    - message: 'OSError: libmpicxx.so.12: cannot open shared object file: No such file or directory'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/2711

- id: driver-library-missing
  category: environment
  priority: 63
  title: The GPU driver's library {library} is missing
  match:
    - '(?:Error: |libraries: |^)(?P<library>lib(?:ze_|OpenCL|igc|igdfcl|igdgmm|ocloc)[\w.+-]*): cannot open shared object'
    - '(?P<library>libze_intel_gpu[\w.]*): cannot open shared object'
  in: both
  group_by: [library]
  why: >-
    This library comes with the system's GPU packages, not with pip's wheels. A container needs its own copy
    even when the host has one.
  next:
    - >-
      Search the job's own container or machine for {library}. If it is there, put its folder on the loader's
      path. If not, install its package (on Ubuntu libze1, libze-intel-gpu1 and intel-opencl-icd).
  owner: environment
  probe: device
  links:
    - https://github.com/intel/compute-runtime/issues/832
  examples:
    - message: 'ImportError: libze_loader.so.1: cannot open shared object file: No such file or directory'
      source: https://github.com/intel/intel-extension-for-pytorch/issues/666

- id: library-missing
  category: environment
  priority: 55
  title: '{library} could not be loaded'
  match:
    - '(?:Error: |libraries: |^)(?P<library>[^\s:''"]+): cannot open shared object'
    - 'Could not load this library: (?:\S*[/\\])?(?P<library>[\w.+-]+)'
    - 'MKL FATAL ERROR: Cannot load (?P<library>[\w.+-]*\w)'
    - 'Error: (?:\S*/)?(?P<library>[\w.+-]+): (?:invalid ELF header|file too short|wrong ELF class|cannot allocate memory in static TLS|cannot enable executable stack)'
  in: both
  group_by: [library]
  why: The file, or a library that it needs, is absent, damaged, off the loader's path or refused by the loader.
  next:
    - when: {text: 'executable stack'}
      do: >-
        From 2.41, glibc does not load a library that asks for an executable stack. Update its package, or clear the
        flag with `patchelf --clear-execstack` on {library}.
    - when: {text: 'static TLS'}
      do: Import the package that loads {library} first, or name the file in LD_PRELOAD.
    - when: {text: 'invalid ELF|file too short|wrong ELF'}
      do: Run `file` on {library}. It is cut short or for another machine, so install it again.
    - when: {text: '_test\.(?:so|dll)'}
      do: A library for tests is usually in a source build only. Build it, or skip these tests for a wheel.
    - when: {os: linux}
      unless: {text: 'executable stack|static TLS|invalid ELF|file too short|wrong ELF'}
      do: >-
        Search the runner for {library}. If it exists, check LD_LIBRARY_PATH, and run ldd on it. If only another
        version does, use a build for that one. If none does, install it, or a build that does not need it.
    - when: {os: windows}
      do: >-
        Search the runner for {library}. If it exists, run dumpbin /dependents on it and add what is missing to PATH;
        if not, install or build it.
  known_bad:
    - name: glibc
      versions: '>=2.41'
      issue: https://github.com/intel/intel-extension-for-pytorch/issues/794
      when: {os: linux, text: 'executable stack'}
      note: The same library loads with 2.40.
  owner: environment
  links:
    - https://github.com/intel/torch-xpu-ops/issues/4437
  examples:
    - message: 'OSError: Could not load this library: /tmp/xpu-tool/Python/3.10.20/x64/lib/python3.10/site-packages/torch/build/lib/libtorchbind_test.so'
      source: https://github.com/intel/torch-xpu-ops/issues/4437
    - 'ImportError: libGL.so.1: cannot open shared object file: No such file or directory'
    - message: 'ImportError: libctranslate2-bc15bf3f.so.4.5.0: cannot enable executable stack as shared object requires: Invalid argument'
      source: https://github.com/OpenNMT/CTranslate2/issues/1849
  counterexamples:
    - 'UserWarning: Failed to load image Python extension: ''libpng16.so.16: cannot open shared object file: No such file or directory'''

- id: library-load-failed
  category: environment
  priority: 28
  title: A shared library could not be loaded
  match:
    - 'cannot open shared object file|Failed to load newly compiled'
    - '(?:Failed|Unable|[Cc]annot|Could not) (?:to )?(?:load|open|find) (?:\w+ ){0,3}\S+\.(?:so|dll)\b'
    - 'Failed to create plugin \S+\.(?:so|dll) for device|CUDA Setup failed despite GPU being available'
  unless: 'Warning|WARNING'
  why: >-
    Native code failed to load, and the message may be passed on by several layers. The innermost error
    names the file that is missing.
  next:
    - when: {os: linux}
      do: Import the package alone with LD_DEBUG=libs to see which file is looked for, and where. Compare that with what is installed.
    - when: {os: windows}
      do: Run dumpbin /dependents on the file, and find each DLL with where.
  owner: environment
  examples:
    - 'OSError: cannot load library ''pango-1.0-0'': pango-1.0-0 (cannot open shared object file)'
    - message: 'RuntimeError: Failed to create plugin /home/u/openvino/libs/libopenvino_intel_gpu_plugin.so for device GPU'
      source: https://github.com/intel/openvino-ai-plugins-gimp/issues/55
    - message: "RuntimeError:\n        CUDA Setup failed despite GPU being available."
      source: https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1522

- id: backend-autoload
  category: environment
  priority: 39
  title: PyTorch could not load its plug-in {plugin}
  match: 'Failed to load the backend extension: (?P<plugin>\w+)'
  in: both
  group_by: [plugin]
  why: >-
    import torch loads every installed device plug-in, used or not. This one was built for another PyTorch, or
    imports a library that is itself importing torch.
  next:
    - Read the exception above this one, which says why {plugin} did not load.
    - >-
      Uninstall {plugin} if the job does not need it, since PyTorch has XPU built in. Otherwise set
      TORCH_DEVICE_BACKEND_AUTOLOAD=0 and import it after torch.
  owner: environment
  links:
    - https://github.com/intel/intel-extension-for-pytorch/issues/797
  examples:
    - message: 'RuntimeError: Failed to load the backend extension: intel_extension_for_pytorch.'
      source: https://github.com/intel/intel-extension-for-pytorch/issues/797

- id: symbol-missing
  category: environment
  priority: 62
  title: '{library|A library} needs a symbol that the loader cannot find'
  match:
    - '(?:Error: |lookup error: |^)(?:\S*/)?(?P<library>[\w.+-]+): undefined symbol: (?P<symbol>\w+)'
    - '(?:Error: |^(?:\S+: )?)(?:\S*/)?(?P<library>[\w.+-]+): version [`''](?P<symbol>[\w.]+)'' not found'
    - '(?:Error: |^\W*|\] )undefined symbol:? (?P<symbol>\w+)'
    - '\b(?:so[\d.]*): (?:undefined symbol: |version [`''](?:GLIBC|CXXABI|LIBUR))'
    - 'dyld\S*: Symbol not found: (?P<symbol>\w+)'
    - 'procedure entry point (?P<symbol>\S+) could not be located'
    - 'ImportError: \S*/(?P<library>lib[\w.+-]+): (?:un\w*|version [`\w]*)\.\.\.'
    - '\.so[\d.]*: \W*undefined symbol|(?:(?:Attribute|OS|Import)Error|lookup error): [Uu]ndefined symbol\b|\bversion [`'']?(?:GLIBC|GLIBCXX|CXXABI)_[\d.]+''? not found'
    - 'Error relocating \S+ \w+: symbol not found|not defined in file \S+ with link time reference'
  in: both
  group_by: [library]
  why: >-
    Either a dependency of another version was loaded, or the library was built without the part that defines
    the symbol.
  next:
    - when: {text: '(?:symbol:?|version|point) \W?(?:\w*sycl|ur[A-Z]|LIBUR|mkl_)'}
      do: >-
        Two oneAPI releases are probably mixed. Use only the one that the program was built with. Recent wheels bring
        their own, so try them in a shell that has not sourced setvars.
    - when: {text: 'symbol:? _Z\w*?(?:3c10|2at|5torch)'}
      do: The symbol is PyTorch's. Rebuild or reinstall {library|the extension} for the installed torch.
    - when: {text: 'iJIT_'}
      do: This PyTorch needs an MKL from before 2024.1. Install that, or a later PyTorch.
    - when: {text: 'GLIBC_\d'}
      do: It was built for a newer glibc. Use a newer system image, or a build for this one.
    - when: {text: 'GLIBCXX_|CXXABI_'}
      do: The libstdc++ that was loaded is too old. In a conda environment, update libstdcxx-ng.
    - when: {os: linux}
      do: >-
        Find whose symbol it is (c++filt decodes it). If it is the library's own, its build left a part out;
        if a dependency's, ldd shows which copy is loaded: it must be the version that the library was built with.
  owner: environment
  links:
    - https://github.com/pytorch/pytorch/issues/180948
    - https://github.com/PufferAI/PufferLib/issues/213
    - https://github.com/pytorch/pytorch/issues/149953
  examples:
    - message: 'ImportError: /opt/intel/compiler/2025.1/lib/libur_loader.so.0: version `LIBUR_LOADER_0.10'' not found (required by /usr/local/lib/python3.12/dist-packages/torch/lib/../../../../libsycl.so.8)'
      source: https://github.com/PufferAI/PufferLib/issues/213
    - message: 'ImportError: /home/devuser/.local/lib/python3.10/site-packages/sgl_kernel/common_ops.abi3.so: undefined symbol: _ZN3c104cuda9SetDeviceEa'
      source: https://github.com/sgl-project/sglang/issues/8373
    - message: 'undefined symbol: _ZNK3c107SymBool10guard_boolEPKcl'
      source: https://github.com/intel/intel-extension-for-pytorch/issues/477

- id: library-loaded-twice
  category: environment
  priority: 71
  title: Native code registers one name twice
  match:
    - 'Only a single TORCH_LIBRARY can be used to register the namespace'
    - 'generic_type: type \S+ is already registered'
    - 'CommandLine Error: Option ''\S+ registered more than once|inconsistency in registered CommandLine options'
  in: both
  why: >-
    Two loaded libraries register the same name. A source build beside an installed wheel does this, as do two
    packages that each bring their own LLVM.
  next:
    - when: {os: linux}
      do: Import the packages with LD_DEBUG=files and look for one library under two paths.
    - Uninstall the spare copy, or take its folder off the import and library paths.
  owner: environment
  examples:
    - 'RuntimeError: Only a single TORCH_LIBRARY can be used to register the namespace triton'

- id: windows-dll
  category: environment
  priority: 62
  title: Windows could not load {library|a DLL}
  match:
    - '(?:Error: |Exception: |^)DLL load failed(?: while importing (?P<library>\w+))?'
    - 'Error loading "(?:[^"\n]*[/\\])?(?P<library>[^"/\\\n]+)" or one of'
    - '(?:Error: |^)\[WinError (?:126|127|182|193|1114)\]|Error: Could not find module '''
    - '(?P<library>[\w-]+\.dll) (?:was )?not found'
  extract: 'Error loading "(?:[^"\n]*[/\\])?(?P<library>[^"/\\\n]+)"'
  in: both
  group_by: [library]
  why: >-
    The file that Windows names usually exists. One that it depends on is missing (error 126), of another version
    (127) or for another CPU (193), or failed to start (1114).
  next:
    - >-
      Run dumpbin /dependents on the file, and find each DLL with where. If one is missing or comes from another
      product, mend that; if the error began with an update, try the package's previous release.
    - when: {backend: xpu}
      do: XPU builds need the oneAPI runtime that they were built with, from their wheels or from setvars.bat.
    - when: {uses: pytorch}
      do: PyTorch needs a current Visual C++ runtime, and some builds need libuv.
    - when: {kernel: triton}
      do: For Triton's own modules, set TRITON_CACHE_DIR to a short, empty folder.
  owner: environment
  links:
    - https://github.com/intel/intel-extension-for-pytorch/issues/653
  examples:
    - message: 'ImportError: DLL load failed while importing __triton_launcher: The parameter is incorrect'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/3248
    - message: 'OSError: [WinError 126] The specified module could not be found. Error loading "C:\.venv\lib\site-packages\torch\lib\shm.dll" or one of its dependencies.'
      source: https://github.com/pytorch/pytorch/issues/145155

- id: level-zero-headers
  category: environment
  priority: 69
  title: The Level Zero SDK was not found
  match:
    - 'ze_api\.h''?(?:: No such file| file not found|'': No such file|''? not found)'
    - 'cannot find -lze_loader|(?:cannot|could not) open (?:input )?(?:file )?''ze_loader\.lib'''
    - 'Intel GPU driver is not properly installed'
  in: both
  why: >-
    Code that calls Level Zero is compiled here, as Triton's launcher is on first use. That needs the headers and the
    import library, which the driver alone does not install.
  next:
    - unless: {os: windows}
      do: Install libze-dev (level-zero-dev in older repositories).
    - when: {os: windows}
      do: Unpack the Level Zero SDK and set LEVEL_ZERO_V1_SDK_PATH to it (ZE_PATH for older Triton).
  owner: environment
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2029
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/3064
  examples:
    - message: 'intel\include\sycl_functions.h:12:10: fatal error: ''level_zero/ze_api.h'' file not found'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/5879

- id: sycl-headers
  category: environment
  priority: 69
  title: The SYCL headers or library were not found
  match:
    - 'sycl headers not found'
    - 'sycl\.hpp''?(?:: No such file| file not found)|cannot find -lsycl|(?:cannot|could not) open (?:input )?(?:file )?''sycl\d*\.lib'''
    - 'SYCL runtime is not de(?:te)?cted'
  in: both
  why: >-
    Triton's launcher and SYCL extensions are compiled against SYCL. Triton looks beside icpx, under
    ONEAPI_ROOT and in the intel-sycl-rt wheel.
  next:
    - >-
      See whether oneAPI or the intel-sycl-rt wheel is installed. For oneAPI, source its setvars in the failing
      step. With neither, install the release that the code was built with.
  owner: environment
  examples:
    - message: 'AssertionError: sycl headers not found, please install `icpx` compiler, or provide `ONEAPI_ROOT` environment or install `intel-sycl-rt>=2025.0.0` wheel'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/2027

- id: oneapi-not-found
  category: environment
  priority: 29
  title: A part of oneAPI or Level Zero was not found
  match:
    - '(?i)(?:cannot|could not|couldn.t|failed to|unable to) (?:find|locate|load|detect) (?:the |a )?(?:Intel )?(?:SYCL|oneAPI|Level(?: |-|_)Zero|icpx|ocloc|DPC\+\+|oneMKL)\b'
    - '(?i)\b(?:SYCL|oneAPI|Level(?: |-|_)Zero|icpx|ocloc|DPC\+\+),? (?:(?:loader|runtime|library|compiler|SDK|environment|toolkit|headers?) )?(?:is |was |are )?not (?:found|installed|activated)|loader dynamic library could not be opened'
    - '\b(?:ZE_PATH|ONEAPI_ROOT|CMPLR_ROOT|MKLROOT|CCL_ROOT|SYCL_HOME|LEVEL_ZERO_V1_SDK_PATH)\W* (?:environment variable )?(?:is )?(?:not (?:set|defined)|unbound)'
    - '(?i)\bno (?:oneAPI |Intel )?(?:oneAPI|Level(?: |-|_)Zero|SYCL|OpenCL) (?:loader|runtime|library|compiler|installation) (?:was )?(?:found|available)'
    - 'OpenCL backend not found and ocloc is not in PATH'
  why: >-
    It is not installed, or the variables that lead to it are absent or point elsewhere. Each CI step starts a new
    shell, so a script sourced in an earlier step no longer counts.
  next:
    - >-
      Check that the part which the message names is installed. If it is in oneAPI, source setvars.sh (setvars.bat
      on Windows) in the step that fails. Level Zero comes with the GPU driver instead.
  owner: environment
  examples:
    - 'RuntimeError: Level Zero loader not found'
    - message: 'Error: No oneAPI Level Zero loader found for your platform.'
      source: https://github.com/JuliaGPU/oneAPI.jl/pull/493

- id: build-file-missing
  category: environment
  priority: 61
  title: The host compiler cannot find {file}
  match:
    - 'fatal error: ''?(?P<file>[\w./+-]+)''?(?:: No such file| file not found)|error: ''(?P<file>[\w./+-]+)'' file not found'
    - 'Cannot open include file: ''(?P<file>[^''\n]+)'''
    - 'ld(?:\.\w+)?: (?:error: )?(?:cannot find|unable to find library) (?P<file>[\w.+-]+)'
    - 'LNK(?:1104|1181): cannot open (?:input )?file ''(?:[^''\n]*\\)?(?P<file>[^''\\\n]+)'''
  in: both
  group_by: [file]
  why: >-
    The file is not installed, has moved in this version of its package, has not been generated yet, or is in a folder
    that the compiler does not search.
  next:
    - when: {text: 'Python\.h'}
      do: Install the headers of this Python (python3-dev on Ubuntu).
    - when: {os: windows}
      do: For a standard header or library, run vcvars64.bat before the tests.
    - >-
      If {file} is the project's own, check its submodules, the step that generates it, and whether the package
      ships it. If not, search the runner for it, and add its folder or install the version that has it.
  owner: environment or build
  examples:
    - 'fatal error: CL/cl.h: No such file or directory'

- id: link-failed
  category: environment
  priority: 27
  title: The host linker failed[[ on {symbol}]]
  match:
    - '\.(?:so[\d.]*|a|o|cpp|cc)(?::\S*)?: undefined reference to [`'']?(?P<symbol>[\w:@.]+)'
    - 'ld returned \d+ exit status|linker command failed with exit code|\bLNK(?:1120|2001|2019)\b'
    - 'error LNK\d+|clang-offload-\w+ command failed'
    - 'relocation (?:truncated to fit|R_\w+ (?:against|out of range))|: multiple definition of |\bld(?:\.lld)?: error: (?:undefined|duplicate) symbol|Undefined symbols for architecture|DSO missing from command line'
  in: both
  why: A symbol is missing, defined twice or out of reach, or the objects come from different toolchains.
  next:
    - when: {text: 'GLIBCXX|reference to .std::'}
      do: >-
        A library wants a newer C++ runtime than the runner's GCC has. Build with a newer GCC, or use an older
        release of that library.
    - when: {text: 'relocation (?:truncated to fit|\w+ out of range)'}
      do: >-
        Code or data lies further away than a 32-bit offset reaches. Build for fewer GPU targets or without debug
        information; for SYCL, try -flink-huge-device-code.
    - when: {text: 'recompile with -fPIC'}
      do: Compile the object or static library in the message with -fPIC.
    - unless: {text: 'relocation '}
      do: Find the linker's first message, which names the symbol. See which source or library should define it, and in which version.
  formerly:
    source-build-failed: '(?s)(?:relocation |multiple definition of |symbol|DSO missing).*(?:ninja: build stopped|make(?:\[\d+\])?: \*\*\* )'
  owner: build or environment
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/7449
  examples:
    - message: '/opt/intel/oneapi/ccl/2022.1/lib//libccl.so.1: undefined reference to `std::ios_base_library_init()'''
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/7658
    - 'a.cpp:(.text+0x1e62): relocation truncated to fit: R_X86_64_PC32 against symbol `stream'''

- id: compiler-missing
  category: environment
  priority: 64
  title: No {tool} was found
  match:
    - 'Failed to find C(?:\+\+)? compiler|InvalidCxxCompiler|No working C\+\+ compiler found|Compiler: \S+ is not found'
    - 'Microsoft Visual C\+\+ [\d.]+ or greater is required|(?P<tool>Ninja) is required to load C\+\+ extensions|No CMAKE_\w+_COMPILER could be found'
    - '\[''where'', ''cl''\]'' returned non-zero'
    - 'Can ?not find Intel compiler'
    - 'cannot execute .cc1(?:plus)?\b|unable to execute .(?:\S*[/-])?(?:gcc|g\+\+|cc|clang\+*)''|Unable to find vcvarsall'
  in: both
  facts: {tool: host compiler}
  why: >-
    Code is compiled on the runner, as Triton and Inductor do on first use, so even an install from wheels
    needs build tools.
  next:
    - when: {text: 'Ninja is'}
      do: >-
        Run ninja --version in the failing step. If pip installed it, the environment's folder of programs is not
        on PATH.
    - when: {text: 'Intel compiler'}
      do: If oneAPI's compiler is installed, source setvars in the step that runs the tests. If not, install it.
    - when: {os: [linux, macos]}
      unless: {text: 'Ninja is|Intel compiler|Visual C|\bcl\b|CMAKE_(?:CUDA|HIP|Fortran)'}
      do: >-
        Print CC and CXX in the failing step, and run what they name. If they are unset and g++ is absent, install
        it.
    - when: {os: windows}
      unless: {text: 'Ninja is|Intel compiler|Visual C|\bcl\b'}
      do: &visual-studio If the Visual Studio build tools are installed, run vcvars64.bat before the tests. If not, install them.
    - when: {text: 'Visual C|\bcl\b'}
      do: *visual-studio
  owner: environment
  links:
    - https://github.com/pytorch/pytorch/issues/157458
    - https://github.com/intel/torch-xpu-ops/issues/3160
  examples:
    - message: 'RuntimeError: Failed to find C++ compiler. Please specify via CXX environment variable.'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/3175
    - message: 'RuntimeError: Compiler: cl is not found.'
      source: https://github.com/pytorch/pytorch/issues/157458
    - 'RuntimeError: Can not find Intel compiler.'

- id: host-compiler-failed
  category: environment
  priority: 24
  title: The host compiler {compiler} failed
  match: 'Command ''\[''(?:[^''\n]*[/\\])?(?:[\w-]+-)?(?P<compiler>icpx|icx|icx-cl|gcc|g\+\+|cc|c\+\+|clang\+*|clang-cl|cl)(?:-\d+)?(?:\.(?i:exe))?'','
  in: both
  wrapper: [environment, out-of-memory]
  group_by: [compiler]
  why: >-
    Something did not compile, and the exception keeps only the command. For a generated launcher, the usual
    cause is a missing header or library, or a compiler that is too old.
  next:
    - Read the compiler's messages in the test's output.
    - when: {runner: pytest}
      do: If they are not there, rerun with pytest -s.
    - Check that CC and CXX name the compiler that you expect.
  owner: environment
  examples:
    - 'subprocess.CalledProcessError: Command ''[''/usr/bin/g++'', ''/tmp/tmpulu9q8jk/main.cpp'', ''-O3'', ''-shared'']'' returned non-zero exit status 1.'

- id: build-configuration
  category: environment
  priority: 26
  title: A build could not be configured
  match:
    - 'CMake Error\b|Could NOT find (?P<package>\w+) \(missing'
    - 'unrecognized command.line option|(?:icpx|icx|clang\+*): error: (?:unknown|unsupported) (?:argument|option)|error: subprocess-exited-with-error'
    - 'Command ''\[''cmake'', [^\n]*returned non-zero'
  unless:
    - 'CMake Error at \S+ \(message\):\s+(?:FAIL\b|.*\b(?:[Oo]utput|[Tt]est) .*(?:does not match|differs|failed))'
  group_by: [package]
  why: >-
    The build tool stopped. A dependency may not have been found, or the tool may be older or newer than the project
    allows.
  next:
    - >-
      Read the first error of the build, which names the package or option. After a change, delete the build
      folder, which remembers old paths.
    - when: {text: '(?i)sycl|icpx|icx|oneapi|mkl'}
      do: Check that oneAPI's setvars was sourced in this step.
  owner: environment
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/8151
  examples:
    - message: 'Could NOT find ZLIB (missing: ZLIB_LIBRARY ZLIB_INCLUDE_DIR)'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/8151

- id: program-missing
  category: environment
  priority: 47
  title: The program {program} was not found
  match:
    - '(?P<program>[\w.+-]+): command not found|sh: \d+: (?:\S*/)?(?P<program>[\w.+-]+): not found'
    - '''(?P<program>[\w.+-]+)'' is not recognized as (?:an internal|the name of)'
    - 'No such file or directory: ''(?:[^''\n]*[/\\])?(?P<program>ocloc|icpx|icx|sycl-ls|clinfo|xpu-smi|unitrace|spirv-\w+|llvm-\w+|triton-\w+|FileCheck|gcc|g\+\+|c\+\+|cc|clang\+*|cl|cmake|ninja|make|git|ldconfig|mpirun|mpiexec|torchrun|numactl|ffmpeg|openssl|dot|python3?)(?:\.exe)?'''
    - '''(?:[^''\n]*[/\\])?(?P<program>[\w.+-]+)'': command not found|^Unable to find executable: (?:.*[/\\])?(?P<program>[\w.+-]+)'
    - 'RuntimeError: Cannot find (?P<program>ocloc|spirv-dis|llvm-spirv|triton-[\w-]+)'
    - 'sh(?:: line \d+)?: (?:\S*/)?(?P<program>[\w.+-]+\.sh|activate|\w*python[\d.]*): No such file|(?:can.t open file|cannot open) .?(?:\S*[/\\])?(?P<program>[\w.+-]+\.(?:py|sh))\W* (?:\[Errno 2\] )?No such file|env: \W?(?P<program>[\w.+-]+)\W?: No such file|"(?P<program>[\w.+-]+)": executable file not found|Unable to locate executable file: (?P<program>[\w+-]+)'
  group_by: [program]
  why: >-
    A tool or script that the job starts is not installed, not on PATH, or not at the path given. The code may expect
    a layout that this installation does not have.
  next:
    - >-
      If the message has a full path, see what that folder holds, and what should have put {program} there. Otherwise
      look for it in the failing step: correct PATH, or install it.
    - when: {text: 'ocloc|icpx|sycl-ls|spirv-dis'}
      do: >-
        ocloc comes with the driver's packages (intel-ocloc), icpx and sycl-ls with oneAPI, and spirv-dis with
        spirv-tools.
  owner: environment
  examples:
    - 'FileNotFoundError: [Errno 2] No such file or directory: ''ocloc'''
    - '/usr/bin/bash: line 1: /opt/intel/oneapi/2025.1/oneapi-vars.sh: No such file or directory'
    - 'python: can''t open file ''/w/run_test.py'': [Errno 2] No such file or directory'
  counterexamples:
    - 'FileNotFoundError: [Errno 2] No such file or directory: ''results'''

- id: file-missing
  category: environment
  priority: 13
  title: A program, or a file of the toolchain or its cache, was not found
  match:
    - 'FileNotFoundError: \[WinError 2\] [^:\n]*$|\[WinError 206\]'
    - '(?:No such file or directory|path specified|File name too long): ''[^''\n]*(?:[/\\]\.triton|triton.?cache|torchinductor|torch_extensions|site-packages|oneapi|oneAPI|/dev/dri|\.cache|\.(?:spv|zebin|so|pyd|dll)'')'
  extract: 'No such file or directory: ''(?:[^''\n]*[/\\])?[^''/\\\n]*\.(?P<extension>\w+)'''
  group_by: [extension]
  why: >-
    A cache or an installed package lacks a file. The package may not ship it, another worker may have emptied a
    shared cache, or on Windows the path may be too long. WinError 2 with no path usually means that a program is not
    on PATH.
  next:
    - when: {text: 'WinError 2\]'}
      do: Find the program or file at the last frame, and look for it in the same step.
    - when: {text: 'site-packages'}
      do: >-
        See whether the package's wheel has that file. If not, its packaging left it out, or this version has moved
        it.
    - when: {kernel: triton}
      do: If it is inside a cache, give each worker its own short TRITON_CACHE_DIR (and likewise for any other cache).
  owner: environment
  examples:
    - 'FileNotFoundError: [WinError 2] The system cannot find the file specified'
    - 'FileNotFoundError: [Errno 2] No such file or directory: ''/home/ci/.triton/cache/QX7/add_kernel.spv'''
  counterexamples:
    - 'FileNotFoundError: [Errno 2] No such file or directory: ''data/input.txt'''

- id: model-access
  category: environment
  priority: 59
  title: The runner could not get {model|a model}
  match:
    - 'GatedRepoError|(?:Cannot access|trying to access a) gated repo|RepositoryNotFoundError'
    - 'is not a local folder and is not a valid model identifier'
    - 'Can''t load (?:the )?(?:tokenizer|config(?:uration)?|model|weights) (?:for|of) ''|Repo id must be in the form|Invalid repository ID or local directory'
  extract: 'huggingface\.co/(?:api/models/)?(?P<model>[\w.-]+/[\w.-]*\w)'
  in: both
  why: >-
    The Hugging Face repository is gated, private or misspelt, or lacks the files. A local model folder that does not
    exist is taken for a repository's name, and fails in the same way.
  next:
    - unless: {text: '(?i)gated'}
      do: >-
        Check the name or path in the message. If it is right, see whether the files are there, and whether the job
        can reach them and has a token. If so, compare the loading library's version with the last good run.
    - when: {text: '(?i)gated'}
      do: Accept the model's licence with the CI account, and pass that account's token as HF_TOKEN.
  owner: environment
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/pull/5390
  examples:
    - message: Cannot access gated repo for url https://huggingface.co/google/gemma-2-2b/resolve/main/config.json.
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/5390

- id: download-failed
  category: environment
  priority: 45
  title: A network request failed[[ with HTTP {http_status}]]
  match:
    - 'HTTP Error (?P<http_status>\d{3})|\b(?P<http_status>40[1378]|429|50[234]) (?:Client|Server) Error'
    - '\bURLError\b|SSLError|CERTIFICATE_VERIFY_FAILED|ProxyError|ChunkedEncodingError|IncompleteRead|ContentTooShortError|HfHubHTTPError'
    - 'HTTPS?ConnectionPool\(|LocalEntryNotFoundError|OfflineModeIsEnabled|[Ww]e couldn''t connect to ''https'
    - 'Temporary failure in name resolution|Name or service not known|getaddrinfo failed|Could not resolve host|Network is unreachable'
    - 'fatal: unable to access ''http|API rate limit exceeded|curl: \(\d+\)'
    - 'nodename nor servname provided|Couldn.t reach .* on the Hub|EntryNotFoundError: 404'
  unless: '(?:url: http://|host='')(?:localhost|127\.0\.0\.1|0\.0\.0\.0)|Dist\w+Error|\[c10d\]'
  in: both
  why: >-
    The test or its set-up needs the network, and a request failed. The server may be down or limit the rate (429),
    the URL may have moved (404), or the runner may lack a route, a proxy or a token.
  next:
    - when: {text: '(?:HTTP Error|error:) 40[134]|40[13] Client Error'}
      do: The server refused the request. See whether the URL has moved, and whether it needs a token or a User-Agent.
    - when: {text: 'CERTIFICATE_VERIFY_FAILED'}
      do: >-
        The certificate was not accepted. Check the runner's clock and its CA certificates, which must include
        that of any proxy.
    - when: {text: 'OfflineModeIsEnabled|LocalEntryNotFound'}
      do: Offline mode may be on. If it is meant to be, the cache lacks this file.
    - unless: {text: '(?:HTTP Error|error:) 40[134]|40[13] Client Error|CERTIFICATE_VERIFY_FAILED|OfflineModeIsEnabled'}
      do: Rerun once. If it fails again, fetch the URL with curl on the runner, and check the proxy. Where there is no network, mock or skip.
    - when: {text: '(?i)hugging.?face|HfHub'}
      unless: {text: 'OfflineModeIsEnabled|40[134] Client Error'}
      do: Download models before the tests and run with HF_HUB_OFFLINE=1.
  owner: environment
  examples:
    - message: 'urllib.error.HTTPError: HTTP Error 429: Too Many Requests'
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/1510
  counterexamples:
    - 'requests.exceptions.HTTPError: 503 Server Error: Service Unavailable for url: http://localhost:8000/health'

- id: file-damaged
  category: environment
  priority: 43
  title: A checkpoint or archive cannot be read
  match:
    - 'PytorchStreamReader failed (?:reading zip archive|locating file)|BadZipFile|Error while deserializing header'
    - 'invalid hash value|Consistency check failed: file should be of size|pickle data was truncated'
  in: both
  why: >-
    A download or write was cut short, the file is a Git LFS pointer, or it is in another format than the
    reader expects.
  next:
    - >-
      Look at the file's size and first bytes. If it is cut short or a pointer, delete it from the cache and
      fetch it again.
  owner: environment
  examples:
    - 'RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central directory'

- id: windows-file-locked
  category: environment
  priority: 54
  title: Windows refused access to a file
  match:
    - '\[WinError (?:5|32)\]'
    - 'Permission denied: ''[^''\n]*AppData'
  why: >-
    Usually the file is still open or loaded, and Windows cannot delete, replace or reopen such a file as
    Linux can. Error 5 may also be a missing permission.
  next:
    - >-
      See whether this process or another still has the file open, as with a NamedTemporaryFile or a loaded DLL.
      If none has, check its permissions and its read-only flag.
    - when: {kernel: triton}
      do: For a cache folder, give each worker its own TRITON_CACHE_DIR.
  owner: test
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/pull/3351
  examples:
    - message: 'PermissionError: [WinError 32] The process cannot access the file because it is being used by another process'
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/3351

- id: permission-denied
  category: environment
  priority: 44
  title: The system refused access to a file or device
  match: 'PermissionError: |\[Errno (?:13|30)\]|: Permission denied|Read-only file system|Try running with elevated privileges'
  why: >-
    Either the code writes where it should not assume that it can, or the job lacks a right that it should have. On
    Windows the file is often still open.
  next:
    - when: {os: windows}
      do: >-
        Look for a file that is opened a second time while still open, such as a NamedTemporaryFile. Close it
        first (delete=False), or write it into a temporary folder.
    - unless: {os: windows}
      do: >-
        If the path is meant to be read-only, make the code write elsewhere or do without the file. If not, compare ls
        -ld of the path with id on the runner, and see how it is mounted.
    - when: {uses: pytorch, text: '(?i)cache'}
      do: Move caches to a writable folder with TRITON_CACHE_DIR, TORCHINDUCTOR_CACHE_DIR and HF_HOME.
  owner: environment or test
  examples:
    - 'PermissionError: [Errno 13] Permission denied: ''/root/.triton/cache'''

- id: process-limit
  category: environment
  priority: 46
  title: The process ran out of file handles or threads
  match:
    - 'Too many open files|received 0 items of ancdata'
    - 'can''t start new thread|[Tt]hread creation failed|fork: (?:retry: )?Resource temporarily unavailable'
    - 'pthread_create failed.*Resource temporarily unavailable|inotify (?:watch|instance) limit reached'
  in: both
  why: The process reached a limit set by the shell or the container. If only late tests fail, something leaks.
  next:
    - unless: {os: windows}
      do: >-
        Run the test alone. If it passes, find the earlier tests that leak; if not, raise ulimit -n (for
        threads, the container's --pids-limit).
    - when: {text: 'DataLoader|ancdata'}
      do: >-
        Each shared tensor holds a file handle. torch.multiprocessing.set_sharing_strategy("file_system")
        avoids that.
  owner: environment
  examples:
    - 'OSError: [Errno 24] Too many open files'

- id: runner-lost
  category: environment
  priority: 33
  title: The CI runner stopped answering
  match: 'lost communication with the server'
  in: both
  why: >-
    GitHub heard nothing more from the runner. The machine rebooted, ran out of memory or lost its network; a
    GPU hang can freeze it too. The tests that had not finished have no result.
  next:
    - unless: {os: windows}
      do: >-
        On the runner, read journalctl -k -b -1 (or -b 0 if it did not reboot) for the out-of-memory killer
        and for GPU resets at that time.
    - when: {os: windows}
      do: >-
        Read the System log in the runner's Event Viewer for a restart or a display driver's reset at that
        time.
  owner: environment
  examples:
    - 'The self-hosted runner: pvc-1 lost communication with the server.'

- id: port-in-use
  category: environment
  priority: 42
  title: A port is already in use
  match: '[Aa]ddress already in use|Only one usage of each socket address'
  in: both
  why: A server from an earlier test is still alive, or two workers chose the same fixed port.
  next:
    - Let the test bind port 0 to get a free one.
    - unless: {os: windows}
      do: ss -ltnp names the holder of the port.
  owner: test
  examples:
    - 'OSError: [Errno 98] Address already in use'

- id: openmp-duplicate
  category: environment
  priority: 71
  title: Two OpenMP runtimes were loaded
  match:
    - 'OMP: Error #15: Initializing'
    - 'MKL_THREADING_LAYER=INTEL is incompatible with libgomp'
  in: both
  why: >-
    Two packages each brought an OpenMP runtime, and Intel's stops the process when it finds another. Mixing
    conda's MKL with pip's torch is the usual way.
  next:
    - >-
      Install the numerical packages with one package manager, so that one copy remains.
      KMP_DUPLICATE_LIB_OK=TRUE confirms the cause, but can give wrong results.
  owner: environment
  examples:
    - 'OMP: Error #15: Initializing libiomp5md.dll, but found libiomp5md.dll already initialized.'

- id: windows-encoding
  category: environment
  priority: 41
  title: Text was read or written in a local code page
  match: 'Unicode(?:De|En)codeError: ''(?:charmap|gbk|cp\d+|mbcs)'' codec'
  why: >-
    Python uses the system's code page unless told otherwise, so text in UTF-8 can fail on Windows and pass on Linux.
  next:
    - Set PYTHONUTF8=1 for the job, or pass encoding="utf-8" at the last frame of the traceback.
  owner: test
  examples:
    - 'UnicodeDecodeError: ''charmap'' codec can''t decode byte 0x9d in position 1024: character maps to <undefined>'

- id: component-unavailable
  category: environment
  priority: 8
  title: '{component} is not available here'
  match:
    - '(?:\A|Error: |Exception: )(?P<component>[\w.+''`-]+(?: [\w.+''`-]+){0,2}?) (?:is |are |was )?(?:not available|unavailable)\b'
    - '(?:not|n.t) (?:built|compiled) with (?P<component>[\w+-]+)|(?:buil[dt]|compiled) without (?P<component>[\w+-]+)'
    - 'Error: (?:Failed to|Could not|Cannot|Unable to) import (?P<component>[\w.]*\w)'
  unless:
    - '" does not match "|AssertionError: assert |temporarily unavailable|[Ss]ervice [Uu]navailable|import name |(?i:\b(?:data|size \d+|value|key|result|source|code|attribute)s? (?:is |are )?(?:not |un)available)'
    # A rule of use, and no missing part.
    - '\A[\w.]+: .*\b(?:is|are) not available (?:when|while|if|during|until|before|after|outside)\b'
  group_by: [component]
  why: >-
    The code looked for an optional part and found none. It is not installed, its import failed earlier without
    a word, or this build or device does not have it.
  next:
    - Find the check at the last frame, and run its import or query by hand in the job's environment for the reason.
    - If the part cannot exist on this runner, skip the tests on that same check.
  owner: environment
  examples:
    - message: 'RuntimeError: NIXL is not available'
      facts: {component: NIXL}
    - 'RuntimeError: PyTorch was not built with Kineto support'
  counterexamples:
    - 'BlockingIOError: Resource temporarily unavailable'

- id: tool-not-found
  category: environment
  priority: -1
  general: true
  title: A program or library that the code looks for was not found, or did not load
  match:
    - '(?i)\A.*(?:(?:could ?not|couldn.t|can ?not|can.t|unable to|failed to) (?:find|locate|load|open) (?:\S+ ){0,3}(?:executable|compiler|toolchain|toolkit|installation|interpreter|DLL|(?:shared |native )?library|Java Runtime|lib[a-z\d_+-]*(?:\.so|torch|opencl|cu|ze|sycl))|\b(?:executable|compiler|toolchain|toolkit|installation|interpreter|SDK|DLL) (?:\S+ )?(?:is |was )?not found|\bno (?:\w+ ){0,5}(?:executable|compiler|installation|interpreter) (?:was )?found|(?:must|needs to) be installed|make sure (?:that )?(?:\S+ ){1,3}(?:is|are) installed)'
    - '\A.*(?:(?:not (?:be )?(?:found )?|n.t )(?:in|on) (?:the |your )?(?:system )?\$?PATH\b|ExecutableNotFound|DllNotFoundException|UnsatisfiedLinkError|specified module could not be found|\.(?:so[\d.]*|dll) failed to load|\blibva error|Could not (?:find|load|resolve) symbol )'
    - '(?i:(?:could ?not|couldn.t|can ?not|can.t|unable to|failed to) (?:find|locate) \W?(?:cmake|ninja|gcc|g\+\+|clang|hipcc|ffmpeg|git|java|llvm-config|pkg-config|mpi(?:run|cc))\W*$)|was not found but is required'
    - '(?i:(?:could ?not|couldn.t|can ?not|can.t|unable to|failed to) (?:find|locate) (?:the )?(?:MKL|BLAS|LAPACK|OpenMP|TBB|oneDNN|Boost|\w+ headers?|driver)\W*$|\b(?:linker|assembler|compiler) (?:\S+ ){1,3}not found|\bno library called )|specified procedure could not be found|MKL function load error|ERROR: (?:Dependency \S+ not found|Unknown compiler)|package configuration file provided by|module\(s\) are unknown|modprobe: FATAL: Module \S+ not found|need to have \S+ installed'
  unless: '\A(?:AssertionError: )?assert | != |" does not match "|[''"] not found in [''"]|library stub|be installed at '
  why: It may be absent, installed where this step does not look, of another version, or in need of a library that is absent.
  next:
    - >-
      Look for it in the failing step's own environment. If it is there, compare its place and version with what
      the check at the last frame expects. If not, install it, or skip the test where it cannot exist.
  owner: environment
  examples:
    - 'RuntimeError: ffmpeg not found in PATH'
    - 'OSError: Could not find any NVRTC library'
    - 'RuntimeError: Could not load libtorchcodec. Likely causes:'
  counterexamples:
    - 'KeyError: the entry was not found in path a/b'

- id: credentials-refused
  category: environment
  priority: 8
  title: A service refused the job's credentials
  subject: A service refused the job's credentials in {subject}
  match:
    - '\b(?:ExpiredToken|InvalidAccessKeyId|NoCredentialsError)\b|(?i:token (?:has |is )?expired)|Bad credentials|Unable to locate credentials|Could not load credentials'
    - 'Resource not accessible by integration|fatal: (?:Authentication failed|could not read Username)|pull access denied|unauthorized: authentication'
  why: A token is missing, has expired or lacks a permission. Jobs from forks get no secrets, and a long job can outlive its token.
  next:
    - If it fails at once, check the job's secrets and permissions. If it fails late, renew the token before that step.
  owner: CI configuration
  examples:
    - 'sccache: error: Server startup failed: cache storage failed to read: S3Error { code: "ExpiredToken" }'

- id: job-path-missing
  category: environment
  priority: 7
  title: A step of the job did not find {name}
  match:
    - '\b(?:cd|cp|mv|ls|cat|rm|chmod|source|sh(?:: line \d+)?): (?:cannot \w+ )?''?(?:\S*/)?(?P<name>[\w.*+-]+)/?''?: No such file'
    - 'ERROR: file or directory not found: (?:\S*[/\\])?(?P<name>[\w.+-]+)|Could not open requirements file: .*[''/](?P<name>[\w.-]+)'''
  group_by: [name]
  why: An earlier step did not make it, it has moved, or the step runs in another folder.
  next:
    - Read the log of the step that should make {name}. If it belongs to a checkout, see whether it was renamed.
  owner: CI configuration
  examples:
    - "cp: cannot stat 'dist/*.whl': No such file or directory"
    - 'ERROR: file or directory not found: test/xpu/test_ops_xpu.py'

- id: variable-not-set
  category: environment
  priority: 7
  title: The variable {variable} is not set
  match:
    - '(?P<variable>\w+): unbound variable|(?P<variable>[A-Z][A-Z\d_]+)\W? environment variable (?:is not|not|must be) set'
    - '[Ee]nvironment variable \W?(?P<variable>[A-Z][A-Z\d_]+)\W? (?:is not|not|must be) (?:set|defined)'
    - 'KeyError: ''(?P<variable>(?:LOCAL_)?(?:RANK|WORLD_SIZE)|MASTER_(?:ADDR|PORT)|[A-Z_]+(?:_HOME|ROOT|_PATH))'''
  group_by: [variable]
  why: A launcher or set-up script normally sets it, and what one CI step exports does not reach the next.
  next:
    - >-
      Set {variable}, or run the script or launcher that sets it, in the step that runs the tests. If the code should
      work without it, give it a default.
  owner: CI configuration
  examples:
    - "KeyError: 'LOCAL_RANK'"

- id: container-failed
  category: environment
  priority: 8
  title: The job's container could not be started or reached
  match: 'Error response from daemon: (?P<words>[A-Za-z][A-Za-z ]*[a-z])|Cannot connect to the Docker daemon|OCI runtime \w+ failed'
  group_by: [words]
  why: Docker itself refused, for the reason in the message.
  next:
    - Run the job's docker command by hand on that runner, and check the daemon, the image's tag and the devices passed in.
  owner: runner
  examples:
    - 'docker: Error response from daemon: manifest unknown'

- id: scheduler-refused
  category: environment
  priority: 26
  title: Slurm did not start the job
  match: '\bs(?:run|alloc|batch): error: (?:Unable to allocate resources|Batch job submission failed)'
  in: both
  strikes_anywhere: true
  why: The scheduler refused the request, so no test ran.
  next:
    - Read the reason after the colon, and compare the job's account, partition and limits with what `sinfo` shows.
  formerly:
    out-of-memory: 'Unable to allocate'
  owner: runner
  examples:
    - 'srun: error: Unable to allocate resources: Invalid account or account/partition combination specified'

- id: source-build-failed
  category: other
  priority: 3
  title: A native build stopped[[ in {file}]]
  match: '(?P<file>[\w.+-]+\.(?:cpp|cc|hpp|h|c))(?::\d+:\d+: error: |\(\d+(?:,\d+)?\): error C\d)|ninja: build stopped|make(?:\[\d+\])?: \*\*\* '
  group_by: [file]
  why: A compiler or build step failed. In code that has not changed, the compiler or the headers that it includes have.
  next:
    - >-
      Read the first line with "error" in the build's log, and compare the versions of the compiler and the
      dependencies with the last good build.
  owner: the project being built
  examples:
    - "a.cpp:3:4: error: no member named 'x' in namespace 'sycl'"

- id: source-rejected
  category: other
  priority: -3
  general: true
  title: A compiler or type checker rejected a source file
  match:
    - '\A.*\.(?:cpp|cxx|cc|c|hpp|h|mm|inl|tpp|inc)(?::\d+(?::\d+)?|\(\d+(?:,\d+)?\)): (?:fatal )?error:? '
    - '\A.*\berror: (?:no (?:matching|member|template|type) |use of undeclared|unknown type name|identifier .* is undefined|static.assert|invalid operands|cannot convert |.*(?:was not|has not been) declared|.*is not a member of|no operator |invalid conversion|.*\[-W)'
    - '\A.*\.py:\d+:\d+: error: (?:[A-Z][\w ]*[ (])?"\w'
    - '\A.*(?:\berror C\d{4}: |\berror\[E\d{4}\]: |\[-Werror[,=]|\.pyx:\d+:\d+: )'
    - '\A.*\berror: (?:expected (?:unqualified-id|primary-expression|expression|[''‘"][;)}])|.*(?: undeclared|has no member|incomplete type|constant expression|redefinition of|is ambiguous|undefined template|deleted function|template argument))'
  why: The source has a mistake, or the tool, its options or the dependencies have changed.
  next:
    - >-
      Read the first error, since later ones often follow from it. If that line has not changed, compare the versions
      of the tool and of the dependencies with the last good run.
  formerly:
    triton-diagnostic: '\.py:\d+:\d+: error: (?:[A-Z][\w ]*[ (])?"\w'
    kernel-build: '\.py:\d+:\d+: error: (?:[A-Z][\w ]*[ (])?"\w'
  owner: the project being built
  examples:
    - "error: use of undeclared identifier 'Tracer'"
    - 'app.py:83:9: error: Module has no attribute "Search"'

- id: compiler-option-unknown
  category: environment
  priority: -1
  general: true
  title: A compiler or linker does not know an option or a target
  match:
    - '(?:\A|\b(?:clang|gcc|[gc]\+\+|cc|icp?x|cc1plus|lld|ld)[\w.+-]*: )(?:error: |ld: )?(?:(?:unknown|unrecogni[sz]ed|unsupported) (?:argument|(?:warning |linker )?option|argument in option)):? \W?-'
    - 'error: (?:bad value \S+ for \W{1,3}m(?:arch|tune)|invalid value \S+ in \W{1,3}std=|unknown target (?:CPU|triple)|SYCL target is invalid)|Command line error D\d{4}|Invalid option \(arg \d|Error: no such instruction: '
  requires: '\b(?:clang|gcc|[gc]\+\+|cc|icp?x|cc1plus|lld|ld)|error: (?:unknown (?:argument: ''|warning|target)|bad value|invalid value|SYCL)|error D\d|\(arg \d|no such instruction'
  unless: '\A(?:AssertionError: )?assert |" does not match "'
  why: The options were chosen for another compiler, or for an older or newer release than the one that ran.
  next:
    - >-
      Print the path and --version of the tool in the failing step. If it is not the intended one, correct PATH, CC
      or CXX; if it is, find which package adds the option, and match their releases.
  owner: build or environment
  examples:
    - "error: unknown argument: '-emit-spirv'"
