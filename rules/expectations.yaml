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
  match: '(?:AssertionError:|Exception:|^) ?[\w.]+ not raised(?: by | ?:|$)|DID NOT RAISE'
  why: >-
    The call succeeded where the test expects it to be refused. Either the code lacks that check of its
    input, or it supports what the test takes for unsupported.
  next:
    - Make the call by hand. If its result is right, the test is out of date; if not, add the missing check.
    - when: {backend: xpu, kernel: other}
      do: Look for the expected message in PyTorch's CPU or CUDA kernel. A check that is only there needs a twin for XPU.
  owner: operator or test
  examples:
    - message: 'AssertionError: ValueError not raised'
      source: https://github.com/intel/torch-xpu-ops/issues/4388
    - message: 'Exception: RuntimeError not raised'
      source: https://github.com/intel/torch-xpu-ops/issues/2384
    - "Failed: DID NOT RAISE <class 'triton.runtime.errors.OutOfResources'>"

- id: warning-not-given
  category: other
  priority: 8
  title: A warning that the test expects was not given
  subject: '{subject} does not give the warning that the test expects'
  match: '(?:AssertionError:|Exception:|^) ?[\w.]+ not triggered(?: by | ?:|$)|DID NOT WARN'
  why: Either this path has no such warning, or it is given once in a process and an earlier test used it up.
  next:
    - >-
      Run the test alone. If it passes, make the warning repeat (torch.set_warn_always(True) for PyTorch's);
      if not, find the branch that warns and see why this call misses it.
  owner: operator or test
  examples:
    - "Failed: DID NOT WARN. No warnings of type (<class 'UserWarning'>,) were emitted."
    - 'AssertionError: DeprecationWarning not triggered by f'

- id: error-message-differs
  category: other
  priority: 8
  title: An error was raised, but not with the message that the test expects
  subject: '{subject} raises another message than the test expects'
  match: '" does not match "|Regex pattern (?:did not match|\S+ does not match)'
  why: >-
    The type of the error is right and its text is not. Either the same check is worded differently here, or
    something else failed before the check was reached.
  next:
    - >-
      Read the actual message, which comes second. If it means the same, align the wording or widen the
      pattern; if not, it is the real failure.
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
  match: '(?:\A|Failed: |Error: )Unexpected success|\[XPASS\(strict\)\]|expected test to fail, but it passed'
  why: The bug behind the mark was fixed, or never affected this device. Nothing is broken but the mark.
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

- id: recorded-text-differs
  category: other
  priority: 7
  title: A long text differs from the one recorded in the test
  subject: The text from {subject} differs from the one recorded in the test
  match: '(?:AssertionError|Exception): (?:String comparison failed: )?[''"_]\S*\[\d+ chars\]|String comparison failed: '
  why: >-
    The test holds a copy of some output, often a printed graph or a trace. Any change of a name or of the
    order fails it, whether or not the behaviour changed.
  next:
    - Read the lines marked - and + below the message. If the new text is right, record it in the test.
    - when: {text: 'assertExpected|EXPECTTEST'}
      do: EXPECTTEST_ACCEPT=1 rewrites the recorded text.
    - when: {project: torch-xpu-ops}
      do: If the test is a copy of one of PyTorch's, compare it with the original, which may have changed.
  owner: test
  examples:
    - message: "AssertionError: 'even[111 chars]vent=aten::sub node=sub stack_trace=return x -[61 chars] - 1' != 'even[111 chars]vent=Instrumentation node=add stack_trace=retu[745 chars] - 1'"
      source: https://github.com/intel/torch-xpu-ops/issues/4866
  counterexamples:
    - "AssertionError: 'a' != 'b'"

- id: text-not-found
  category: other
  priority: 6
  title: Output lacks a text that the test looks for, or has a forbidden one
  subject: The output of {subject} lacks a text that the test looks for, or has a forbidden one
  # What the test looks for has been blanked with underscores.
  match: '_ not found in b?[''"]|[''"] unexpectedly found in b?[''"]|assert \(?_+ in b?[''"]|assert b?''[^''\n]*'' not in b?[''"]'
  why: The test searches a log, a message or generated code for fixed words, so a new wording fails it as a real change does.
  next:
    - Print the whole text that was searched, since the message cuts it. If it holds an error, that is the real failure.
    - when: {backend: xpu}
      do: Check whether the words are those of CUDA or PTX, which XPU spells differently.
  owner: test
  examples:
    - message: "AssertionError: 'XPU.used\\t\\t true' not found in '[TORCH_VITAL] Dataloader.enabled\\t\\t True'"
      source: https://github.com/intel/torch-xpu-ops/issues/2490
    - "AssertionError: assert 'tt.dot' in 'module {}'"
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
  group_by: [attribute]
  why: The comparison stopped before it reached the values, so no tolerance is involved.
  next:
    - >-
      Print that property of both results for the failing input. Empty and 0-dimensional inputs, type
      promotion and out= arguments are where back ends usually part.
  owner: operator or test
  examples:
    - message: "AssertionError: The values for attribute 'shape' do not match: torch.Size([2]) != torch.Size([3])."
      source: https://github.com/intel/torch-xpu-ops/issues/4362
      facts: {attribute: shape}
    - message: 'Exception: Shapes torch.Size([3]) and torch.Size([2]) are not equal!'
      source: https://github.com/intel/torch-xpu-ops/issues/4364

- id: item-count-differs
  category: other
  priority: 5
  title: There are more or fewer items than expected
  subject: '{subject} gives more or fewer items than expected'
  match:
    - 'The length of the sequences mismatch|(?:First|Second) (?:list|tuple|sequence) contains \d+ additional'
    - '(?:not enough|too many) values to unpack|Element counts were not equal'
  vague: true
  why: One side makes a number of results, events or fields that the other was not written for.
  next:
    - Print the items at the failing line. If one was added or dropped on purpose, update the code that reads them.
  owner: test or callee
  examples:
    - message: 'ValueError: not enough values to unpack (expected 2, got 1)'
      source: https://github.com/intel/torch-xpu-ops/issues/3888
    - 'AssertionError: The length of the sequences mismatch: 1 != 2'

- id: measurement-out-of-bounds
  category: other
  priority: 4
  title: A measured value is on the wrong side of its bound
  subject: A value measured in {subject} is on the wrong side of its bound
  match: 'AssertionError: (?:tensor\(|np\.float\d+\()?-?\d+\.\d.* not (?:greater|less) than'
  why: The test compares a measurement, such as a time, a ratio or an error, with a bound that was chosen on some machine.
  next:
    - >-
      Run it several times on an idle machine. If the value moves across the bound, the bound is too tight; if
      it stays beyond it, look for what changed it.
  owner: test
  examples:
    - 'AssertionError: 0.9 not greater than 1.1'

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
