# Tests, ranks and jobs that ran out of time.

- id: test-timeout
  category: timeout
  priority: 44
  title: The test ran past its time limit[[ of {seconds} s]]
  subject: "{subject} ran past its time limit[[ of {seconds} s]]"
  match:
    - 'Timeout \(?>\d|Failed: Timeout\b'
    - '\+\+\+ Timeout \+\+\+|^Timeout \(\d+:\d\d:\d\d[\d.]*\)!'
    - '\*\*\*Timeout|Reached timeout(?: of \d|$)|command reached timeout: True'
  extract: '(?:Timeout \(?>|Reached timeout of )(?P<seconds>[\d.]+) ?s'
  in: both
  wrapper: [device-lost]
  why: >-
    It either hung or is only slow. First runs are slow while kernels compile, more so when many workers
    share the CPU. A hang stays in one synchronising call, however long the limit.
  next:
    - Run it alone with ten times the limit. If it passes, it is slow and needs a higher limit.
    - when: {runner: pytest}
      do: >-
        @pytest.mark.timeout sets the limit of one test.
    - when: {runner: pytest}
      do: If it hangs, `py-spy dump --native --pid PID` shows where.
    - when: {backend: xpu}
      unless: {os: windows}
      do: A stack in libigc is still compiling; one in a Level Zero wait has a kernel that never finished.
  owner: test or driver
  links: https://github.com/intel/torch-xpu-ops/pull/5293
  examples:
    - message: 'Failed: Timeout >600.0s'
      facts: {seconds: 600.0}
    - 'Failed: Timeout (>2.0s) from pytest-timeout.'
    - Reached timeout of 60 seconds
    - '***Timeout'
    - message: "worker 'gw2' crashed while running a test"
      output: '+++++++++++++++++++++++++++++++++++ Timeout ++++++++++++++++++++++++++++++++++++'

- id: rank-timeout
  category: timeout
  priority: 49
  title: Ranks waited too long for each other
  subject: Ranks waited too long for each other in {subject}
  match:
    - 'Process \d+ terminated or timed out after (?P<seconds>\d+)|Timing out after (?P<seconds>\d+) seconds and killing subprocesses'
    - 'Work ran (?:time out after|for) (?P<milliseconds>\d+) milliseconds|Work ran time out|Watchdog caught collective operation timeout'
    - 'Timed out (?:waiting \d+ms for \w+ operation|after \d+ seconds waiting for clients|initializing process group)'
    - 'failed to pass monitoredBarrier|wait timeout after \d+ms|client socket has timed out|Socket Timeout|RendezvousTimeoutError'
  in: both
  wrapper: [device-lost, crash, out-of-memory]
  why: >-
    A collective or a rendezvous did not finish. One rank died, called collectives in another order, or was
    slow; the first collective also pays for setting up the transport.
  next:
    - Read every rank's output. The rank that did not time out is the one with the cause.
    - Set TORCH_DISTRIBUTED_DEBUG=DETAIL to check the order of collectives, and warm up before a short limit.
    - when: {backend: xpu}
      unless: {device: '(?i)max|pvc'}
      do: >-
        With oneCCL 2022 on Arc Pro B60, a first all-reduce that never returns has been worked round with
        CCL_ALLREDUCE=ring, at a cost in speed.
  owner: test or oneCCL
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2046
    - https://github.com/vllm-project/vllm/issues/50545
  examples:
    - message: 'RuntimeError: Process 0 terminated or timed out after 300.0761675834656 seconds'
      source: https://github.com/intel/torch-xpu-ops/issues/3378
      facts: {seconds: 300}
    - message: 'RuntimeError: Work ran time out after 15370 milliseconds.'
      source: https://github.com/intel/torch-xpu-ops/issues/1704
    - message: '[E302 23:34:11.042376235 ProcessGroupXCCL.cpp:231] Work ran time out after 3009 milliseconds.'
      source: https://github.com/intel/torch-xpu-ops/issues/2968

- id: job-timeout
  category: timeout
  priority: 32
  title: A command or job ran past its time limit
  match:
    - 'has exceeded the maximum execution time|The action .* has timed out|Command took >\d+min|DUE TO TIME LIMIT|Build timed out'
    - 'TimeoutExpired|\bTIMEOUT:|(?i:exit(?:ed with)? (?:code|status):? 124\b)'
  extract: '(?:after|timeout of) (?P<limit>[\d.]+ (?:seconds|minutes))'
  in: both
  wrapper: [device-lost]
  why: The whole command was stopped[[ after {limit}]], so the message does not say which test hung or was slow.
  next:
    - when: {runner: pytest}
      do: Run pytest with -v and --timeout, so that the test that hangs is named and the others still run.
    - unless: {runner: pytest}
      do: Give each test a time limit of its own, so that the one that hangs is named and the others still run.
  owner: test or driver
  examples:
    - message: '✗ TIMEOUT: /sglang-checkout/test/registered/xpu/test_intel_xpu_backend.py after 1200 seconds'
      source: https://github.com/sgl-project/sglang/pull/30048
    - "subprocess.TimeoutExpired: Command '['python', 'bench.py']' timed out after 300 seconds"
    - 'The job running on runner gpu-1 has exceeded the maximum execution time of 360 minutes.'

- id: timeout-generic
  category: timeout
  priority: 22
  title: Something timed out
  subject: Something timed out in {subject}
  match:
    - '(?:Timeout(?:Error|Exception)|[a-z](?:Timeout|TimedOut))(?::|$)|(?i:exceeded (?:the |its )?time limit|time limit (?:exceeded|reached))|(?i:\btimed out\b|\btime.?out (?:after|expired|exceeded|reached|waiting|while|occurred)|deadline exceeded)'
    - 'failed to start (?:in time|within)|No available shared memory broadcast block found in'
    - '\A\W*(?i:(?:time.?out|hang)\b)|(?:Error|Exception): (?i:time.?out\b[^ ]|time.?out$)|(?i:(?:hang|deadlock) detected|watchdog time.?out|(?:due to|hit|reached|exceeded) (?:an? |the )?time.?out)|blocked for more than \d+ seconds'
  wrapper: true
  why: A wait ended before the other side answered. That side hung, had already died, or is only slow.
  next:
    - Read the output of the process or server that was waited for. If it was still working, raise the limit.
  owner: unknown
  examples:
    - 'TimeoutError: RPC call to execute_model timed out.'
    - 'RuntimeError: Server failed to start in time.'
  counterexamples:
    - "TypeError: wait() got an unexpected keyword argument 'timeout'"
    - 'ValueError: timeout must be a positive number'
