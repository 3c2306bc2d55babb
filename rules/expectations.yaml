# A test expected one thing and saw another. These rank below every rule that names a cause.

- id: filecheck-failed
  category: other
  priority: 10
  title: A FileCheck line does not match the output
  subject: A FileCheck line does not match the output in {subject}
  match: ': error: [A-Z][\w-]*: (?:expected string not found|excluded string found|is (?:not )?on the)'
  in: both
  wrapper: [crash, kernel-build, device-lost]
  why: The tool ran, and what it wrote is not what the test's CHECK lines describe. A pass changed, on purpose or not.
  next:
    - >-
      Compare the CHECK line with the "possible intended match" below it; FILECHECK_OPTS=--dump-input=always
      shows all of the output. If the new output is right, update the line.
  owner: test or compiler
  examples:
    - message: 'sample.cpp:5:9: error: CHECK: expected string not found in input'
      source: https://github.com/mull-project/FileCheck.py/issues/72
    - 'test/Conversion/dot.mlir:12:11: error: CHECK-NOT: excluded string found in input'

- id: generated-code-check
  category: other
  priority: 8
  title: Generated code lacks a text that the test looks for, or has a forbidden one
  subject: The code generated for {subject} is not what the test looks for
  match: '(?:Error: |Exception: |^)Expected to (?:not )?find \S'
  why: >-
    PyTorch's FileCheck searches generated code or a graph for fixed text. It says nothing of the results:
    another kernel, fusion or name fails it too.
  next:
    - Read the code after "Searched string", and decide whether it is wrong or only different.
    - when: {backend: xpu}
      do: If the text names a CUDA kernel or layout, give the check an XPU branch or skip it.
  owner: test or Inductor
  examples:
    - "RuntimeError: Expected to find \"a\" but did not find it\nSearched string:\naFrom CHECK-COUNT-2: a"
    - 'RuntimeError: Expected to not find "a" but found it'

- id: error-not-raised
  category: other
  priority: 8
  title: An error that the test expects was not raised
  subject: '{subject} does not raise the error that the test expects'
  match:
    - ': error: expected \w+ ".*" was not produced'
    - '(?:AssertionError:|Exception:|^) ?[\w.]+ not raised(?: by | ?:|$)|DID NOT RAISE'
    - 'Expected \w+ but got exit code 0\b|error, but it was not raised|AssertionError: (?:Expected \w+Error (?:when|to be raised)|(?i:(?:did not|should have) (?:raise|throw)))'
    - 'Expected (?:an? )?(?:exception|error) (?:to be|was not) (?:raised|thrown)|AssertionError: No (?:exception|error) (?:was )?(?:raised|thrown)'
    - 'AssertionError: (?:No error raised|Did not raise)|Failed: (?:Expected|Should have raised) .*(?:Error|exception)'
  why: >-
    The call succeeded where the test expects it to be refused. Either the code lacks that check on this path, or
    it or a dependency now takes the input.
  next:
    - Make the call by hand. If its result is right, the test is out of date; if not, add the missing check.
    - when: {backend: xpu, kernel: other, uses: pytorch}
      do: Look for the expected message in PyTorch's CPU or CUDA kernel. A check that is only there needs a twin for XPU.
  owner: operator or test
  examples:
    - 'invalid.mlir:4:6: error: expected error "rank mismatch" was not produced'
    - message: 'AssertionError: ValueError not raised'
      source: https://github.com/intel/torch-xpu-ops/issues/4388
    - message: 'Exception: RuntimeError not raised'
      source: https://github.com/intel/torch-xpu-ops/issues/2384
    - "Failed: DID NOT RAISE <class 'triton.runtime.errors.OutOfResources'>"
    - 'AssertionError: Expected SIGABRT but got exit code 0. stdout: , stderr:'
    - 'AssertionError: expected a non-deterministic error, but it was not raised'
    - 'AssertionError: Expected exception to be raised but none was'

- id: warning-not-given
  category: other
  priority: 8
  title: A warning that the test expects was not given
  subject: '{subject} does not give the warning that the test expects'
  match:
    - '(?:AssertionError:|Exception:|^) ?[\w.]+ not triggered(?: by | ?:|$)|DID NOT WARN'
    - 'AssertionError: (?:no logs of level|[Nn]o warning (?:caught|was|raised))'
  why: This path or version has no such warning, or it is given once in a process and an earlier test used it up.
  next:
    - >-
      Run the test alone. If it passes, an earlier test used the warning up; if not, see whether the installed
      version still warns on this path.
    - when: {uses: pytorch}
      do: torch.set_warn_always(True) makes PyTorch's warnings repeat.
  owner: operator or test
  examples:
    - "Failed: DID NOT WARN. No warnings of type (<class 'UserWarning'>,) were emitted."
    - 'AssertionError: DeprecationWarning not triggered by f'
    - 'AssertionError: no logs of level WARNING or higher triggered on root'

- id: error-message-differs
  category: other
  priority: 8
  title: An error was raised, but not with the message that the test expects
  subject: '{subject} raises another message than the test expects'
  match: '" does not match "|Regex pattern (?:did not match|\S+ does not match)'
  extract: '(?:Actual message|Input): [''"](?P<actual>[^\n]{1,200})[''"](?:\n|$)'
  why: >-
    The type of the error is right and its text is not[[ ("{actual}")]]. Either the same check is worded
    differently here, or something else failed before the check was reached.
  next:
    - If the two texts mean the same, align the wording or widen the pattern. If not, the actual one is the real failure.
  owner: operator or test
  examples:
    - message: 'AssertionError: "Simulate error" does not match "grad can be implicitly created only for scalar outputs"'
      source: https://github.com/intel/torch-xpu-ops/pull/1072
    - message: 'AssertionError: "Expected all tensors to be on the same device" does not match "Tensor on device xpu:0 is not on the expected device cpu!"'
      source: https://github.com/intel/torch-xpu-ops/issues/2290

- id: unexpected-success
  category: other
  priority: 8
  title: A test that is marked to fail passed
  subject: '{subject} is marked to fail, and passed'
  match:
    - '(?:\A|Failed: |Error: )Unexpected success|\[XPASS\(strict\)\]|expected test to fail, but it passed'
    - 'Unexpected success for |^XPASS: '
  why: The bug behind the mark was fixed, does not affect this device or version, or strikes only sometimes.
  next:
    - >-
      Run it a few times. If it always passes, remove the expected-failure mark, or limit it to the devices
      that still fail.
  owner: test
  examples:
    - message: 'Failed: Unexpected success'
      source: https://github.com/intel/torch-xpu-ops/issues/4328
    - message: 'AssertionError: expected test to fail, but it passed'
      source: https://github.com/intel/torch-xpu-ops/issues/4460
    - 'OpCheckError: generate_opcheck_tests: Unexpected success for operator mylib::f'

- id: recorded-text-differs
  category: other
  priority: 7
  title: A text differs from the one that the test expects
  subject: The text from {subject} differs from the one that the test expects
  match:
    - '(?:AssertionError|Exception): (?:String comparison failed: )?[''"_]\S*\[\d+ chars\]|String comparison failed: '
    - '(?:AssertionError|Exception): [''"_][^''"\n]*\[\d+ chars\]|re-run test with envvar EXPECTTEST_ACCEPT'
    # Both texts, and expecttest's long hint after them, have been blanked with underscores.
    - 'AssertionError: _{140,}\z'
  why: >-
    The test holds a copy of some output, such as a printed graph, a count or a trace. A wrong output fails it,
    and so does a harmless change of a name or of the order.
  next:
    - when: {text: 'assertExpected|EXPECTTEST'}
      do: >-
        Read the lines marked - (recorded) and + (new). If the new text is right, EXPECTTEST_ACCEPT=1 rewrites
        the recorded one.
    - unless: {text: 'assertExpected|EXPECTTEST'}
      do: Read the lines marked - and + below the message. If the new text is right, record it in the test.
    - when: {project: torch-xpu-ops}
      do: If the test is a copy of one of PyTorch's, compare it with the original, which may have changed.
  owner: test or callee
  examples:
    - "AssertionError: '240' != '120'\n- 240\n+ 120\n : To accept the new output, re-run test with envvar EXPECTTEST_ACCEPT=1 (we recommend staging/committing your changes before doing this)"
    - message: "AssertionError: 'even[111 chars]vent=aten::sub node=sub stack_trace=return x -[61 chars] - 1' != 'even[111 chars]vent=Instrumentation node=add stack_trace=retu[745 chars] - 1'"
      source: https://github.com/intel/torch-xpu-ops/issues/4866
    - 'AssertionError: ''    [3904 chars]  -> 26 (GRADIENT)\n'' != ''    [3904 chars]  -> 27 (GRADIENT)\n'''
  counterexamples:
    - "AssertionError: 'a' != 'b'"

- id: text-not-found
  category: other
  priority: 6
  title: Output lacks a text that the test looks for, or has a forbidden one
  subject: The output of {subject} lacks a text that the test looks for, or has a forbidden one
  # What the test looks for has been blanked with underscores.
  match:
    - '_ not found in b?[''"]|[''"] unexpectedly found in b?[''"]|assert \(?_+ in b?[''"]|assert b?''[^''\n]*'' not in b?[''"]'
    - 'AssertionError: (?:Regex matched: |did not find record with |Did not find expected )'
    - 'AssertionError: (?:Regex didn.t match|False is not true : (?:Expected|Failed) to find )'
  why: The test searches a log, a message or generated code for fixed words, so a new wording fails it as a real change does.
  next:
    - when: {text: '\.\.\.|\[truncated\]'}
      do: Print the whole text that was searched, since the message cuts it.
    - If the text holds an error or another value, that is the real failure. If only its wording changed, change the test.
    - when: {backend: xpu, text: '(?i)cuda|ptx|nvidia|cublas|cudnn'}
      do: Check whether the words are those of CUDA or PTX, which XPU spells differently.
  owner: test or callee
  examples:
    - message: "AssertionError: 'XPU.used\\t\\t true' not found in '[TORCH_VITAL] Dataloader.enabled\\t\\t True'"
      source: https://github.com/intel/torch-xpu-ops/issues/2490
    - "AssertionError: assert 'tt.dot' in 'module {}'"
    - 'AssertionError: Regex matched: ''cpu'' matches ''cpu'' in ''device=cpu'''
    - 'AssertionError: False is not true : Expected to find sync event'
  counterexamples:
    - "assert 'a' in ['b']"

- id: tensor-attribute-differs
  category: other
  priority: 7
  title: A result has another {attribute} than expected
  subject: '{subject} gives another {attribute} than expected'
  match:
    - 'The values for attribute ''(?P<attribute>[\w.]+)(?:\(\))?'' do not match'
    - '\b(?P<attribute>Shape|Dtype|Stride|Device)s \S.* are not equal!|\((?P<attribute>shape|dtype)s .* mismatch\)'
    - 'torch\.(?P<attribute>Size)\(\[[\d, ]*\]\) != |(?P<attribute>device)\(type=[^)\n]*\) != |DTensor (?P<attribute>placement|device mesh)e?s do not match'
    - 'torch\.(?:b?float|u?int|complex|bool)\w* != torch\.|The \(d\)types do not match|[Gg]radient has (?:dtype mismatch|incorrect (?P<attribute>size))|grad is incorrect (?P<attribute>device|layout)'
    - 'assert torch\.(?P<attribute>Size)\(\[[\d, ]*\]\) == |assert (?P<attribute>device)\(type=[^)\n]*\) == |assert torch\.(?:b?float|u?int|complex|bool)\w* == torch\.'
    - 'assert (?:dtype\(|<class .numpy\.(?:float|u?int|complex))\S*(?: \S+)? (?:==|is) |AssertionError: (?:dtype\(\S+ != |(?P<attribute>dtype|shape)s? (?:do not match|mismatch|differ))|Attribute "(?P<attribute>\w+)" are different'
  facts: {attribute: dtype}
  group_by: [attribute]
  why: The comparison stopped before it reached the values, so no tolerance is involved.
  next:
    - when: {uses: gpu}
      do: >-
        Print that property of both results for the failing input. Empty and 0-dimensional inputs, type
        promotion and out= arguments are where back ends usually part.
    - unless: {uses: gpu}
      do: >-
        If the code has not changed, compare its dependencies' versions with the last good run. Defaults and
        type promotion change between them.
  owner: operator or test
  examples:
    - message: "AssertionError: The values for attribute 'shape' do not match: torch.Size([2]) != torch.Size([3])."
      source: https://github.com/intel/torch-xpu-ops/issues/4362
      facts: {attribute: shape}
    - message: 'Exception: Shapes torch.Size([3]) and torch.Size([2]) are not equal!'
      source: https://github.com/intel/torch-xpu-ops/issues/4364
    - 'AssertionError: Object comparison failed: torch.float32 != torch.float16'
    - 'AssertionError: torch.Size([2, 3]) != torch.Size([3, 2])'
    - 'AssertionError: assert torch.float32 == torch.float16'
    - 'AssertionError: assert dtype(''float64'') == dtype(''int64'')'

- id: item-count-differs
  category: other
  priority: 5
  title: There are more or fewer items than expected
  subject: '{subject} gives more or fewer items than expected'
  match:
    - 'The length of the sequences mismatch|(?:Lists|Tuples|Sequences) differ: (?s:.*)(?:First|Second) \w+ contains \d+ additional'
    - '(?:First|Second) (?:list|tuple|sequence) contains \d+ additional'
    - '(?:not enough|too many) values to unpack|Element counts were not equal'
    - 'The keys of the mappings do not match|Items in the (?:first|second) set but not|The number of .* in sparse \w+ tensors does not match'
    - '(?:Left|Right) contains (?:one|\d+) more item|Extra items in the (?:left|right) set|mismatch in number of returns|[Oo]utput structure mismatch|zip\(\) argument \d is (?:shorter|longer)'
  vague: true
  why: One side makes a number of results, events or fields that the other was not written for.
  next:
    - when: {text: 'values to unpack'}
      do: >-
        Print the value that is unpacked. If another package returns it, compare that one's version with the last
        good run; if it is a shape, check the input's axes.
  formerly:
    accuracy-custom-check: &structure '[Oo]utput structure mismatch'
    accuracy: *structure
  owner: test or callee
  examples:
    - message: 'ValueError: not enough values to unpack (expected 2, got 1)'
      source: https://github.com/intel/torch-xpu-ops/issues/3888
    - 'AssertionError: The length of the sequences mismatch: 1 != 2'
    - 'AssertionError: Items in the first set but not the second:'

- id: measurement-out-of-bounds
  category: other
  priority: 4
  title: A measured value is on the wrong side of its bound
  subject: A value measured in {subject} is on the wrong side of its bound
  match:
    - 'AssertionError: (?:tensor\(|np\.float\d+\()?-?\d+\.\d.* not (?:greater|less) than'
    - 'AssertionError: (?:tensor\b.*|-?\d+e-\d+) not (?:greater|less) than|AssertionError: -?\d+ not (?:greater|less) than (?:or equal to )?-?\d+\.\d'
    - '\A(?:AssertionError: )?assert (?:(?:tensor\(|np\.float\d+\()?-?\d+\.\d*(?:e-\d+)?(?:[,)][^\n<>=]*(?:=[^\n<>=]*)*)? [<>]=? |-?\d+ [<>]=? (?:tensor\(|np\.float\d+\()?-?\d+\.\d)'
  vague: true
  why: The test compares a computed or measured value, such as a time, a ratio or an error, with a fixed bound.
  next:
    - >-
      Run it several times. If the value moves across the bound, the bound is too tight for the noise or the
      random inputs; if it stays beyond it, look for what changed it.
  owner: test
  examples:
    - 'AssertionError: 0.9 not greater than 1.1'
    - 'AssertionError: tensor(7, device=''xpu:0'') not greater than or equal to 10'
    - 'assert 0.33211915493011473 < 0.3'

- id: opinfo-cause-missing
  category: other
  priority: 2
  title: An OpInfo sample failed, and its error is not in the message
  subject: A sample of {subject} failed, and its error is not in the message
  match: '\A(?:Exception: )?Caused by (?:sample|reference|error) input at index (?P<sample>\d+)'
  why: PyTorch wraps the real error in this one, and a summary line shows only the wrapper.
  next:
    - >-
      Give triage the JUnit report or the whole log, which have the error. PYTORCH_OPINFO_SAMPLE_INPUT_INDEX
      runs just one sample.
  owner: unknown
  examples:
    - message: 'Exception: Caused by sample input at index 191: SampleInput(input=Tensor[size=(5, 0, 5), device="xpu:0", dtype=torch.bool]'
      source: https://github.com/intel/torch-xpu-ops/issues/686
  counterexamples:
    - "KeyError: 3\nException: Caused by sample input at index 0: SampleInput()"

- id: count-out-of-bounds
  category: other
  priority: 3
  title: A count is not what the test allows
  subject: A count in {subject} is not what the test allows
  match:
    - 'AssertionError: -?\d+ not (?:greater|less) than|AssertionError: In graph |to have occurred (?:at least )?\d+ times'
    - 'graph contains \d+ \S+ nodes|Expected ''\w+'' to (?:not )?(?:have been|be) called'
    - 'Expected \S+ to (?:not )?have been (?:called|awaited)'
    - 'AssertionError: [Ee]xpected (?:exactly |at (?:least|most) )?\d+ [\w -]+, (?:but )?(?:got|found|\w+ed) \d'
  vague: true
  why: The test counts calls, graph nodes, events or bytes. Another code path changes the count even where the results are right.
  next:
    - Read what the failing line counts. If the count is 0, the path under test was probably not taken.
    - when: {uses: pytorch, test: 'inductor|dynamo|functorch|export'}
      do: TORCH_LOGS=aot_graphs,output_code shows which operators and kernels were made.
  owner: test
  examples:
    - 'AssertionError: 0 not greater than 0'
    - 'AssertionError: In graph GraphModule(), expected aten.mm.default to have occurred 2 times in the graph, but got 1.'
    - "AssertionError: Expected 'launch' to have been called once. Called 0 times."
    - 'AssertionError: Expected mock to have been awaited once. Awaited 0 times.'
    - 'AssertionError: Expected 2 graph breaks, got 3'

- id: result-type-differs
  category: other
  priority: 3
  title: An object is of another class than the test expects
  subject: '{subject} gives an object of another class than expected'
  match:
    - 'is (?:not )?an instance of \(?<class|No comparison pair was able to handle inputs of type|<class ''[\w.]+''> (?:!=|is not) <class'
    - 'assert <class ''[\w.]+''> (?:==|is) |where False = isinstance\(|\bclasses are different'
  vague: true
  why: The call now returns another class, or a subclass or wrapper was lost on the way.
  owner: test or callee
  examples:
    - "AssertionError: tensor([1.]) is not an instance of <class 'torch.nn.parameter.Parameter'>"

- id: operator-breaks-contract
  category: other
  priority: 3
  title: An operator changes, copies or aliases tensors in a way that it does not declare
  subject: '{subject} changes, copies or aliases tensors in a way that it does not declare'
  match:
    - '(?P<check>not defined as mutable but was mutated|alias unexpectedly|not defined to alias output|not allowed to directly return inputs)'
    - '(?i:(?P<check>not composite compliant|composite compliance check failed))|(?P<check>unexpectedly materializes|may not alias any inputs|must not also be an input)'
  group_by: [check]
  vague: true
  why: PyTorch checks each operator against its schema, since autograd and torch.compile rely on that. The values are not in question.
  next:
    - when: {text: 'unexpectedly materializes'}
      do: The kernel asks for a writable pointer to an input. Read it through const_data_ptr().
    - Compare the kernel with its schema for the argument in the message. Clone what must stay apart, or declare the change.
  owner: operator
  examples:
    - 'RuntimeError: Argument weight is not defined as mutable but was mutated'
    - 'AssertionError: False is not true : Argument 0 during forward call unexpectedly materializes.'

- id: test-leaks
  category: other
  priority: 3
  title: A test left memory or global state behind
  subject: '{subject} leaves memory or global state behind'
  match: 'driver API confirmed a (?P<check>leak) in|torch function (?P<check>mode stack|state) was leaked'
  group_by: [check]
  why: A check after the test found the process changed. The test's own assertions may all have passed.
  next:
    - Run the test alone. If it still leaks, look for a tensor kept in a cache or a cycle, or a mode that is entered and not left.
  owner: test
  examples:
    - 'AssertionError: torch function mode stack was leaked: length changed from 0 to 1'

- id: warning-raised
  category: other
  priority: 2
  title: '{warning}: {text}'
  match: '\A(?:[\w.]+\.)?(?P<warning>\w+Warning): (?P<words>[^\d\n]*[^\d\s])'
  # The words end at a number, so that its value does not split the cause. The title has the sentence.
  extract: '\A[\w.]+: (?P<text>\S.*?)(?:\.[ ]|\.?$)'
  group_by: [warning, words]
  why: >-
    A warning fails a test only where a filter turns it into an exception. A new one in a dependency then fails
    code that has not changed.
  next:
    - when: {text: '\A.*(?:RuntimeWarning|Convergence)'}
      do: It reports on the data or the calculation. Find the value that causes it before you filter it out.
    - when: {text: '\A.*(?:Unraisable|ResourceWarning)'}
      do: >-
        It is raised when an object is collected, so an earlier test may have left that open. Python's -X
        tracemalloc=20 shows where it was made.
    - unless: {text: '\A.*(?:RuntimeWarning|Convergence|Unraisable|ResourceWarning)'}
      do: >-
        Do what the warning asks at the last frame. If it is not yours to fix, see which package was updated since
        the last good run, and pin that or exempt the warning where the filter is set to "error".
  owner: caller
  examples:
    - 'DeprecationWarning: Conversion of an array with ndim > 0 to a scalar is deprecated'

- id: comparison-cause-missing
  category: other
  priority: 2
  title: The comparison itself raised an error, which is not in the message
  subject: Comparing the results of {subject} raised an error, which is not in the message
  match: '\ARuntimeError: (?:Comparing$|Originating a \w+Pair\(\))'
  why: >-
    assertEqual ran operators on the two results, and one raised. It may lack a kernel for this dtype or layout,
    or have met the error of an earlier, asynchronous kernel.
  next:
    - Read the exception above this one in the traceback. Move both results to the CPU to see whether they agree.
  owner: unknown
  examples:
    - "RuntimeError: Comparing\n\nTensorOrArrayPair(\n    id=(),\n)\n\nresulted in the unexpected exception above."

- id: child-test-failed
  category: other
  priority: 2
  title: A child process of the test failed
  subject: A child process of {subject} failed
  match: 'Subprocess exception while attempting to run|\bCalledProcessError\b|\d unit test\(s\) failed:|Some test shards have failed'
  wrapper: true
  hides_child: true
  why: The check ran in another process, and no rule knows what that printed.
  next:
    - Read the end of the child's output, or run its command by hand in the job's environment.
  owner: unknown
  examples:
    - 'AssertionError: Subprocess exception while attempting to run test:   File "<string>", line 3'

- id: benchmark-model-did-not-run
  category: other
  priority: 2
  title: 'A benchmark model did not run: {outcome}'
  subject: '{subject} did not run: {outcome}'
  match: '\b(?P<outcome>(?:eager_)?fail_to_run|model_fail_to_load|eager_(?:1st|2nd)_run_fail)\b'
  group_by: [outcome]
  wrapper: true
  why: >-
    PyTorch's benchmark runner records only the stage that raised. With "eager" or "load" in it, that was before
    torch.compile was used.
  next:
    - Find the model's traceback in the benchmark's log, or rerun it with --only and its name.
  owner: unknown
  examples:
    - 'eager_fail_to_run'

- id: mock-called-otherwise
  category: other
  priority: 4
  title: A mock was called with other arguments than the test expects
  subject: A mock in {subject} was called with other arguments than the test expects
  match: 'AssertionError: (?:expected (?:call|await) not found|Calls not found|\w+\(.*\) call not found)'
  why: The code under test passes something else now, or the test expects a value, such as an address, that is not fixed.
  next:
    - Compare the expected call with the actual one. If the change is meant, update the test; use mock.ANY for what may vary.
  owner: test or caller
  examples:
    - "AssertionError: expected call not found.\nExpected: mock(1)\n  Actual: mock(2)"

- id: tensor-check-false
  category: other
  priority: 2
  title: A condition on the elements of a tensor or array is false
  subject: A condition on the elements from {subject} is false
  match: '^(?:AssertionError: )?assert (?:tensor\(False|np\.False_)|AssertionError: (?:tensor\(False[^)\n]*\)|np\.False_) is not true'
  vague: true
  why: >-
    The test reduced all the elements to one truth value, so one odd element and a wholly wrong result look
    the same.
  next:
    - Count and print the elements that break the condition.
  owner: kernel or test
  examples:
    - "AssertionError: assert tensor(False, device='xpu:0')"
