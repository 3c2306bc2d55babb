# torch.distributed, XCCL, oneCCL and symmetric memory.

- id: symmetric-memory-unsupported
  category: unsupported
  priority: 66
  title: 'Symmetric memory is not available on the device[[: no {missing}]]'
  match:
    - 'SymmetricMemory does not support device type (?P<device>\w+)'
    - 'SymmetricMemory (?P<missing>MemPool) did not find backend(?: for device type (?P<device>\w+))?'
    - 'SymmetricMemory does not find allocation backend (?P<missing>\w+)'
    - '(?:The operator|Could not run) ''(?P<missing>symm_mem::[\w.]+)'' (?:is not|with arguments from)'
    - '''_OpNamespace'' ''symm_mem'' object has no attribute ''(?P<missing>\w+)'''
    - '(?i)symmetric.?memory(?: \w+)? (?:is )?not (?:yet |currently )?(?:supported|available|implemented)'
  in: both
  group_by: [missing]
  why: >-
    Symmetric memory lets ranks read and write each other's buffers directly. It needs SYCL's inter-process
    memory, and came to XPU in stages. "Does not support device type" means that this build has none of it.
    Later builds allocate, rendezvous and signal, but may lack the memory pool, the fused matmul operators or
    the one-shot and multicast reductions.
  next:
    - when: {text: 'MemPool did not find'}
      do: Set TORCH_SYMMMEM_IMPLICIT_POOL=0, so that symm_mem.empty() allocates without the memory pool.
    - when: {backend: xpu}
      do: >-
        Use a PyTorch whose torch-xpu-ops has the missing part, or skip the tests and use plain collectives
        (all_gather, reduce_scatter) meanwhile.
    - unless: {backend: xpu}
      do: Skip the tests on this device, and use plain collectives (all_gather, reduce_scatter).
  owner: torch-xpu-ops
  probe: symmetric-memory
  links:
    - https://github.com/intel/torch-xpu-ops/pull/2041
    - https://github.com/intel/torch-xpu-ops/issues/5404
    - https://github.com/intel/torch-xpu-ops/pull/4829
    - https://github.com/intel/torch-xpu-ops/issues/1551
  examples:
    - 'RuntimeError: SymmetricMemory does not support device type xpu'
    - message: 'RuntimeError: SymmetricMemory MemPool did not find backend for device type xpu'
      source: https://github.com/intel/torch-xpu-ops/issues/5404
      facts: {device: xpu, missing: MemPool}
    - message: 'NotImplementedError: The operator ''symm_mem::fused_matmul_reduce_scatter'' is not currently implemented for the XPU device'
      source: https://github.com/intel/torch-xpu-ops/issues/1547
      facts: {missing: 'symm_mem::fused_matmul_reduce_scatter'}

- id: symmetric-memory-error
  category: distributed
  priority: 48
  title: A symmetric-memory call failed
  match:
    - 'SymmetricMemory\w*::(?P<call>\w+)(?:\(\))?: '
    - 'TORCH_SYMMMEM environment variable must be'
  requires: '(?i)(?:\A|error|exception|what\(\)).*(?:SymmetricMemory|TORCH_SYMMMEM)'
  in: both
  group_by: [call]
  why: >-
    Symmetric memory is present but refused the call. Each rank must allocate the same size with
    symm_mem.empty() and call rendezvous with a process group that exists.
  next:
    - Pass the group to symm_mem.rendezvous on every rank.
    - when: {backend: xpu}
      do: Leave TORCH_SYMMMEM unset, or set it to XPU.
  owner: torch-xpu-ops
  probe: symmetric-memory
  examples:
    - 'RuntimeError: XPUSymmetricMemory::rendezvous: Could not resolve process group ''0'''

- id: oneccl-device-files
  category: distributed
  priority: 62
  title: oneCCL cannot open the GPU's device files
  match: '(?:init|fill)_device_fds: (?:EXCEPTION|condition)|opendir failed: could not open device directory'
  in: both
  why: >-
    To share memory between ranks, oneCCL fell back to opening the render nodes under /dev/dri/by-path. A
    container started with --device /dev/dri alone does not have that folder.
  next:
    - Start the container with -v /dev/dri/by-path:/dev/dri/by-path as well as --device /dev/dri.
    - Or add --cap-add SYS_PTRACE, so that the default pidfd exchange works and the folder is not needed.
  owner: environment
  links:
    - https://github.com/uxlfoundation/oneCCL/issues/121
    - https://github.com/uxlfoundation/oneCCL/issues/213
  examples:
    - message: 'RuntimeError: oneCCL: ze_fd_manager.cpp:214 fill_device_fds: EXCEPTION: open failed: fd: -1, errno: No such file or directory'
      source: https://github.com/vllm-project/vllm/issues/14747

- id: oneccl-ipc
  category: distributed
  priority: 61
  title: Ranks could not share GPU memory
  match:
    - '(?:oneCCL: |CCL_ERROR\| )(?:ze_fd_manager|exchange_utils|ze_handle_exchange|ze_handle_manager)'
    - 'zeMem(?:Open|Get)IpcHandle, code: ZE_RESULT_ERROR'
  in: both
  why: >-
    oneCCL passes memory handles between the ranks of a node, and passing or opening one failed. The pidfd
    exchange needs permission to trace the other process, and the cards need peer access. "Broken pipe"
    means only that another rank died first.
  next:
    - when: {text: 'Broken pipe'}
      do: Another rank died first. Find the earliest error of any rank before you change a setting.
    - >-
      Give the container --cap-add SYS_PTRACE, or rerun with CCL_ZE_IPC_EXCHANGE=sockets. Some releases ignore
      that setting where pidfd is missing, and log "fallbacks to drmfd".
    - Let every rank see every card (the same ZE_AFFINITY_MASK on all).
    - If zeMemOpenIpcHandle still fails, try CCL_ENABLE_SYCL_KERNELS=0, which is slower.
  owner: oneCCL
  links:
    - https://github.com/uxlfoundation/oneCCL/issues/213
    - https://github.com/intel/ipex-llm/issues/12081
  examples:
    - 'RuntimeError: oneCCL: ze_call.cpp:28 do_call: EXCEPTION: ze error at zeMemOpenIpcHandle, code: ZE_RESULT_ERROR_INVALID_ARGUMENT'
    - message: '|CCL_ERROR| exchange_utils.cpp:202 sendmsg_fd: condition !check_msg_retval("sendmsg", send_bytes, iov, msg, sizeof(u.cntr_buf), sock, fd) failed'
      source: https://github.com/intel/ipex-llm/issues/12081
  counterexamples:
    - '|CCL_WARN| pidfd is not supported, fallbacks to drmfd exchange mode'

- id: oneccl-transport
  category: distributed
  priority: 60
  title: oneCCL could not start its transport
  match:
    - '(?:oneCCL: |CCL_ERROR\| )(?:atl_|pmi_|internal_kvs)\w*\.[ch]pp'
    - 'failed to initialize ATL|can''t find suitable provider'
  in: both
  why: >-
    oneCCL talks through MPI or libfabric, and the chosen one did not start. With no provider listed,
    libfabric cannot find its plug-ins or the network card; the MPI transport needs the ranks to be launched
    by mpirun.
  next:
    - Set CCL_ATL_TRANSPORT=ofi FI_PROVIDER=tcp. If that works, the fault is in the fabric's set-up.
    - >-
      Check that FI_PROVIDER_PATH names the providers of the libfabric in use; CCL_LOG_LEVEL=info prints
      what was tried.
  owner: environment
  links:
    - https://github.com/intel/ipex-llm/issues/11881
  examples:
    - message: 'oneCCL: atl_ofi_comm.cpp:232 init_transport: EXCEPTION: failed to initialize ATL'
      output: 'CCL_ERROR| atl_ofi_helper.cpp:1118 fi_getinfo error: ret -61, providers 0'
      source: https://github.com/llm-d/llm-d/pull/2270
    - message: 'RuntimeError: oneCCL: atl_ofi_comm.cpp:79 atl_ofi_comm: EXCEPTION: init transport failed'
      source: https://github.com/intel/llm-on-ray/issues/242

- id: oneccl-worker
  category: distributed
  priority: 60
  title: oneCCL could not start its worker thread
  match: 'start_workers: EXCEPTION|oneCCL: failed to start worker|error while creating worker thread'
  in: both
  why: >-
    oneCCL pins each worker thread to one of the machine's last cores. In a container or a batch job that
    does not own those cores, pthread_create fails with error 22.
  next:
    - >-
      Set CCL_WORKER_AFFINITY to cores that the job owns (taskset -cp $$ lists them), one for each local
      rank.
  owner: environment
  links:
    - https://github.com/intel/torch-ccl/issues/54
  examples:
    - message: 'RuntimeError: oneCCL: exec.cpp:122 start_workers: EXCEPTION: failed to start worker # 0'
      source: https://github.com/vllm-project/vllm/issues/10109

- id: oneccl-unsupported
  category: unsupported
  priority: 59
  title: 'oneCCL: {reason}'
  match: 'oneCCL: [^\n]*EXCEPTION: (?P<reason>[^\n]*(?:not supported|unsupported|not implemented)[^\n]*)'
  in: both
  group_by: [reason]
  why: oneCCL has several implementations of each collective, and the one chosen for this topology lacks this case.
  next:
    - when: {text: '(?i)EXCEPTION: .*(?:average|\bavg)'}
      do: Use ReduceOp.SUM and divide afterwards.
    - CCL_LOG_LEVEL=debug shows which path was chosen. If no other has the case, skip the test on this topology.
  owner: oneCCL
  links:
    - https://github.com/intel/torch-xpu-ops/pull/1630
  examples:
    - message: 'RuntimeError: Process 0 exited with error code 10 and exception:'
      output: 'RuntimeError: oneCCL: coll_param.cpp:455 validate: EXCEPTION: average operation is not supported for the scheduler path'
      source: https://github.com/intel/torch-xpu-ops/pull/1630

- id: oneccl-error
  category: distributed
  priority: 47
  title: oneCCL failed[[ in {function}]]
  match:
    - 'oneCCL: (?P<file>[\w.]+):\d+ (?P<function>[^\s:]+): EXCEPTION: *(?P<reason>[^\n]*)'
    - 'CCL_ERROR\| (?:(?P<file>[\w.]+):\d+ (?P<function>[^\s:]+): (?P<reason>[^\n]*))?'
    - 'instance of ''ccl::(?:v1::)?\w+''|Error: oneCCL: '
    - 'xccl: (?P<function>oneccl\w+)[^\n]* failed|\b[XO]CCL [Ee]rror|Error: oneccl_bindings_for_pytorch: '
  in: both
  group_by: [function]
  why: >-
    The collective library raised an error. The call may be wrong, a driver call beneath it may have failed, or
    another rank may have failed first.
  next:
    - Find the rank that failed first, and rerun with CCL_LOG_LEVEL=debug.
    - when: {uses: pytorch, text: 'invalid usm pointer'}
      do: Call torch.xpu.set_device(local_rank) before init_process_group, so that each rank has its own card.
  owner: oneCCL
  examples:
    - message: "terminate called after throwing an instance of 'ccl::v1::exception'\n  what():  oneCCL: ze_call.cpp:43 do_call: EXCEPTION: ze error at zeMemGetAddressRange, code: ZE_RESULT_ERROR_UNKNOWN"
      source: https://github.com/uxlfoundation/oneCCL/issues/174
      facts: {file: ze_call.cpp, function: do_call}
    - message: "terminate called after throwing an instance of 'ccl::v1::exception'\n  what():  oneCCL: coll_check.cpp:65 ccl_check_usm_pointers: EXCEPTION: coll: allreduce - invalid usm pointer type: unknown for device type: gpu"
      source: https://github.com/oneapi-src/SYCLomatic-test/pull/306
  counterexamples:
    - '|CCL_WARN| could not get local_idx/count from environment variables, trying to get them from ATL'

- id: distributed-no-backend
  category: distributed
  priority: 52
  title: The process group has no back end for {device} tensors
  match:
    - 'No backend type associated with device type (?P<device>\w+)'
    - 'isn''t implemente?d on backend \[(?P<device>\w+)\]'
  in: both
  group_by: [device]
  why: >-
    A collective got a tensor on a device that the group was not set up for. Either the tensor is on the wrong device,
    or the group needs one more back end.
  next:
    - Check whether the tensor is meant to be on {device}. If not, move it before the call.
    - when: {backend: xpu}
      do: >-
        If it is, call init_process_group(backend="cpu:gloo,xpu:xccl"), and check that
        torch.distributed.is_xccl_available() is true.
    - unless: {backend: xpu}
      do: If it is, give init_process_group a back end for each device, such as backend="cpu:gloo,cuda:nccl".
  owner: test
  links:
    - https://github.com/intel/torch-xpu-ops/issues/1328
    - https://github.com/intel/torch-xpu-ops/issues/2042
  examples:
    - message: '[rank0]: RuntimeError: No backend type associated with device type xpu'
      source: https://github.com/intel/torch-xpu-ops/issues/1328
    - message: 'RuntimeError: No backend type associated with device type cpu'
      source: https://github.com/intel/torch-xpu-ops/issues/1848

- id: distributed-backend-not-built
  category: environment
  priority: 53
  title: This PyTorch has no {backend} back end
  match:
    - 'Distributed package doesn.t have (?P<backend>XCCL|MPI|Gloo|UCC) built in'
    - '(?:Unknown (?:c10d )?backend type|Invalid backend:?) ''?(?P<backend>(?i:x?ccl))\b'
    - 'BackendType'' has no attribute ''(?P<backend>XCCL)'''
  in: both
  group_by: [backend]
  why: >-
    The back end was left out when PyTorch was built. XCCL needs a Linux XPU build that found oneCCL; the
    older name "ccl" exists only after oneccl_bindings_for_pytorch is imported.
  next:
    - when: {text: '(?i)x?ccl'}
      do: >-
        Check torch.distributed.is_xccl_available(). If it is false, install the XPU wheel, or rebuild with
        USE_XCCL=1 and oneCCL's vars.sh sourced.
    - unless: {text: '(?i)x?ccl'}
      do: Choose a back end that this build has, or build PyTorch with {backend}.
  owner: environment
  links:
    - https://github.com/pytorch/pytorch/issues/147059
  examples:
    - 'RuntimeError: Distributed package doesn''t have XCCL built in'

- id: distributed-feature-unsupported
  category: unsupported
  priority: 51
  title: The process group's back end lacks {feature|a feature}
  match:
    - '(?i:backend) (?:\S+ )?does not (?:yet )?(?:support|implement) (?P<feature>\w+)'
    - 'ProcessGroup(?:XCCL|Gloo)\S* (?:does not support (?P<feature>\w+)|not implemented)'
    - 'not (?:currently )?supported for XCCL|Cannot use (?P<feature>ReduceOp\.\w+) with XCCL'
    - 'ProcessGroupXCCL[\w.]*''(?: object)? has no attribute ''(?P<feature>\w+)'''
  requires: '(?i)ccl|gloo|process ?group'
  in: both
  group_by: [feature]
  why: >-
    Each back end implements only part of the process-group interface, and NCCL the most. The rest is visible
    from Python, but raises when used.
  next:
    - when: {backend: xpu}
      do: >-
        Skip the test for XCCL and ask for the feature in intel/torch-xpu-ops. For split_group, new_group does
        the same job.
    - unless: {backend: xpu}
      do: Skip the test for this back end, or use one that has the feature.
  owner: the process group's back end
  links:
    - https://github.com/intel/torch-xpu-ops/issues/5385
    - https://github.com/intel/torch-xpu-ops/issues/2659
  examples:
    - message: 'RuntimeError: Backend xccl does not implement getBackendOptions.'
      source: https://github.com/intel/torch-xpu-ops/issues/2659
    - 'RuntimeError: Float8 dtypes are not currently supported for XCCL reductions'

- id: distributed-port-in-use
  category: distributed
  priority: 57
  title: The port to listen on is taken
  match:
    - 'EADDRINUSE|server socket has failed to (?:listen|bind)'
    - '(?:gloo|Dist\w+Error)[^\n]*[Aa]ddress already in use'
  in: both
  why: >-
    A server or rank 0 could not listen on its port. Tests that run side by side share one fixed port, or a
    process of an earlier test is still alive.
  next:
    - Give each test a free port of its own, and check that earlier tests leave no process behind.
    - when: {uses: pytorch}
      do: For torch.distributed, set MASTER_PORT or use a file:// init_method.
    - when: {os: linux}
      do: Find the holder of the port with ss -ltnp.
  owner: test
  examples:
    - 'torch.distributed.DistNetworkError: The server socket has failed to listen on any local network address. port: 29500, useIpv6: false, code: -98, name: EADDRINUSE, message: address already in use'

- id: distributed-peer-lost
  category: distributed
  strikes_anywhere: true
  priority: 30
  title: A process lost or could not make its connection to another
  match:
    - '(?:gloo|Dist\w+Error|c10d|TCPStore)[^\n]*(?:Connection (?:closed|reset|refused)|Broken pipe|[Ff]ailed to (?:recv|connect)|Unable to find address)'
    - 'Gloo connectFullMesh failed|gloo::(?:IoException|EnforceNotMet)|unsupported gloo device'
    - 'Connection closed by peer|This may indicate a possible application crash on rank 0'
    - '(?:eof|ECONNRESET|EPIPE|pipe closed).*this error originated at tensorpipe'
    - 'RendezvousConnectionError|The client socket has failed to connect'
  in: both
  wrapper: true
  why: >-
    In the middle of a test, this means that the other process died, and its error is the one that matters. At
    start-up, it means that the two cannot reach each other.
  next:
    - Read the earliest error of any process in the log.
    - when: {text: '(?i)gloo|c10d|init_process_group|rendezvous'}
      do: >-
        If it fails in init_process_group, check MASTER_ADDR and set GLOO_SOCKET_IFNAME to an interface that
        all ranks share.
  formerly:
    feature-unsupported: '(?:Runtime|Value)Error: (?P<what>.*unsupported gloo device)'
    unsupported: 'unsupported gloo device'
  owner: unknown
  examples:
    - 'RuntimeError: [../third_party/gloo/gloo/transport/tcp/pair.cc:598] Connection closed by peer [18.25.6.30]:28048'
    - 'RuntimeError: makeDeviceForHostname(): unsupported gloo device'

- id: distributed-mismatch
  category: distributed
  priority: 48
  title: Ranks disagree about a collective
  match:
    - 'Detected mismatch between collectives on ranks'
    - 'DDP expects same model across all ranks|appears not to match (?:sizes|strides) of the same param in process'
    - 'Expected to have finished reduction in the prior iteration'
    - 'op\.preamble\.length <= op\.nbytes'
  in: both
  why: >-
    The ranks called different collectives, or the same one with different shapes. One rank took another
    branch, built another model, or left parameters out of its backward pass.
  next:
    - when: {text: 'finished reduction in the prior'}
      do: Some parameters got no gradient. Freeze or remove them, or pass find_unused_parameters=True.
    - Rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL, which names the collective or the parameter on each rank.
  owner: test
  examples:
    - 'RuntimeError: Detected mismatch between collectives on ranks. Rank 0 is running collective: CollectiveFingerPrint(SequenceNumber=3, OpType=ALLREDUCE)'

- id: distributed-same-device
  category: distributed
  priority: 58
  title: A collective got the wrong device, or a tensor that is not dense
  match:
    - 'Duplicate GPU detected|Multiple Ranks are using the same GPU'
    - 'Tensor found on device \S+ but backend constrained to'
    - 'Tensors must be (?:XPU|CUDA) and dense'
  in: both
  why: >-
    Each rank of a GPU collective needs a card of its own, and dense tensors on that card. Without a
    set_device call every rank uses card 0.
  next:
    - unless: {text: 'and dense'}
      do: >-
        Print the device of each rank. If two share one, there are more ranks than cards, or
        torch.accelerator.set_device_index(local_rank) is not called before init_process_group.
    - when: {text: 'and dense'}
      do: Print the tensor's device and layout. It must be dense, and on this rank's card.
  owner: test
  examples:
    - 'ValueError: Tensors must be XPU and dense'

- id: distributed-not-initialized
  category: distributed
  priority: 46
  title: The process group is missing, or was set up twice
  match:
    - 'Default process group (?:has not been|is not) initialized'
    - 'Error initializing torch\.distributed using \w+:// rendezvous'
    - 'trying to initialize the default process group twice'
    - 'Could not resolve the process group registered under'
  in: both
  why: >-
    A collective ran without a group, or a group was created twice. Code for several ranks may have run in a single
    process, the launcher may be missing, or an earlier test may have left or destroyed a group.
  next:
    - >-
      If the code is meant for one process, guard the call at the last frame with is_initialized(), or use the version
      of that layer for one device. If it needs several ranks, start it with torchrun.
    - If the test passes alone, find the earlier test that leaves or destroys a group.
  owner: test
  examples:
    - 'ValueError: Default process group has not been initialized, please make sure to call init_process_group.'

- id: mpi-error
  category: distributed
  priority: 39
  title: '{call|An MPI call} failed'
  match:
    - 'Fatal error in (?P<call>P?MPI_\w+|internal_\w+)'
    - 'MPIDI_\w+\(\d+\)\.*: |An error occurred in (?P<call>MPI_\w+)'
    - '\bMPI\.Exception: |\bOFI \w[^\n]* failed \(\w+\.[ch]:\d|Error: Failed to create UCP '
    - 'Assertion failure at \S*psm[23]?/|application called MPI_Abort'
  in: both
  group_by: [call]
  why: >-
    MPI reported an error. In MPI_Init it usually found no working network provider, or the launcher belongs to
    another MPI; in a later call, the ranks may disagree or one may have died.
  next:
    - Read the last line of the error stack, and what each rank printed before it.
    - when: {backend: xpu, text: '(?i)ccl'}
      do: To take MPI out of oneCCL, set CCL_ATL_TRANSPORT=ofi.
  owner: environment or caller
  examples:
    - 'Abort(1090191) on node 0 (rank 0 in comm 0): Fatal error in PMPI_Init_thread: Other MPI error, error stack:'
    - message: 'mpi4py.MPI.Exception: MPI_ERR_TRUNCATE: message truncated'
      source: https://github.com/helmholtz-analytics/heat/issues/1892
    - message: 'find_provider(2819)..........: OFI fi_getinfo() failed (ofi_init.c:2819:find_provider:No data available)'
      source: https://github.com/uxlfoundation/oneCCL/issues/106
    - message: '[cn0022:4071024] pml_ucx.c:309  Error: Failed to create UCP worker'
      source: https://github.com/openucx/ucx/issues/8229
    - 'node:rank1: Assertion failure at psm3/ptl_am/ptl.c:196: nbytes == req->req_data.recv_msglen'

- id: mpi-too-few-slots
  category: environment
  priority: 38
  title: MPI has too few slots for the ranks that were asked for
  match: 'There are not enough slots available in the system'
  in: both
  why: Open MPI starts one rank for each core, unless a host file or a scheduler gives another number.
  next:
    - Ask for fewer ranks, or pass --oversubscribe to mpirun.
  owner: environment
  examples:
    - message: "There are not enough slots available in the system to satisfy the 2\nslots that were requested by the application:"
      source: https://github.com/h5py/h5py/issues/2627

- id: distributed-error
  category: distributed
  priority: 19
  title: The communication back end failed
  match:
    - '\bDist(?:Backend|Network|Store)Error(?::|$)'
    - 'NCCL (?:[Ee]rror|failure)|\bnccl(?:System|Internal|Remote|UnhandledCuda)Error|ncclInvalid(?:Usage|Argument)'
    - 'Error: (?:\w+ ){0,4}(?:ProcessGroup(?:XCCL|NCCL|Gloo|CCL)|XCCL)\b'
    - 'RuntimeError: Connection reset by peer'
    - 'Not able to create/get the XCCL Communicator'
  unless: '" does not match "|AssertionError|AttributeError|NameError|ImportError'
  in: both
  wrapper: true
  why: >-
    A collective or the store failed on this rank. Another rank may have failed first, or the ranks cannot reach each
    other through the network, shared memory or the cards.
  next:
    - when: {os: linux, text: 'unhandled system error|ncclSystemError'}
      do: >-
        A system call failed. In a container, check the size and permissions of /dev/shm; across nodes, check which
        network interface NCCL chose (NCCL_SOCKET_IFNAME).
    - when: {text: 'invalid usage|ncclInvalidUsage'}
      do: Check first that no two ranks use the same card.
    - when: {text: '(?i)unhandled ?cuda ?error'}
      do: A CUDA call under NCCL failed. The card may be full or faulted, or the driver may not fit this NCCL.
    - Read the earliest error of any rank. If all fail at the first collective, suspect the set-up or the versions.
    - when: {uses: pytorch}
      do: Rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL.
    - when: {backend: xpu}
      unless: {text: NCCL}
      do: CCL_LOG_LEVEL=info adds oneCCL's log.
    - when: {text: NCCL}
      do: With NCCL_DEBUG=INFO, the first WARN line is the reason.
  owner: environment or collective library
  examples:
    - 'torch.distributed.DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:1970, unhandled system error'
    - message: 'NCCL failure all_reduce.cu:95 ''unhandled cuda error'''
      source: https://github.com/NVIDIA/nccl-tests/issues/5
  counterexamples:
    - message: 'AssertionError: DistBackendError not raised'
      source: https://github.com/intel/torch-xpu-ops/issues/3377

- id: collective-refused
  category: distributed
  priority: -2
  general: true
  title: A collective, or the set-up of the ranks, was refused
  match:
    - '(?i)\A.*(?:process.?groups?\b|\bcollective\b|\bcommunicator\b|device.?mesh|\bc10d\b|\bgloo\b|\bTCPStore\b|\b[hnrx]ccl\b|rendezvous|\b(?:all_?(?:reduce|gather|to_?all)|reduce_?scatter)|RingReduce)'
    - '\A.*(?:\b(?:FSDP2?|DDP)\b|[Rr]ank \d+ is not (?:part of|in) |ss_family|Stop_waiting response|CheckpointException ranks|\bDeepEP error)'
  unless:
    - '\A(?:AssertionError: )?assert | != |" does not match "|[''"] not found in [''"]'
    - '\A(?:Type|Attribute|Name|Key|Index|Import|ModuleNotFound|FileNotFound|UnboundLocal|Syntax)Error|\A\S*Warning|\A.*(?:: error:|\.py\b)'
    - 'process.group (?:leader|id)|killpg|setpgid'
  why: >-
    The error is about ranks, their groups or what they exchange. The call may be wrong on every rank, the ranks
    may disagree, or this rank may only have noticed that another one failed.
  next:
    - >-
      Compare the errors of all ranks. If they differ, start from the earliest. If they are the same, check the
      call at the last frame against the number of ranks that were started.
  owner: caller or collective library
  examples:
    - message: 'RuntimeError: The global rank 0 is not part of the group <ProcessGroupNCCL object at 0x7fbb8f4817f0>'
      source: https://github.com/deepspeedai/Megatron-DeepSpeed/issues/124
    - message: 'what(): Collective call returned error'
      source: https://github.com/huggingface/optimum-habana/issues/505
  counterexamples:
    - "TypeError: all_reduce() got an unexpected keyword argument 'tag'"

# With the rank's exception in sight, that exception is classified and grouped by itself.
- id: distributed-rank-failed
  category: distributed
  hides_child: true
  priority: 12
  title: A rank failed, and its error is not in the message
  subject: A rank failed in {subject}, and its error is not in the message
  match:
    - 'Process (?P<rank>\d+) (?:exited with error code \d+ and exception|terminated with the following error):?\s*\z'
    - 'ChildFailedError|api[:\]].*failed \(exitcode: 1\) local_rank|mpirun detected that one or more processes exited|Exception in worker process:\s*\z'
    - '\A[^\n]*(?:Process \d+ terminated with exit code [1-9]\d?,? terminating remaining|api[:\]].*failed \(exitcode: (?:[2-9]|[1-9]\d|255)\) local_rank)[^\n]*\z'
  wrapper: true
  why: >-
    The parent process reports only that a rank failed.
    The rank's own error is in the test's output.
  next:
    - Search the output for "Caught exception" or "Root Cause", and give that error to xputriage explain.
  owner: test
  examples:
    - 'RuntimeError: Process 1 exited with error code 10 and exception:'
    - 'Process 3 terminated with exit code 10, terminating remaining processes.'
  counterexamples:
    - "RuntimeError: Process 1 exited with error code 10 and exception:\nKeyError: 'weight'"
