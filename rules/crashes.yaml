# Processes that died, on Linux and Windows. Most of these only wrap a cause that was printed.

- id: worker-crashed
  category: crash
  priority: 10
  title: The test's process died
  subject: The process died in {subject}
  match:
    - 'worker \S+ crashed while running|node down: Not properly terminated|[Rr]eplacing crashed (?:worker|slave)|maximum crashed workers reached|assert not crashitem'
    - '\Athe process died while running this test|running the test CRASHED'
  wrapper: true
  sudden: true
  why: >-
    The process ended with no Python exception, and the input does not show why. A crash in native code, a
    kill for memory and pytest-timeout's thread method all look like this.
  next:
    - unless: {given: [log, journal]}
      do: Give the job's console log to triage with the report; the cause is usually printed only there.
    - when: {runner: pytest}
      do: >-
        If the test ran about as long as --timeout allows, it timed out. Otherwise run it alone with -s and
        without -n.
    - unless: {runner: pytest}
      do: If the test ran about as long as its time limit, it timed out. Otherwise run it alone.
    - when: {os: linux}
      do: >-
        "Killed process" in `dmesg -T` means that the host ran out of memory.
  owner: unknown
  links:
    - https://github.com/intel/torch-xpu-ops/issues/3106
  examples:
    - message: 'worker ''gw2'' crashed while running ''python/test/unit/language/test_block_pointer.py::test_block_ptr_matmul_no_scf[shape0-4]'''
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/5338
    - message: 'failed on setup with "worker ''gw4'' crashed while running ''third_party/torch-xpu-ops/test/xpu/test_nestedtensor_xpu.py::TestNestedTensorAutogradXPU::test_layer_norm_backward_size_2_xpu''"'
      source: https://github.com/intel/torch-xpu-ops/issues/2431
    - 'the process died while running this test'
    - message: 'worker ''gw2'' crashed while running a test'
      output: 'ModuleNotFoundError: No module named ''scipy'''

- id: process-exited
  category: crash
  priority: 11
  title: The process exited in mid-run with status {exit_status}
  subject: The process exited with status {exit_status} in {subject}
  match: '^The process exited with status (?P<exit_status>\d+)\.$'
  in: printed
  wrapper: true
  sudden: true
  group_by: [exit_status]
  why: >-
    No signal killed it and Python raised nothing, so something called `os._exit` or C's `exit`. Some
    runtimes do that after printing an error. With status 0, the run looks like a success.
  next:
    - &not-found
      when: {text: '(?i)(?:exit(?:ed)?(?: with)?|return)[ _]?(?:code|status)\W{1,3}127\b'}
      do: >-
        Status 127 is how a shell or the loader says that a program, or a library or symbol that it needs, was not
        found. Start the program by hand in the job's environment, which prints the name.
    - &not-executable
      when: {text: '(?i)(?:exit(?:ed)?(?: with)?|return)[ _]?(?:code|status)\W{1,3}126\b'}
      do: >-
        Status 126 is how a shell says that a file cannot be executed. Check its mode, whether its folder is
        mounted noexec, and which CPU it was built for.
    - when: {runner: pytest}
      do: Run the test alone with -s and without -n, and read the last lines that it prints.
    - unless: {runner: pytest}
      do: Run the test alone, and read the last lines that it prints.
  owner: test or library
  examples:
    - message: the process died while running this test
      output: The process exited with status 0.
      facts: {exit_status: 0}

- id: process-died
  category: crash
  priority: 10
  title: The process died outside any test
  match: '\Athe process died outside any test'
  wrapper: true
  why: >-
    The run ended during start-up, collection or shutdown, and the input does not show why. Tests that it
    had yet to run have no result.
  next:
    - when: {runner: pytest}
      do: Run the same command with --collect-only -s. If that dies too, an import is the cause.
    - unless: {runner: pytest}
      do: Run the program with no test selected. If that dies too, start-up or exit is the cause.
  owner: unknown
  examples:
    - the process died outside any test

- id: child-process-died
  category: crash
  priority: 13
  title: A child process died
  subject: A child process died in {subject}
  match:
    - 'DataLoader worker \(pid[^)]*\)[^)\n]*\)? (?:exited unexpectedly|is killed by signal)'
    - 'BrokenProcessPool|terminated abruptly|ProcessExitedException|WorkerCrashedError|ActorDiedError|RayActorError'
    - '(?i:(?:worker|subprocess|process|actor|scheduler|server) (?:\S+ )?(?:has )?(?:died|crashed|is dead|(?:exited|terminated) unexpectedly))'
    - 'Expected (?:zero )?exit code (?:\d+ )?but got'
    - 'runner process has terminated'
    - '\bKilledWorker\b|TerminatedWorkerError'
  unless: 'crashed while running|\Athe process died'
  wrapper: true
  why: A process that the test started ended early. Its own output has the cause; this is only the parent's view.
  next:
    - *not-found
    - *not-executable
    - when: {text: 'DataLoader worker', os: linux}
      do: Workers can die for lack of RAM, or of room in /dev/shm, which is small in a container. Watch both while it runs.
    - when: {text: DataLoader}
      do: Set num_workers=0, so that the error is raised in the test's own process.
    - when: {text: '(?i)inductor'}
      do: Set TORCHINDUCTOR_COMPILE_THREADS=1, so that Inductor compiles in the test's own process.
    - Read what the child printed last, or do its work in the test's own process.
    - when: {os: linux}
      unless: {text: '(?i)(?:exit(?:ed)?(?: with)?|return)[ _]?(?:code|status)\W{1,3}[1-9]|exit code \d+ but got \d'}
      do: If it printed nothing, "Killed process" in `dmesg -T` would show that the host ran out of memory.
  owner: unknown
  examples:
    - message: 'RuntimeError: DataLoader worker (pid(s) 13000, 3888, 13012, 12208) exited unexpectedly'
      source: https://github.com/intel/torch-xpu-ops/issues/4404
    - 'concurrent.futures.process.BrokenProcessPool: A process in the process pool was terminated abruptly while the future was running or pending.'
    - 'Error: llama runner process has terminated: exit status 127'

- id: worker-died-unexplained
  category: crash
  priority: 26
  title: A worker process died, and its parent does not know why
  match:
    - 'There are some potential root causes|This could be caused by a segmentation fault while calling'
  unless:
    - 'exit codes of the workers are \{SIG'
  wrapper: true
  why: >-
    The causes in the message are a fixed list, printed for any death. It is no evidence of a segmentation fault
    or a lack of memory.
  next:
    - Read the end of that worker's own log.
    - when: {os: linux}
      do: If it shows nothing, look for "Killed process" or "segfault" in `dmesg -T`.
  formerly:
    out-of-memory: 'potential root causes'
    segmentation-fault: 'caused by a segmentation fault'
  owner: unknown
  examples:
    - 'Worker unexpectedly exits with a connection error code 2. End of file. There are some potential root causes. (1) The process is killed by SIGKILL by OOM killer due to high memory usage.'

- id: command-failed
  category: other
  hides_child: true
  priority: 9
  title: '{program} ended with exit status {exit_status}'
  subject: "{program} ended with exit status {exit_status} in {subject}"
  match: 'Command ''(?:\[[''"])?(?:[^''" \n]*[/\\])?(?P<program>[\w.+-]+).*returned non-zero exit status (?P<exit_status>-?\d+)'
  group_by: [program, exit_status]
  wrapper: true
  why: >-
    The test ran a command that failed, and no rule knows what that printed. These failures need not share a
    cause.
  next:
    - *not-found
    - *not-executable
    - Run the command in the message by hand, and read its output.
    - unless: {given: [log, journal]}
      do: Or give the job's console log to triage with the report.
  owner: unknown
  examples:
    - message: "subprocess.CalledProcessError: Command '['/opt/venv/bin/python', 'run.py']' returned non-zero exit status 1."
      facts: {program: python, exit_status: 1}

- id: program-did-not-start
  category: environment
  priority: -1
  general: true
  title: A program could not be started
  match:
    - '(?i)(?:exit(?:ed)?(?: with)?|return)[ _]?(?:code|status)\W{1,3}12[67]\b'
    - '(?i:\b(?:failed|unable|not|cannot|trying) to (?:start process|spawn|launch the specified)|\b(?:cannot run program|could not execute process|CreateProcess\w? failed|unable to start correctly)|\bspawn \S+ E(?:NOENT|ACCES)\b)'
    - '(?:\b(?:fork/exec|exec|execv[ep]*|posix_spawnp?)\b|\bmake(?:\[\d+\])?: [\w./+-]+:|[Ff]ailed to (?:execute|run) |\bcommand ''\S+'' failed).*(?i:no such file or directory|no such file$|command not found)'
    - '\bsh: [\w./+-]+: not found|Command ''[\w.+-]+'' not found|cannot execute: required file|Executable "\S+" doesn.t exist|\blinker `\S+` not found'
  unless: '\A(?:AssertionError|assert )'
  why: The program, its interpreter, a library that it needs or its working directory is missing or cannot be used.
  next:
    - *not-found
    - *not-executable
    - unless: {text: '(?i)(?:exit(?:ed)?(?: with)?|return)[ _]?(?:code|status)\W{1,3}12[67]\b'}
      do: >-
        Start it by hand in the failing step. If the file is there, check that the working directory is too, and
        the interpreter on a script's #! line.
  owner: environment
  examples:
    - 'Error: the step ended with exit code 127'

- id: segmentation-fault
  category: crash
  priority: 18
  title: Invalid memory access on the host
  subject: Invalid memory access on the host in {subject}
  match:
    - '(?i:segmentation (?:fault|violation)|\bsegfault(?:ed)?\b)'
    - 'general protection fault|(?i:access violation)|\b0[xX][cC]0000005\b'
    - 'EXC_BAD_ACCESS|段错误|Speicherzugriffsfehler'
    - '(?i:(?:^exit|\bexited|(?:died|terminated|crashed) with|(?:ended|finished) with (?:exit )?(?:code|status)|was sent|\bmake\S*: \*\*\* (?:\[.*\] )?Error|(?:process|command|child|worker|script|program|pytest) (?:\S+ )?(?:failed|returned))(?: with)?(?: (?:exit|error))?(?: (?:code|status|value|rc))?[\s:=(]+)(?:139|-11)(?:[^\w.]|\.?$|\. )|(?:\*\*\* |^)[Ss]ignal:? \(?11\)?(?:$|:| received| caught)'
    - 'status=11/SEGV|AccessViolationException|[Ee]rreur de segmentation|Violación de segmento'
  status: [SIGSEGV, STATUS_ACCESS_VIOLATION]
  extract:
    - 'oneapi/compiler/(?P<compiler_version>\d{4}\.[\d.]+)/lib/libsycl'
    - &python-frame 'Current thread \S+ (?:\[[^\]]*\] )?\(most recent call first\):\s+File "(?:[^"\n]*[/\\])?(?P<file>[^"/\\\n]+)", line \d+ in (?P<function>(?:[^t\s]|t[^e]|te[^s]|tes[^t])\S*)'
  in: both
  wrapper: &native-causes [device-lost, crash, kernel-build, resource-limit, out-of-memory]
  sudden: true
  group_by: [function]
  fatal: 'Segmentation fault|Windows fatal exception'
  why: >-
    Native code in the process read or wrote memory that it does not own[[, called from {function} in {file}]]. The
    message does not say whose fault that is: a bug in a new release of some library, libraries that do not fit each
    other, bad input or endless recursion.
  next:
    - when: {os: [linux, macos]}
      do: Run the test alone under `gdb -ex run -ex bt --args COMMAND`. The top frames name the library.
    - when: {os: windows}
      do: Run the test alone under cdb, and print the stack with `k`. The top frames name the library.
    - unless: {runner: dynamo-benchmarks}
      do: If it once passed, compare the installed versions with that run. If it passes alone, suspect the tests before it.
    - when: {backend: xpu, os: linux}
      do: >-
        Among the frames, libigc is the GPU's compiler and libze_intel_gpu its driver. For libsycl, unset
        SYCL_CACHE_PERSISTENT, and check that only one oneAPI release is loaded.
    - when: {backend: xpu, kernel: triton}
      do: >-
        In load_binary, suspect the driver's compiler. If every kernel crashes, empty TRITON_CACHE_DIR, and
        check that one Triton package is installed and which C++ compiler CXX names.
  known_bad:
    - name: compiler
      versions: '>=2025.3, <=2026.1'
      issue: https://github.com/intel/llvm/issues/22853
      when: {backend: xpu, os: linux, text: 'libsycl|SYCL_CACHE_PERSISTENT|PersistentDeviceCodeCache'}
      note: >-
        With SYCL_CACHE_PERSISTENT=1 its runtime crashes on building a kernel, and without that variable it
        does not.
    - name: pytorch
      versions: '2.8.0'
      issue: https://github.com/intel/intel-xpu-backend-for-triton/issues/4898
      when: {backend: xpu, os: linux, kernel: triton}
      note: >-
        With clang and GCC 15 both installed, its Triton builds a driver module that crashes at the first
        kernel. Without clang it passes.
  formerly:
    source-build-failed: 'make(?:\[\d+\])?: \*\*\* .*Error'
  owner: native library
  examples:
    - message: 'Fatal Python error: Segmentation fault'
      output: "Current thread 0x00007fc2bb69a600 (most recent call first):\n  File \"/opt/hostedtoolcache/Python/3.9.21/x64/lib/python3.9/site-packages/triton/backends/intel/driver.py\", line 206 in load_binary\n  File \"/opt/hostedtoolcache/Python/3.9.21/x64/lib/python3.9/site-packages/triton/compiler/compiler.py\", line 411 in _init_handles"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/3556
      facts: {function: load_binary, file: driver.py}
    - message: 'Fatal Python error: Segmentation fault'
      source: https://github.com/intel/torch-xpu-ops/issues/1581
    - message: 'Process finished with exit code -1073741819 (0xC0000005)'
      source: https://github.com/pytorch/pytorch/issues/157775
    - message: "AssertionError: Scalars are not equal!\nExpected 0 but got -11.\nAbsolute difference: 11\nRelative difference: inf\nExpected zero exit code but got -11 for pid: 2718941"
      source: https://github.com/intel/torch-xpu-ops/issues/1520
    - 'Windows fatal exception: access violation'
    - message: the process died while running this test
      output: "ModuleNotFoundError: No module named 'scipy'\nFatal Python error: Segmentation fault"

- id: abort
  category: crash
  priority: 14
  title: The process aborted
  subject: The process aborted in {subject}
  match:
    - 'Fatal Python error: Aborted|\bAborted\s+\(core dumped\)|^Aborted$|IOT instruction|[\d\]] Aborted\b'
    - 'terminate called (?:after throwing|without an active|recursively)|pure virtual method called|abort\(\) has been called'
    - '\b0[xX][cC]0000409\b|Windows fatal exception: code 0x(?:e06d7363|80000003)'
    - 'libc\+\+abi(?:\.dylib)?: terminating|Abort trap: 6'
    - '(?:Subprocess|Child) aborted|\bzsh: abort |\bsignal: aborted'
    - '\bamrex::Abort::\d'
    - '(?i:(?:^exit|\bexited|(?:died|terminated|crashed) with|(?:ended|finished) with (?:exit )?(?:code|status)|was sent|\bmake\S*: \*\*\* (?:\[.*\] )?Error|(?:process|command|child|worker|script|program|pytest) (?:\S+ )?(?:failed|returned))(?: with)?(?: (?:exit|error))?(?: (?:code|status|value|rc))?[\s:=(]+)(?:134|-6)(?:[^\w.]|\.?$|\. )|(?:\*\*\* |^)[Ss]ignal:? \(?6\)?(?:$|:| received| caught)'
    - 'status=6/ABRT|Signal: Aborted|task \d+: Aborted|^Abort trap|\bAbort\(134\)|terminating with uncaught'
  status: [SIGABRT, STATUS_STACK_BUFFER_OVERRUN, STATUS_FAIL_FAST_EXCEPTION]
  extract:
    - *python-frame
    - 'throwing an instance of ''(?P<exception>[^''\n]+)'
    - '(?:what\(\):|uncaught exception of type \S+:) +(?P<inner_error>\S.*)'
  in: both
  wrapper: true
  sudden: true
  group_by: [function, exception]
  fatal: true
  why: >-
    Native code gave up on purpose[[, with an uncaught {exception}]][[ that says "{inner_error}"]][[, called from
    {function} in {file}]].
  next:
    - when: {text: 'what\(\): +\S|uncaught exception of type \S+: \S', os: linux}
      do: >-
        The exception's text is the error. If it does not name its source, `gdb -ex 'catch throw' -ex run -ex bt
        --args COMMAND` shows what threw it.
    - when: {runner: pytest}
      unless: {text: 'what\(\): +\S|uncaught exception of type \S+: \S'}
      do: >-
        Run the test alone with -s and without -n, and read the lines just before the abort. Captured output can
        lose them.
    - unless: {runner: pytest}
      do: Run the test alone, and read the lines just before the abort.
  formerly:
    source-build-failed: 'make(?:\[\d+\])?: \*\*\* .*Error'
  owner: native library
  links: https://github.com/intel/intel-xpu-backend-for-triton/pull/7527
  examples:
    - message: 'Fatal Python error: Aborted'
      output: "Current thread 0x000077007b600740 (most recent call first):\n  File \"/home/user/miniforge3/envs/pt2_9/lib/python3.10/site-packages/triton/backends/intel/driver.py\", line 312 in __init__"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/5511
    - message: ':-1: running the test CRASHED with signal 6'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/6819
    - message: "worker 'gw2' crashed while running a test"
      output: 'Fatal Python error: Aborted'
    - 'libc++abi: terminating due to uncaught exception of type std::runtime_error'
    - '11 - blas_sycl (Subprocess aborted)'

- id: native-assertion
  category: crash
  strikes_anywhere: false
  priority: 29
  title: An assertion failed in {file|native code}
  match:
    - '(?P<file>[\w.+-]+):\d+: .*Assertion [`''](?P<condition>.*)'' failed'
    - 'Assertion failed: (?P<condition>.*), file (?:.*[/\\])?(?P<file>[\w.+-]+), line \d'
    - 'Assertion [`''].*[`''] failed|GGML_ASSERT[(:]|^(?:pi_|ur_)?die: '
    - '\AAssertion failed: .*&&'
  group_by: [file]
  in: both
  fatal: true
  why: >-
    A check in a C or C++ library failed[[ ({condition})]], and aborted the process. It may guard against bad
    input, a missing device or an earlier error, as well as a bug. The path in the message says which library.
  next:
    - when: {backend: xpu, text: '(?i)assert.*(?:device_?count|(?:device|gpu)_id|devices?\.(?:size|empty)|num_?devices)'}
      do: The condition is about devices. Run sycl-ls in the same environment, to see whether the GPU is listed.
    - >-
      Read the condition, and the lines printed before it. If neither points at your input or machine, try
      another release of that library, and report the whole line to it.
  owner: native library
  examples:
    - message: 'Got exit code -6 (SIGIOT)'
      output: 'python: /__w/applications.analyzers.profilingtoolsinterfaces.sdk-ci/applications.analyzers.profilingtoolsinterfaces.sdk-ci/pti-gpu/sdk/src/levelzero/ze_collector.h:550: const ZeCommandListInfo &ZeCollector::GetCommandListInfoConst(ze_command_list_handle_t): Assertion `command_list_map_.count(clist_handle) == 1'' failed.'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/3946
      facts: {file: ze_collector.h}

- id: device-side-assert
  category: crash
  strikes_anywhere: false
  priority: 66
  title: An assertion failed inside a kernel[[ ({condition})]]
  match:
    - 'global id: \[[\d, ]+\], local id: \[[\d, ]+\] Assertion `(?P<condition>[^`\n]*)` failed'
    - 'AssertHandler::printMessage'
  unless: '[_''"] not found in '
  in: both
  group_by: [condition]
  fatal: true
  why: >-
    A check in device code failed, most often an index out of range, and the driver then aborts the whole
    process. Kernels run late, so the test that died may come after the one that launched it.
  next:
    - Run the same input on the CPU, where a bad index is easier to trace.
    - A test that triggers the assertion on purpose must do so in a subprocess.
  owner: test or kernel
  links:
    - https://github.com/pytorch/pytorch/issues/142135
  examples:
    - message: '.../intel-xpu-backend-for-triton/python/test/unit/test_debug.py:18: unknown: global id: [127,0,0], local id: [127,0,0] Assertion `test` failed.'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/2755
      facts: {condition: test}
    - message: "AssertHandler::printMessage\ntmp_assert.cpp:9: auto main()::(lambda)::operator()(sycl::handler &)::(lambda)::operator()() const: global id: [0,0,0], local id: [0,0,0] Assertion `false && \"device assert\"` failed."
      source: https://github.com/pytorch/pytorch/issues/142135
  counterexamples:
    - message: 'AssertionError: ''Assertion maxind >= 0 failed'' not found in ''\nAssertHandler::printMessage\n'''
      source: https://github.com/intel/torch-xpu-ops/commit/1081d7de6fd46a66981fc9579288226b1e173c7a

- id: cuda-device-assert
  category: crash
  priority: 66
  title: An assertion failed inside a {api|CUDA} kernel
  subject: An assertion failed inside a {api|CUDA} kernel, seen in {subject}
  match: 'device-side assert triggered|CUDA_ERROR_ASSERT|\[CUDA_KERNEL_ASSERT\]'
  extract: '\b(?P<api>HIP)(?: error|\])'
  in: both
  breaks_process: true
  why: >-
    A check in device code failed, most often on an index or label that is out of range. Every later GPU call in the
    process returns the same error.
  next:
    - unless: {backend: rocm}
      do: Run the first failing test alone with CUDA_LAUNCH_BLOCKING=1 to see the assertion and its launch.
    - when: {backend: rocm}
      do: Run the first failing test alone with AMD_SERIALIZE_KERNEL=3, so that the traceback shows the launch.
    - when: {runner: pytest}
      do: Pass -s, since the assertion is printed and not raised.
  owner: test or kernel
  probe: device
  examples:
    - 'RuntimeError: CUDA error: device-side assert triggered'

- id: heap-corruption
  category: crash
  priority: 42
  title: The host's heap or stack is corrupt
  subject: The host's heap or stack is corrupt in {subject}
  match:
    - '\b(?:malloc|free|realloc|munmap_chunk|malloc_consolidate|tcache_thread_shutdown)\(\): \w'
    - 'double free or corruption|corrupted (?:double-linked list|size vs\. prev_size)|Fatal glibc error'
    - '\*\*\* (?:stack smashing|buffer overflow) detected|ERROR: AddressSanitizer|\b0[xX][cC]0000374\b'
  status: STATUS_HEAP_CORRUPTION
  in: both
  fatal: true
  why: >-
    Native code wrote past a buffer or freed one twice. The damage is noticed later, so the test that died
    may be innocent. Two copies of one library in the process do this too.
  next:
    - >-
      Run the test alone. If it passes, suspect the tests before it; if not, compare the versions of native libraries
      with the last good run.
    - when: {os: linux}
      do: Run the file with MALLOC_PERTURB_=165 PYTHONMALLOC=debug, or under valgrind, to stop nearer the bad write.
    - when: {backend: xpu, os: linux}
      do: Look in /proc/PID/maps for two versions of libsycl, libur_loader or libstdc++.
    - when: {os: windows}
      do: Turn on page heap for the program (`gflags /p /enable PROGRAM.exe /full`), to stop nearer the bad write.
  owner: native library
  examples:
    - message: 'malloc(): invalid size (unsorted)'
      output: "Stack dump without symbol names (ensure you have llvm-symbolizer in your PATH or set the environment var `LLVM_SYMBOLIZER_PATH` to point to it):\n0  libtriton.so         0x0000789c71bb96d7\n10 libc.so.6            0x0000789d6dfd2139 malloc + 153\n13 libigc.so.1          0x0000789c439ddc58"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1081
    - 'double free or corruption (!prev)'
    - 'Windows fatal exception: code 0xc0000374'

- id: illegal-instruction
  category: crash
  priority: 19
  title: The CPU met an illegal instruction
  match:
    - 'Fatal Python error: Illegal instruction|Illegal instruction(?:\s+\(core dumped\)|$)|\b0[xX][cC]000001[dD]\b'
    - '\d - \S+ \(ILLEGAL\)|\*\*\*Exception: Illegal|非法指令'
  status: [SIGILL, STATUS_ILLEGAL_INSTRUCTION]
  in: both
  wrapper: [kernel-build, device-lost]
  sudden: true
  fatal: true
  why: >-
    A library or a cached kernel was built for a newer CPU than this one, or native code ran into a
    compiler's trap.
  next:
    - >-
      Find the library with a debugger, or by the import that dies. If it dies only on some machines, compare their
      CPUs' flags with its build, and empty any cache of compiled code. If it dies everywhere, try another release.
    - when: {uses: pytorch}
      do: ATEN_CPU_CAPABILITY=default and ONEDNN_MAX_CPU_ISA=AVX2 keep PyTorch to older instructions.
  owner: build
  examples:
    - 'Fatal Python error: Illegal instruction'

- id: bus-error
  category: crash
  priority: 19
  title: Mapped memory could not be reached
  subject: Mapped memory could not be reached in {subject}
  match: '\bBus error\b'
  status: [SIGBUS, STATUS_IN_PAGE_ERROR]
  in: both
  wrapper: true
  sudden: true
  why: >-
    What is behind a mapping has no room, has changed or cannot be reached: a full /dev/shm, a file that was rewritten
    while in use, or device memory. Some CPUs also give it for a misaligned access.
  next:
    - when: {text: 'Small BAR', os: linux}
      do: >-
        The host cannot reach all of the card's memory. Turn on Resizable BAR in the BIOS, or try
        NEOReadDebugKeys=1 ExperimentalCopyThroughLock=0.
    - when: {os: linux}
      do: Check `df /dev/shm`. If it is full, start the container with --shm-size=8g.
    - Check that nothing rewrites a library or mapped file during the run. Otherwise a debugger shows the access.
    - when: {backend: xpu, os: linux}
      unless: {text: 'Small BAR'}
      do: If it dies in the first copy to an Arc card, check that Resizable BAR is on in the BIOS.
    - when: {kernel: triton}
      do: Give each job its own TRITON_CACHE_DIR.
  owner: environment
  links: https://github.com/intel/compute-runtime/issues/847
  examples:
    - 'Fatal Python error: Bus error'

- id: arithmetic-fault
  category: crash
  priority: 18
  title: Native code raised an arithmetic fault
  subject: Native code raised an arithmetic fault in {subject}
  match:
    - 'Floating.point exception|Windows fatal exception: int divide by zero'
    - '\d - \S+ \(NUMERICAL\)|\*\*\*Exception: Numerical'
  status: [SIGFPE, '*_DIVIDE_BY_ZERO']
  in: both
  wrapper: *native-causes
  sudden: true
  fatal: true
  why: >-
    Despite its name this is usually an integer division by zero on the host, as when a size is worked out from an
    empty input or from a property that the driver reports as 0.
  next:
    - >-
      Get the stack from a debugger. If ordinary inputs die inside a library, try another release of it; otherwise
      look for a zero among the test's sizes, strides and counts.
  owner: native library
  examples:
    - 'Fatal Python error: Floating point exception'

- id: stack-overflow
  category: crash
  priority: 19
  title: A thread's stack overflowed
  subject: A thread's stack overflowed in {subject}
  match: 'Windows fatal exception: stack overflow|Cannot recover from stack overflow|\b0[xX][cC]00000[fF][dD]\b'
  status: STATUS_STACK_OVERFLOW
  in: both
  fatal: true
  why: Recursion went too deep. Windows gives a thread far less stack than Linux, so compilers overflow there first.
  next:
    - >-
      Look for endless recursion. If it is only deep, run the work in a thread after threading.stack_size(64
      << 20).
  owner: native library
  examples:
    - 'Windows fatal exception: stack overflow'

- id: killed
  category: crash
  priority: 16
  title: The process was killed from outside
  match:
    - '^Killed$|\d Killed\b|killed by signal: (?:Killed|Terminated)|The runner has received a shutdown signal'
    - '\bzsh: killed |\bsignal: killed|Subprocess killed|\bKilled\(sig='
  status: [SIGKILL, SIGTERM, SIGHUP, SIGINT, STATUS_CONTROL_C_EXIT]
  in: both
  wrapper: [out-of-memory, timeout, device-lost, crash]
  sudden: true
  why: >-
    Something else ended it[[ with {status}]]. SIGKILL is usually the out-of-memory killer or a container's limit.
    Either signal can come from a time limit, a cancelled job, or a launcher whose other rank had failed.
  next:
    - when: {os: linux}
      do: Look for "Killed process" in `dmesg -T`. If it is there, run fewer workers or give the job more RAM.
    - Compare the time of death with the limits of the step and the job, and see whether the job was cancelled.
  owner: environment
  examples:
    - 'torch.multiprocessing.spawn.ProcessExitedException: process 0 terminated with signal SIGKILL'
    - 'Error: Process completed with exit code 137.'
    - '=   KILLED BY SIGNAL: 9 (Killed)'
  counterexamples:
    - "AttributeError: module 'signal' has no attribute 'SIGKILL'"
    - 'RuntimeError: the tool ended with exit code -1'

- id: fatal-error
  category: crash
  priority: 12
  title: Native code ended abnormally
  subject: Native code ended abnormally in {subject}
  match:
    - 'Fatal Python error: |Windows fatal exception: |(?i:\bcore ?dump(?:ed)?\b)|Unhandled exception at 0x|PLEASE submit a bug report to|^Stack dump\b|Windows Error 0xe06d7363|BAD TERMINATION OF ONE OF YOUR'
    - 'Kernel panic - not syncing|BUG: (?:kernel NULL pointer|unable to handle)|kernel appears to have died|\.exe has stopped working|called without holding the GIL'
    - 'Trace/(?:breakpoint|BPT) trap|\*\*\* Process received signal|Debug Assertion Failed|DeadKernelError|[Kk]ernel (?:has crashed|crashed while)|核心已转储|Speicherabzug geschrieben'
    - '(?i:\b(?:terminated|killed|died) (?:by|from|with|due to) (?:an? )?(?:\w+ )?signal\W*$|\bfatal signal\b|(?:\.exe|\bapplication|\bprogram) (?:has )?crashed)'
    - '(?i:\bquit unexpectedly|\bkernel has died|\bsession crashed|\bcrash(?:ed)? in \S+\.(?:so|dll)\b|\bBSOD\b|\bblue screen\b)|[Tt]he process has been aborted'
  status: ['SIG*', 'STATUS_*']
  extract: '(?:Fatal Python error|Windows fatal exception): (?P<reason>[^\n]*\S)'
  in: both
  wrapper: true
  why: The interpreter or the system stopped it[[ ({reason})]][[ with {status}, {status:meaning}]].
  next:
    - when: {runner: pytest}
      do: Run the test alone with -s and without -n, and read the lines before the end.
    - unless: {runner: pytest}
      do: Run the test alone, and read the lines before the end.
  owner: unknown
  examples:
    - 'Fatal Python error: PyThreadState_Get: the function must be called with the GIL held'
    - "subprocess.CalledProcessError: Command 'run' died with <Signals.SIGSYS: 31>."
