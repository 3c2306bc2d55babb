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
    - '\d - \S+ \(Timeout\)'
  extract: '(?:Timeout \(?>|Reached timeout of )(?P<seconds>[\d.]+) ?s'
  in: both
  wrapper: [device-lost]
  why: >-
    It either hung or is only slow, as it may be when many workers share the machine. A hang stays in one
    call, however long the limit.
  next:
    - Run it alone with ten times the limit. If it passes, compare its time with earlier runs before you raise the limit.
    - when: {runner: pytest}
      do: If it hangs, `py-spy dump --native --pid PID` shows where.
    - when: {backend: xpu, os: linux}
      do: >-
        A stack in libigc is still compiling, as first runs do; one in a Level Zero wait has a kernel that
        never finished.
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
    - '5 - batched_dla_sycl (Timeout)'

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
    - 'watchdog got stuck for \d'
  in: both
  wrapper: [device-lost, crash, out-of-memory]
  why: >-
    A collective or a rendezvous did not finish. One rank died, called collectives in another order, or was
    slow; the first collective also pays for setting up the transport.
  next:
    - when: {text: 'waiting for clients|initializing process group|client socket has timed out|RendezvousTimeout'}
      do: >-
        The ranks may never have met. Check that as many were started as the world size says, and that each can
        reach MASTER_ADDR.
    - Read every rank's output, and start from one that did not time out. If all did, see where each waits.
    - when: {uses: pytorch}
      unless: {text: 'waiting for clients|initializing process group|client socket has timed out|RendezvousTimeout'}
      do: Set TORCH_DISTRIBUTED_DEBUG=DETAIL to check the order of collectives, and warm up before a short limit.
  known_bad:
    - name: oneccl
      versions: '>=2022.0, <=2022.1.1'
      issue: https://github.com/uxlfoundation/oneCCL/issues/215
      when: {backend: xpu, os: linux, device: '(?i)^(?:xpu)?$|bmg|battlemage|\bb\d\d|0xe2'}
      unless: {uses: pytorch}
      note: >-
        On several Arc Pro B60 cards its default all-reduce hangs, and the GPU is then reset.
        CCL_ALLREDUCE=ring avoids that, at a cost in speed.
    - name: pytorch
      versions: '2.13'
      issue: https://github.com/vllm-project/vllm/issues/50545
      when: {backend: xpu, os: linux, device: '(?i)^(?:xpu)?$|bmg|battlemage|\bb\d\d|0xe2', uses: pytorch}
      note: >-
        Its XPU wheels bring oneCCL 2022, whose default all-reduce hangs on several Arc Pro B60 cards.
        CCL_ALLREDUCE=ring avoids that.
  owner: test or collective library
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2046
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
    - 'No output has been received in the last|execution took longer than'
  extract: '(?:after|timeout of) (?P<limit>[\d.]+ (?:seconds|minutes))'
  in: both
  wrapper: [device-lost]
  why: A command was stopped[[ after {limit}]], and the message does not say whether it hung or was only slow.
  next:
    - when: {text: 'TimeoutExpired'}
      do: >-
        The limit is the `timeout` that the code gave to its own subprocess. Run that command by hand: if it
        ends, raise that limit; if not, see where it waits.
    - when: {runner: pytest}
      unless: {text: 'TimeoutExpired'}
      do: Run pytest with -v and --timeout, so that the test that hangs is named and the others still run.
    - unless: {text: 'TimeoutExpired'}
      do: >-
        Find the last test that the log names. If it was still making progress, raise the limit or split the
        job.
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
    - 'Test (?:was too slow|took too long)'
    - 'DEADLINE_EXCEEDED|soft lockup - CPU|(?:not|n.t|failed to) (?:become \w+|start|finish|complete|respond|exit) (?:with)?in \d+(?:\.\d+)? ?(?:s|sec|seconds|minutes)\b'
  wrapper: true
  why: A wait ended before the other side answered. That side hung, had already died, or is only slow.
  next:
    - Read the output of the process or server that was waited for. If it was still working, raise the limit.
    - when: {text: 'shared memory broadcast|RPC call to'}
      do: >-
        A vLLM worker may still be compiling, or be stuck in a kernel or a collective. If the model works on one card,
        suspect the collective.
  owner: unknown
  examples:
    - 'TimeoutError: RPC call to execute_model timed out.'
    - 'RuntimeError: Server failed to start in time.'
    - 'AssertionError: Test was too slow (took 31.3677s, threshold was 30.0000s)'
    - 'RuntimeError: Server did not become ready within 600 seconds'
  counterexamples:
    - "TypeError: wait() got an unexpected keyword argument 'timeout'"
    - 'ValueError: timeout must be a positive number'

- id: wait-ended
  category: timeout
  priority: -1
  general: true
  strikes_anywhere: false
  title: Something was not done in the time allowed
  match:
    - '(?i)(?:\b(?:not|never|no|failed to|unable to|still|gave up|giving up|killed|stuck|hung)|n.t)\b[^\n.]* (?:after|within) \d[\d.]* ?(?:m?s|secs?|seconds?|mins?|minutes?|h|hours?)\b'
    - '(?i)\b(?:(?:hung|stuck|stalled|unresponsive|not respond\w*|no (?:response|heartbeat|progress|output)) (?:for|in)|waited(?: for)?|(?:test|job|step|build|run|command) (?:\S+ )?(?:exceeded|(?:took|ran) (?:longer|more) than)) (?:(?:more than|over|the last) )?\d[\d.]* ?(?:m?s|secs?|seconds?|mins?|minutes?|h|hours?)\b'
    - '(?i)\b(?:request|operation|connection|heartbeat|read|rpc|socket|execution|barrier|handshake|startup) time.?out(?:[.!:,)]|$)|\bTIMEOUT in \d|\bETIMEDOUT\b|\bdeadline (?:has )?(?:expired|passed|reached)|\b(?:appears|seems) to (?:be (?:stuck|hung)|hang)'
    - '(?i)\b(?:exceeded|longer than) (?:the |its )?(?:maximum |max |allowed )+(?:\w+ )?(?:time|duration)\b|\b(?:wall.?(?:clock )?time|(?:execution|run) ?time) (?:\d\S* |limit )?exceeded'
  unless: '\A(?:AssertionError: )?assert |" does not match "|(?i:\b(?:must|should) (?:not )?be\b|audio|video)'
  why: The work hung, had already failed, or is only slower than the limit allows.
  next:
    - Read the last output of what was waited for. If it was still making progress, raise the limit; if not, see where it stopped.
  owner: unknown
  examples:
    - 'nested task error: rmprocs: pids [2] not terminated after 30 seconds.'
