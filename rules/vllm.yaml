# vLLM and its XPU kernels.

- id: vllm-kv-cache
  category: out-of-memory
  priority: 64
  title: Too little memory is left for the KV cache[[ (needs {needed}, has {available})]]
  match:
    - 'KV cache is needed, which is larger than the available KV cache'
    - 'No available memory for the cache blocks'
    - 'larger than the maximum number of tokens that can be stored in KV cache'
    - 'exceeds available Mamba cache blocks'
    - 'Not enough memory\. Please try to increase --mem-fraction-static'
    - 'is less than requested memory for kv'
    - 'To serve at least one request with the model'
  extract:
    - '(?P<needed>[\d.]+ GiB) KV cache is needed'
    - 'available KV cache memory \((?P<available>[\d.]+ GiB)'
    - 'estimated maximum model length is (?P<longest_fit>\d+)'
  in: both
  why: >-
    After the weights and a trial run, the rest of the server's memory budget is too small for the cache. The model
    may be too large for the card, others may hold its memory, or the trial run may have been measured wrongly.
  next:
    - when: {text: 'mem-fraction-static'}
      do: Raise --mem-fraction-static, or use a smaller model.
    - unless: {text: 'mem-fraction-static'}
      do: Lower --max-model-len (the message estimates what fits), or raise --gpu-memory-utilization.
    - >-
      If the same settings once fitted, look for other processes on the card, and compare the server's version with
      that run.
  owner: test
  links:
    - https://github.com/vllm-project/vllm/issues/2248
  examples:
    - message: 'ValueError: To serve at least one request with the model''s max seq len (40960), (4.38 GiB KV cache is needed, which is larger than the available KV cache memory (3.92 GiB).'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/7714
      facts: {available: 3.92 GiB, needed: 4.38 GiB}
    - message: 'RuntimeError: Engine core initialization failed. See root cause above.'
      output: 'ValueError: No available memory for the cache blocks.'

- id: vllm-memory-taken
  category: out-of-memory
  priority: 64
  title: The GPU's memory was in use when vLLM started
  match: 'GiB\) on startup is less'
  extract: '\((?P<free_gib>[\d.]+)/(?P<total_gib>[\d.]+) GiB\) on startup'
  in: both
  why: >-
    vLLM claims a fixed share of the card's total memory, and less than that was free. An engine from an
    earlier test may still be alive, another worker may share the card, or the desktop holds part of it.
  next:
    - >-
      Look for leftover engine processes on the card, and give each worker a card of its own. If the card is
      idle, lower --gpu-memory-utilization.
    - when: {backend: xpu, os: linux}
      do: >-
        `xpu-smi ps` lists them, and ZE_AFFINITY_MASK chooses a card.
    - when: {backend: cuda}
      do: >-
        `nvidia-smi` lists them, and CUDA_VISIBLE_DEVICES chooses a card.
  owner: environment
  links:
    - https://github.com/vllm-project/vllm/issues/20305
  examples:
    - 'ValueError: Free memory on device xpu:0 (9.1/11.33 GiB) on startup is less than desired GPU memory utilization (0.9, 10.2 GiB).'
  counterexamples:
    - INFO Free memory on device (22.1/22.7 GiB) on startup. Desired GPU memory utilization is (0.9, 20.4 GiB).

- id: vllm-memory-profiling
  category: runtime
  priority: 50
  title: Free memory changed while vLLM measured it
  match: 'Error in memory profiling'
  in: both
  why: >-
    vLLM sizes its cache from the free memory before and after a trial run, and the two figures do not fit.
    Another process on the card released memory in between, or the driver does not report free memory rightly.
  next:
    - Give the test a card of its own, or skip the measurement by setting --kv-cache-memory-bytes.
  owner: environment
  examples:
    - 'AssertionError: Error in memory profiling. Initial free memory 10.2 GiB, current free memory 11.0 GiB.'

- id: vllm-custom-op-missing
  category: unsupported
  priority: 50
  title: The custom operator {namespace}.{operator} is not registered
  match:
    - '''_OpNamespace'' ''(?P<namespace>\w+)'' object has no attribute ''(?P<operator>\w+)'''
    - 'AttributeError: ''(?P<namespace>_\w*C)'' object has no attribute ''(?P<operator>\w+)'''
  unless: '''_OpNamespace'' ''(?:aten|prims?|_TorchScriptTesting|torchvision|torchaudio)'''
  in: both
  group_by: [namespace, operator]
  why: >-
    The extension that should provide this operator did not register it. If only some are missing, they are
    kernels with no version for this device; if all are, the extension did not load or is older than its
    caller.
  next:
    - >-
      Import the extension that defines {namespace} by hand. If that fails, its error is the cause. If it works,
      this build lacks the operator: install the version that the caller expects, or take another path on this device.
    - when: {backend: xpu, text: '(?i)vllm|_OpNamespace. ._'}
      do: For vLLM, the extension is vllm_xpu_kernels._C. Install the version pinned in requirements/xpu.txt.
  owner: the extension that defines it
  links:
    - https://github.com/vllm-project/vllm/issues/32410
    - https://github.com/vllm-project/vllm/issues/41469
  examples:
    - message: 'AttributeError: ''_OpNamespace'' ''_moe_C'' object has no attribute ''topk_softmax'''
      source: https://github.com/vllm-project/vllm/issues/32410

- id: vllm-kernel-not-compiled
  category: unsupported
  priority: 58
  title: vllm-xpu-kernels was built without this attention variant
  match: '(?P<kernel>Chunk prefill|Paged decode) kernel (?:tuple )?not compiled'
  in: both
  group_by: [kernel]
  why: >-
    To keep the build short, the default one has attention kernels only for common head sizes, page sizes
    and options. This model needs another combination.
  next:
    - >-
      Add the line that the message prints to the named file in csrc/xpu/attn/kernel_configs and rebuild, or
      run with --attention-backend TRITON_ATTN.
  owner: vllm-xpu-kernels
  examples:
    - 'RuntimeError: Paged decode kernel not compiled for this configuration.'

- id: vllm-device-architecture
  category: unsupported
  priority: 58
  title: vLLM does not support this on the card's architecture
  match:
    - 'Only XE\d(?:/XE\d)? [\w ]*kernel is supported'
    - 'Intel Arc A770 have bfloat16 accuracy known issue'
  in: both
  why: >-
    vLLM's attention and grouped-GEMM kernels for XPU run only on the architectures listed in
    vllm-xpu-kernels, which start at Xe2 (Arc B-series). On an A770, vLLM also refuses bfloat16.
  next:
    - >-
      On older cards run with --attention-backend TRITON_ATTN --dtype half, or move the test to a B-series
      runner.
  owner: vllm-xpu-kernels
  links:
    - https://github.com/vllm-project/vllm/issues/37828
  examples:
    - 'RuntimeError: Only XE2/XE3 cutlass kernel is supported currently.'

- id: vllm-attention-backend
  category: unsupported
  priority: 49
  title: vLLM has no attention back end for this configuration
  match:
    - 'Invalid attention backend for|No valid attention backend found'
    - '(?:Selected backend \S+|on XPU) is not valid for this configuration'
    - 'Flash Attention on \w+ does not support|is not supported for vit attention'
    - 'Unsupported (?:head|page|block) size|[Hh]ead.size \(?\d+\)? is not supported'
  unless: '[Ff]alling back'
  in: both
  why: >-
    The chosen attention back end is not for this device, or does not take this head size, block size or cache dtype.
  next:
    - >-
      Read the reason that the message gives, and change that setting or the back end. In vLLM, try
      --attention-backend TRITON_ATTN, or leave both for it to choose.
  owner: vLLM
  examples:
    - 'ValueError: Invalid attention backend for xpu, with use_mla: False'

- id: vllm-quantization
  category: unsupported
  priority: 49
  title: 'vLLM has no kernel for this layer or quantization on the device[[ ({method})]]'
  match:
    - '(?P<method>[\w-]+) quantization is currently not supported in'
    - 'The quantization method (?P<method>[\w-]+) is not supported for the current GPU'
    - 'Failed to find a kernel that can implement the \w+ linear layer'
    - 'Error: No \w+ MoE backend supports'
  in: both
  group_by: [method]
  why: >-
    No kernel of this vLLM takes the model's quantization and layer sizes on this device. Many are for recent NVIDIA
    GPUs alone.
  next:
    - Read the reasons in the message. If they name a size or an option, change that; if not, try a newer vLLM.
    - when: {backend: xpu}
      do: Or use a checkpoint whose method is in supported_quantization in vllm/platforms/xpu.py, or skip the test.
    - unless: {backend: xpu}
      do: Or use a checkpoint with a method that this GPU supports, or skip the test.
  owner: vLLM
  examples:
    - 'ValueError: The quantization method fp8 is not supported for the current GPU. Minimum capability: 90. Current capability: 86.'

- id: vllm-model-unsupported
  category: unsupported
  priority: 48
  title: The installed packages do not know the model {model}
  match:
    - 'Model architectures \[(?P<model>[^\]\n]*)\] are not supported'
    - 'has model type `(?P<model>[\w-]+)` but Transformers does not recognize'
  in: both
  group_by: [model]
  why: >-
    The installed vLLM or Transformers is older than the model or never had it, or the checkpoint's config.json names
    it wrongly.
  next:
    - >-
      Install the Transformers version in the model's config.json (transformers_version) and a vLLM that
      lists the model, or try --model-impl transformers.
  owner: environment
  examples:
    - 'ValueError: Model architectures [''Qwen3NextForCausalLM''] are not supported for now.'

- id: vllm-engine-died
  category: crash
  hides_child: true
  priority: 15
  title: A vLLM engine or worker process died
  match:
    - 'Worker proc \S+ died unexpectedly|Engine core proc \S+ died unexpectedly'
    - '\b(?:Async|MQ)?EngineDeadError\b|EngineCore encountered (?:a fatal error|an issue)'
  wrapper: true
  why: >-
    vLLM runs the model in child processes, and one of them ended. If the log has no traceback from it, a
    signal ended it: a GPU fault, a segmentation fault or the kernel's out-of-memory killer.
  next:
    - Read the first ERROR lines marked EngineCore or Worker in the output.
    - when: {os: linux}
      do: With none, look in `dmesg -T` for a GPU fault or a kill for memory.
    - Set VLLM_ENABLE_V1_MULTIPROCESSING=0 to run the engine in the test's own process.
  owner: vLLM
  examples:
    - message: Worker proc VllmWorker-3 died unexpectedly, shutting down executor.
      source: https://github.com/intel/llm-scaler/issues/154

- id: vllm-engine-start
  category: other
  hides_child: true
  priority: 12
  title: The engine or server did not start, and the cause is not in this message
  match:
    - 'Engine core initialization failed|WorkerProc initialization failed|Engine process failed to start'
    - 'RuntimeError: Server (?:exited unexpectedly|process exited with code)'
  wrapper: true
  why: >-
    This is all that the parent learns when a child process fails during start-up. The child's traceback is
    in the test's output, and no rule recognised a cause there. Failures in this group may have different
    causes.
  next:
    - Find the child's first traceback in the output, and read its last line.
    - when: {text: '(?i)vllm|engine ?core|WorkerProc'}
      do: >-
        In vLLM it follows "EngineCore failed to start". If the output was not captured, rerun with
        VLLM_ENABLE_V1_MULTIPROCESSING=0.
    - when: {runner: pytest}
      unless: {given: [log, journal]}
      do: >-
        `-o junit_logging=all` puts the output in the report.
  owner: vLLM
  examples:
    - 'RuntimeError: Engine core initialization failed. See root cause above. Failed core proc(s): {}'

- id: vllm-length-exceeded
  category: other
  priority: 5
  title: A prompt or setting is longer than the model's context
  subject: A prompt or setting in {subject} is longer than the model's context
  match: 'longer than the maximum model length|greater than the derived max_model_len|model.s maximum context length is|is smaller than max_model_len'
  why: >-
    The server checks lengths before it runs anything. The input may be longer than meant, or the limit may be set too
    low.
  next:
    - Compare the two lengths in the message. Shorten the input or the output asked for, or change --max-model-len.
  owner: test
  examples:
    - 'ValueError: The decoder prompt (length 5000) is longer than the maximum model length of 4096.'

- id: server-answered-error
  category: other
  priority: 2
  title: The server answered with HTTP {http_status}
  subject: The server answered {subject} with HTTP {http_status}
  match: 'Error: Error code: (?P<http_status>[45]\d\d)\b'
  group_by: [http_status]
  why: The client sees only the reply. 4xx means that the request was refused, and 5xx that the server failed on it.
  next:
    - Read the reply's message, then the server's log at that time.
  owner: unknown
  examples:
    - 'openai.InternalServerError: Error code: 500'
