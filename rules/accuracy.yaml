# Results that differ from their reference. The first four rules share one search, and differ in how
# far off the numbers are.

- id: accuracy-mismatch
  category: accuracy
  family: &finite [accuracy-marginal, accuracy-mismatch, accuracy-gross]
  priority: 34
  title: Results differ from the reference
  subject: "{subject} differs from the reference"
  match: &comparison
    - '(?:[Tt]ensor-likes|Tensors|Scalars) (?:are not|failed to compare as) (?:close|equal)|Not equal to tolerance|(?:Arrays|Items) are not (?:almost )?equal'
    - '[Tt]ensor-likes are not|Arrays are not less-ordered|(?:Scalars|Tensors) are not \w*\.\.\.'
    - '(?i:mismatched elements): \d|Greatest absolute difference: '
  unless: &no-comparison 'Expected (?:zero )?exit code|crashed while running|\Athe process died'
  extract: &magnitudes
    - 'Mismatched elements: (?P<mismatched>\d+) / (?P<elements>\d+) \((?P<percent>[\d.e+-]+)%'
    - '(?:t absolute|Absolute|x absolute) difference(?: among violations)?: (?P<abs_diff>[\w.+-]*\w)(?:[^u\n]*\(up to (?P<atol>[\d.e+-]+))?'
    - '(?:t relative|Relative|x relative) difference(?: among violations)?: (?P<rel_diff>[\w.+-]*\w)(?:[^u\n]*\(up to (?P<rtol>[\d.e+-]+))?'
    - 'tolerance rtol=(?P<rtol>[\d.e+-]+), atol=(?P<atol>[\d.e+-]*\d)'
  in: both
  derive: severity
  why: >-
    The values disagree[[ by up to {abs_diff:max}]][[, in {percent}% of the elements]].[[ The largest relative
    difference is {rel_diff:max}.]] Rounding gives a small relative difference, except near zero, where it gives a
    small absolute one.
  next:
    - when: &last-digits {text: '[tx] relative difference(?: among violations)?: \d[\d.]*e-(?:1[4-9])\b|Relative difference: \d[\d.]*e-1[4-9]\b'}
      do: >-
        Only the last digits of a float64 differ, which is rounding. Unless the results must be equal bit for
        bit, compare with a relative tolerance.
    - when: {text: '(?:[tx] a|A)bsolute difference(?: among violations)?: \d[\d.]*e-(?:1[2-9]|[2-9]\d)\b'}
      unless: *last-digits
      do: The difference is tiny. Unless the values themselves are that small, it is rounding, and the test needs an atol.
    - when: {text: '[tx] relative difference(?: among violations)?: \d[\d.]*e-0[78]\b'}
      do: >-
        That is the last digit of a float32. For float32 results it is rounding; for float64 ones, see whether a
        step ran in float32.
    - when: {test: '(?i)top_?k|sort(?:[^e]|$)|kthvalue|argm(?:ax|in)|median|_mode_(?:xpu|cuda|cpu)'}
      do: >-
        If it is indices that differ, compare the values that they select. Equal values may come in any order,
        so the test must then compare values or use inputs without ties.
    - when: {uses: gpu}
      unless: *last-digits
      do: >-
        Compare both sides with a float64 result from the CPU. If they are about equally far from it, the
        tolerance is too tight; if not, the side that is far off is wrong.
    - unless: {uses: gpu}
      do: >-
        Compute the expected value in higher precision. If both sides are about equally far from it, the
        tolerance is too tight; if not, the side that is far off is wrong.
    - unless: *last-digits
      do: >-
        Run the test a few times. A difference that moves points to unseeded inputs, a race or uninitialised
        memory.
  owner: kernel or test
  probe: accuracy
  examples:
    - message: "AssertionError: Tensor-likes are not close!\n\nMismatched elements: 846 / 860 (98.4%)"
      source: https://github.com/intel/torch-xpu-ops/issues/4139
    - message: 'AssertionError: Scalars are not close!'
      source: https://github.com/intel/torch-xpu-ops/pull/1756
    - message: 'AssertionError: Scalars are not equal!'
      source: https://github.com/intel/torch-xpu-ops/issues/2630
    - message: "AssertionError: \nNot equal to tolerance rtol=0.01, atol=0.001\nMismatched elements: 109 / 4096 (2.66%)\nMax absolute difference: 0.1367\nMax relative difference: 0.112"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/786
      facts: {mismatched: 109, elements: 4096, percent: 2.66, abs_diff: 0.1367, rtol: 0.01, atol: 0.001}
    - message: 'AssertionError: Tensor-likes are not equal!            Mismatched elements: 17 / 24 (70.8%)      Greatest absolute difference: 9 at index (2, 0, 1)      Greatest relative difference: 9.0 at index (2, 0, 1)'
      source: https://github.com/intel/torch-xpu-ops/issues/2129
  counterexamples:
    - message: "AssertionError: Scalars are not equal!\nExpected 0 but got -11.\nAbsolute difference: 11\nRelative difference: inf\nExpected zero exit code but got -11 for pid: 2718941"
      source: https://github.com/intel/torch-xpu-ops/issues/1520

- id: accuracy-marginal
  category: accuracy
  family: *finite
  priority: 36
  title: Results are barely over the tolerance
  subject: "{subject} is barely over the tolerance"
  match: *comparison
  unless: *no-comparison
  extract: *magnitudes
  in: both
  when:
    facts: {severity: marginal}
  derive: severity
  why: >-
    No value is off by more than {times_tolerance:max|10} times the tolerance[[ (largest difference
    {abs_diff:max})]]. Another order of summation, or products in a lower precision, move results this much.
  next:
    - when: {uses: gpu}
      do: >-
        Compare both sides with a float64 result from the CPU. If the device is no further from it than the
        reference is, widen the tolerance for this dtype.
    - unless: {uses: gpu}
      do: >-
        Compute the expected value in higher precision. If the result is no further from it than the reference
        is, widen the tolerance.
    - when: {kernel: triton}
      do: For a float32 tl.dot, try input_precision="ieee" or TRITON_F32_DEFAULT=ieee.
  owner: test
  probe: accuracy
  examples:
    - message: 'Exception: Tensor-likes are not close!          Mismatched elements: 37 / 144 (25.7%)     Greatest absolute difference: 0.665771484375 at index (0, 3, 3, 1) (up to   0.009 allowed)     Greatest relative difference: 0.0002096433163387701 at index (2, 2, 0, 2)   (up to 0.0002 allowed)          The failure occurred for item [0]'
      source: https://github.com/intel/torch-xpu-ops/issues/2662
      facts: {abs_diff: 0.665771484375, atol: 0.009, rtol: 0.0002, times_tolerance: 1.1}
    - "AssertionError: Scalars are not close!\n\nExpected 1.0 but got 1.00002.\nAbsolute difference: 2e-05 (up to 1e-05 allowed)\nRelative difference: 2e-05 (up to 1.3e-06 allowed)"

- id: accuracy-gross
  category: accuracy
  family: *finite
  priority: 36
  title: Results are grossly wrong
  subject: "{subject} gives grossly wrong results"
  match: *comparison
  unless: *no-comparison
  extract: *magnitudes
  in: both
  when:
    # Whole numbers may be indices, for which a large difference is no worse than a small one.
    facts: {severity: gross, abs_diff: '.*[.e].*'}
  derive: severity
  why: >-
    Values are off by up to {abs_diff:max}[[, in {percent}% of the elements]]. That is beyond plain rounding, and
    usual for wrong indexing, a wrong layout, a race, other random numbers or a reference that is out of date.
  next:
    - when: {test: '(?i)top_?k|sort(?:[^e]|$)|kthvalue|argm(?:ax|in)|median|_mode_(?:xpu|cuda|cpu)'}
      do: >-
        If it is indices that differ, compare the values that they select. Equal values may come in any order,
        so the test must then compare values or use inputs without ties.
    - when: {text: 'elements: \d+ / \d+ \((?:0\.0\d*|\d[\d.]*e-\d+)%'}
      do: >-
        Very few elements differ, so look at their inputs first. At a tie, a threshold or a step of a narrow
        dtype, rounding alone can make a large jump.
    - when: {uses: gpu}
      do: >-
        Print where the values differ. Whole rows or tile edges point to indexing or masks, and places that
        change between runs to a race or an unseeded input.
    - unless: {uses: gpu}
      do: Print both sides, and look for a change of sign, order or scale.
    - when: {kernel: triton}
      do: Run the kernel with TRITON_INTERPRET=1. If it is right there, suspect the compiler.
    - when: {backend: xpu, kernel: triton}
      do: TRITON_ALWAYS_COMPILE=1 TRITON_INTEL_DISABLE_IGC_OPT=1 tells Triton's compiler from the driver's.
  owner: kernel, compiler or test
  probe: accuracy
  examples:
    - message: "AssertionError: Tensor-likes are not close!\n\nMismatched elements: 130845 / 262144 (49.9%)\nGreatest absolute difference: 38.125 at index (150, 486) (up to 0.01 allowed)\nGreatest relative difference: inf at index (333, 383) (up to 0.001 allowed)"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/7386
      facts: {abs_diff: 38.125, rel_diff: inf, atol: 0.01, rtol: 0.001}
    - message: "AssertionError: \nNot equal to tolerance rtol=0.01, atol=0.0001\n\nMismatched elements: 389317 / 1048576 (37.1%)\nMax absolute difference: 6.397331e+23\nMax relative difference: 2.5801446e+21"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/4304

- id: accuracy-non-finite
  category: accuracy
  family: &not-finite [accuracy-non-finite, accuracy-unexpected-nan]
  priority: 37
  title: Results hold NaN or infinity
  subject: "{subject} gives NaN or infinity"
  match: *comparison
  unless: *no-comparison
  extract: *magnitudes
  derive: severity
  in: both
  when:
    facts: {severity: non-finite}
  why: &non-finite-why >-
    There is NaN or infinity where a number was expected. The usual causes are overflow in a narrow dtype, a
    special input such as 0 or a fully masked row, and memory that was read before it was written.
  next: &non-finite-next
    - when: {text: 'probability tensor|loss scale|(?i:loss is nan)'}
      do: >-
        This line only noticed it. Run in bfloat16 or float32 on one card. If it still fails, check the weights
        for NaN, and in training the learning rate.
    - when: {test: '(?i)float(?:8|16)|\bhalf|[bf][fp](?:8|16)'}
      unless: {test: '(?i)float(?:32|64)|fp(?:32|64)|complex(?:64|128)'}
      do: Run the case in float32. If it passes, an intermediate value overflows and needs a wider type.
    - >-
      See whether the input, the reference or the result has the NaN or infinity, and find the first step that
      makes one.
    - when: {uses: gpu}
      do: Fill the output with zeros before the call. If the NaNs go, the kernel leaves elements unwritten.
    - when: {kernel: triton}
      do: Give each masked tl.load an `other` value.
  owner: kernel or caller
  probe: accuracy
  examples:
    - "AssertionError: Tensor-likes are not close!\n\nMismatched elements: 4 / 64 (6.2%)\nGreatest absolute difference: nan at index (0, 3) (up to 1e-05 allowed)\nGreatest relative difference: nan at index (0, 3) (up to 1.3e-06 allowed)"

- id: whole-numbers-differ
  category: other
  wrong_result: true
  priority: 39
  title: The test expected one whole number and got another
  subject: "{subject} gives another whole number than expected"
  match: 'Scalars are not equal!\s+Expected (?P<expected>-?\d+) but got (?P<actual>-?\d+)\b'
  unless: *no-comparison
  vague: true
  why: >-
    PyTorch's assertEqual words every comparison of two integers this way. It is more often a count of
    kernels, graphs or calls than a computed result, and these failures need not share a cause.
  next:
    - when: {backend: xpu, test: 'inductor|dynamo'}
      do: >-
        Counts of kernels and fusions often differ between CUDA and XPU. TORCH_LOGS=output_code,graph_breaks
        shows what was compiled.
  owner: test
  examples:
    - message: "AssertionError: Scalars are not equal!\n\nExpected 2 but got 3.\nAbsolute difference: 1\nRelative difference: 0.5"
      facts: {expected: 2, actual: 3}

- id: accuracy-unexpected-nan
  category: accuracy
  family: *not-finite
  priority: 38
  title: Results hold NaN or infinity in the wrong places
  subject: "{subject} gives NaN or infinity in the wrong places"
  match:
    - '(?:nan|inf) location mismatch|must have same infinite elements'
    - 'probability tensor contains either `inf`|returned nan values in its|of type \S+ with NaN|Non-finite (?:value|loss|gradient)'
    - '(?i:(?:contains?|has|have|found|got|produced|produces|detected) (?:an? |\d+ )?(?:nans?|non-finite)\b|\bnans? (?:values? )?(?:detected|found|encountered|in (?:the )?(?:output|result|grad))|\b(?:loss|output|result|gradient|error) (?:is|became) (?:infinite or )?(?:nan|not finite)\b|Error: nan (?:loss|gradient))'
    - 'AssertionError: (?:tensor\(|np\.float\d+\()?(?:nan|inf)\b.* not (?:less|greater) than'
    - 'assert -?(?:nan|inf) == \S+ ± |Obtained: -?(?:nan|inf)\b|AssertionError: -?(?:nan|inf) != \S+ within'
    - 'assert not (?:\S*isnan\b|tensor\(True.*(?:\n.*\+ +where.*)*\bisnan\b)'
    - 'loss scale already at minimum'
  # A function that refuses its input has computed nothing.
  unless: 'must be \w+, (?:but )?got nan|\AValueError: Input (?:\w+ )?contains NaN'
  facts: {severity: non-finite}
  why: *non-finite-why
  next: *non-finite-next
  owner: kernel or caller
  probe: accuracy
  examples:
    - message: 'AssertionError: Tensor must have same infinite elements'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/5984
    - "AssertionError: \nNot equal to tolerance rtol=0.01, atol=0\n\nx and y nan location mismatch:"
    - 'RuntimeError: probability tensor contains either `inf`, `nan` or element < 0'
    - 'AssertionError: Output contains NaN'
    - "assert not tensor(True)\n +  where tensor(True) = <built-in method any of Tensor object at 0x7f>()\n +    where tensor([True]) = <built-in method isnan of type object at 0x7f>(tensor([nan]))"
    - message: 'Exception: Current loss scale already at minimum - cannot decrease scale anymore. Exiting run.'
      source: https://github.com/deepspeedai/DeepSpeed/issues/4017
  counterexamples:
    - "AttributeError: module 'numpy' has no attribute 'NaN'"

- id: accuracy-gradient
  category: accuracy
  priority: 40
  title: A gradient check failed
  subject: '{subject} fails a gradient check'
  match:
    - 'Jacobian (?:computed with forward mode )?mismatch|Backward is not reentrant|Numerical gradient for function expected to be zero'
    - 'GradcheckError: (?:While considering|backward not multiplied|Gradients failed|For output)'
    - 'GradcheckError: Mismatch in tangent values|AssertionError: gradcheck failed'
  why: >-
    gradcheck compares the backward formula with finite differences, and two backward runs with each other. It
    fails on a wrong formula, and also on inputs below float64 or at a point with no derivative.
  next:
    - when: {text: 'not reentrant'}
      do: >-
        Two backward runs disagreed, as they do when a kernel sums with atomics. For a tiny difference, set
        nondet_tol (gradcheck_nondet_tol in an OpInfo).
    - when: {uses: gpu}
      do: Run the same sample on the CPU. If it passes there, suspect the device's kernels for this operator.
    - unless: {uses: gpu}
      do: >-
        Check that the inputs are float64 and away from kinks and ties. If they are, the backward formula is
        wrong.
  owner: kernel
  examples:
    - message: 'torch.autograd.gradcheck.GradcheckError: Jacobian mismatch for output 0 with respect to input 0'
      source: https://github.com/intel/torch-xpu-ops/issues/4211
    - 'GradcheckError: Mismatch in tangent values for output with index: 0 when input: 0 has an undefined tangent value.'

- id: accuracy-compiled
  category: accuracy
  priority: 40
  title: A result fails PyTorch's check of its accuracy
  subject: '{subject} fails PyTorch''s check of its accuracy'
  match:
    - 'Accuracy failed|\bfail_accuracy\b|eager_two_runs_differ|RMSE \(res-fp64\)|\bAccuracyError\b|Bad accuracy detected'
    - 'Compiled error (?:\d|inf|nan)|Difference from float64 is larger'
    - 'Test error \S+ is greater than'
    - 'Reference result was farther|Outputs of the operator are different in eager-mode'
  unless: 'crashed while running|\Athe process died'
  extract:
    - 'Accuracy failed for key name (?P<output>[\w.]+)'
    - 'larger with decomposition (?P<operator>[\w.]+)'
    - '(?:Compiled error|Test error|Decomp max diff:|RMSE \(res-fp64\):) (?P<error>[\w.+-]*\w)'
    - '(?:than ref error|Original max diff:|\(ref-fp64\):) (?P<reference_error>[\w.+-]*\w)'
    - 'was farther \((?P<error>[^)\n]+)\) from the precise computation than the torch result was \((?P<reference_error>[^)\n]+)'
  in: both
  why: >-
    A compiled, decomposed or reference form was compared with eager mode[[ (error {error}; the other side's
    {reference_error})]], or eager mode with a second run of itself.
  next:
    - when: {text: 'eager_two_runs_differ'}
      do: >-
        Eager mode disagreed with itself. torch.use_deterministic_algorithms(True) names a kernel that is not
        deterministic.
    - when: {text: 'with decomposition|Reference result was farther'}
      do: >-
        No compiler is involved. Compare the two errors: if both are within the rounding of this dtype, give
        the operator a wider tolerance.
    - unless: {text: 'eager_two_runs_differ|with decomposition|Reference result was farther'}
      do: >-
        If the two errors are of one size, it is rounding. If not, compile with backend="aot_eager". If that is
        right, the difference comes from Inductor or its kernels, and
        TORCHDYNAMO_REPRO_AFTER=aot TORCHDYNAMO_REPRO_LEVEL=4 cuts the graph down.
  owner: Inductor or Triton
  examples:
    - message: 'AssertionError: False is not true : Out Compiled error 0.0540468843206334 is greater than ref error 0.00011920901968876427 by more t...'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/4927
    - message: 'Accuracy failed for key name pred_boxes'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/4412
    - message: 'RuntimeError: Difference from float64 is larger with decomposition nll_loss2d_backward.default than original on output 0. Original max diff: 1.1224856321843946e-05, Decomp max diff: 1.9292721803156054e-05 atol = 1e-07'
      source: https://github.com/intel/torch-xpu-ops/issues/918
      facts: {operator: nll_loss2d_backward.default}
    - message: 'eager_two_runs_differ'
      source: https://github.com/intel/torch-xpu-ops/issues/1262
    - message: 'AssertionError: Reference result was farther (0.369592395103278) from the precise computation than the torch result was (0.2800895472911056)!'
      source: https://github.com/intel/torch-xpu-ops/pull/3899
      facts: {error: 0.369592395103278}
    - 'AssertionError: False is not true : Out Compiled error inf is greater than ref error 0.01 by more than 1.1X.'

- id: accuracy-custom-check
  category: accuracy
  priority: 23
  title: A test's own check of the results failed
  subject: "{subject} fails a check of its results"
  match:
    - '(?i:\b(?:max(?:imum)?|mean|avg|average)[\s_](?:(?:abs(?:olute)?|rel(?:ative)?)[\s_])?(?:diff(?:erence)?|err(?:or)?)|\b(?:rel(?:ative)?|abs(?:olute)?)[\s_](?:diff(?:erence)?|err(?:or)?)|cos(?:ine)?[\s_]sim(?:ilarity)?)\b[^\n\d]*\d'
    - '(?:assert|where False =) (?:<(?:[\w-]+ )?(?:method|function) |[\w.]+\.)?(?:allclose|isclose|array_equal)\b|where False = <built-in method equal of'
    - 'Triton and \w+ differ|(?i:\b(?:results?|outputs?|logits|logprobs) (?:\w+ )?(?:(?:do(?:es)? not|don.t|doesn.t|did not) match|mismatch|differs?\b|(?:are|is) not (?:close|equal)))'
    - '\d != \S+ within (?:\d+ places|\S+ delta)|assert \S+ == \S+ ± \d|comparison failed\W+(?:Obtained|Mismatched)'
    - '(?i:(?:accuracy|correctness|numerical) (?:check |test )?(?:fail(?:ed|ure)|mismatch|too low)|exceeds? (?:the )?tolerance|not within (?:the )?tolerance|out of tolerance|meets? (?:the )?tolerance)'
    - 'Error: (?:Incorrect|Wrong) (?:result|output)|element\(s\) \(out of \d+\) whose difference|AssertionError: Measured value \S+ is'
    - '(?:\d\.\d[^\n<]* not less than(?: or equal to)?|assert \S*\d\.\d[^\n<]* <=?) (?:np\.float\d+\(|tensor\()?(?:0\.0\d+|\d(?:\.\d+)?e-\d+)\b'
    - '(?i:\b(?:is|are) not (?:all ?)?close\b|\b(?:tensors|arrays) (?:are not equal|differ)|\d mismatched elements|allclose (?:check )?failed|\bresults? .*\bare different|(?:incorrect|wrong) (?:result|value)s? at\b|\bgrad(?:ient)?s? (?:do(?:es)? not match|mismatch))'
    - 'AssertionError: .*(?:\bdiff: ?\d\.\d|Expected: [\d.]+ \| Measured: )'
    - 'AssertionError: Test\d+:\s+(?:Matched tokens|hf:)|to have results match the reference|The difference between .* which exceeds|\bMismatch: [\d.]+%'
    - '(?i:\b(?:accuracy|perplexity|similarity|snr|sqnr)\b[^\n]*\d[^\n]*(?:below|(?:less|lower) than|too (?:low|high))|numerical (?:mismatch|difference|error)|values? (?:mismatch|differs?) at\b|mismatch at (?:index|position|element) \W?\d)'
    - 'Expected \w+=tensor\(.* to match \S+=tensor\(|\b(?:NMSE|RMSE|MSE|ERR) = \d\S* > \d|(?i:\b(?:accuracy|similarity|sqnr|psnr|ssim)(?: score)?\W+\d\.\d+\W* ?<)|Similarity score=\d'
    - '\d (?:\w+ )?(?:elements|values|outputs) (?:are )?(?:wrong|incorrect|differ|mismatch)|\bnot allclose\b|\bL[12] (?:norm )?error \d'
    - '(?i:\b(?:diff(?:erence)?|deviation|(?:numerical|rounding|quantization) error)s? (?:is |are )?too (?:large|big|high)|\btoo many mismatch|\b(?:loss|outputs?|results?) diverge|not bit(?:wise|-)? ?(?:equal|identical|exact))'
    - '(?i:(?:\b|_)(?:diff|err|error|rmse|mse|mae|nmse)(?:[ _]?(?:ratio|rate))?(?:[:=]| is| of)? ?(?:tensor\()?(?:\d+\.\d\S*|\de-\d+|nan)\W* (?:ratio|>|exceeds|(?:is )?(?:greater|larger) than|\(?(?:[ar]?tol|threshold)))'
    - '(?i:\bmax[ _](?:abs|rel)\w*[:=] ?\d|(?:\b|_)(?:cos(?:ine)?(?:[ _]?(?:sim|diff)\w*)?|sqnr|snr|psnr|pcc|err(?:or)?[ _]ratio)\b[^\n\d]{0,12}\d+\.\d|\btoo many (?:differences|(?:values|elements) not close)|\b(?:metric|score|accuracy) (?:is )?too low)'
    - 'assert (?:\S*\d\.\d[^\n<]*|nan) <=? \(+\d[\d.]* \* (?:tensor\()?\d+\.\d|assert (?:tensor|np\.float\d+)\([^\n>]* (?:>=? 0\.9\d*|<=? (?:0\.0\d+|\d(?:\.\d+)?e-\d+))\b'
    - 'where \S.* = (?:<built-in method abs of|(?:\w+\.)*(?:calc_diff|cosine_similarity|compute_error)\()|\bvalues are different \([\d.]+ %|where False = \S*(?:all_?close|is_?close)\w*\('
    - '(?i:\b(?:values?|elements?|loss(?:es)?) (?:mismatch|differs?|do(?:es)? not match))\b[^\n\d]{0,20}(?:(?:tensor|array)\(\[*\s*-?\d|\d+\.\d+(?:[\s,]|$))'
    - '(?i:first (?:differing|different|mismatch(?:ed|ing)?) (?:element|value|entry) at)\b.*\d\.\d'
    - 'AssertionError: .*(?i:expected:? (?:tensor|array)\(\[.*\b(?:got|actual):?|got:? (?:tensor|array)\(\[.*\bexpected:?) (?:tensor|array)\(\['
    - 'assert \S+ == -?(?:nan|inf) ± '
    - '\bvalues are not equal: -?\d'
    - '(?i:\b(?:relative|absolute|residual|tolerance|norm)\b)[^\n]*\d\.\d+e-\d+ > \d[\d.]*e-\d+|\bCHECK_(?:CLOSE|SMALL)\w*\(.* failed|difference\{.*\} between .* exceeds'
    - '\A[^\n=]*(?i:\b(?:expected|reference|ref|want|gold(?:en)?)(?:\(\w+\))?[\s:=(]+-?\d+\.\d{3}.*(?:\b(?:got|actual|found|observed|computed|result)\b|=)|\b(?:got|actual|computed|result)[\s:=(]+-?\d+\.\d{3}.*\b(?:expected|reference|ref|want)\b)[\s:=(]+-?\d+\.\d'
    - '\AAssertionError: (?i:\w*(?:result|output|actual)\w*[:=] ?(?:tensor\(|array\()?[\[\s]*(?:-?\d+\.\d|-?nan|-?inf)[^:=]*\b(?:ref|expected|gold)\w*[:=] ?(?:tensor\(|array\()?[\[\s]*(?:-?\d+\.\d|-?nan|-?inf))'
    - 'Expression: .*(?:≈|isapprox)|\berror < \S*\beps\b|== (?:Catch::)?Approx\(|\b(?:EXPECT|ASSERT)_(?:NEAR|FLOAT_EQ|DOUBLE_EQ)\w* failed|exp_f32: *\S+ +exp:|(?i:\b(?:results?|outputs?|numeric\w*) (?:verification|validation|comparison) fail|\Amismatching results)'
    - '\AAssertionError: (?i:expected (?:\w+ )?(?:loss|accuracy|score|mean|perplexity)\b[^\n\d]*\d+\.\d+,? (?:but )?got:? -?\d+\.\d)'
  unless:
    - '(?i)\b(?:shapes?|dtypes?|strides?|sizes?|types?|devices?|counts?|ranks?|layouts?|specs?|keys?|names?|metadata|number of \w+|lengths?) (?:of \w+ )?(?:do(?:es)? not match|mismatch|differ)|are not equal in size|output structure mismatch|Expected (?:zero )?exit code'
    - 'CMake Error at \S+ \(message\):'
  extract:
    - '(?i)max(?:imum)?[\s_](?:(?:abs\w*[\s_])?(?:diff\w*|err\w*)|abs)[\s:=]+(?:is )?(?:tensor\()?(?P<abs_diff>\d[\d.e+-]*\d)'
    - '\bdiff: ?(?P<abs_diff>\d[\d.e+-]*\d),? ratio'
    - '(?i)(?:ratio|rel(?:ative)?(?:[\s_](?:diff\w*|err\w*))?)[\s:=]+(?:is )?(?:tensor\()?(?P<rel_diff>\d[\d.e+-]*\d)'
    - '(?i)(?:cos(?:ine)?[\s_]?sim\w*)[\s:=]+(?:is )?(?:tensor\()?(?P<similarity>-?\d[\d.e+-]*\d)'
    - '\d\)? (?:[<>]=?|exceeds|not (?:less|greater) than) (?P<bound>\d[\d.e+-]*\d)\b'
  why: >-
    The test compared values in its own way[[, and found a difference of up to {abs_diff:max}]][[, with a
    relative error of up to {rel_diff:max}]][[, with a cosine similarity of {similarity}]][[ (its bound is
    {bound})]]. Rounding, unseeded inputs and a wrong result can all fail such a check.
  next:
    - when: {test: '(?i)top_?k|sort(?:[^e]|$)|kthvalue|argm(?:ax|in)|median|_mode_(?:xpu|cuda|cpu)'}
      do: >-
        If it is indices that differ, compare the values that they select. Equal values may come in any order,
        so the test must then compare values or use inputs without ties.
    - when: {uses: pytorch}
      do: >-
        Put torch.testing.assert_close(actual, expected) before the check. It gives the share of elements that
        differ and by how much, which tells rounding from a wrong result.
    - unless: {uses: pytorch}
      do: Print both sides. If only the last digits differ, widen the bound; if more do, find the step where they part.
  owner: test or callee
  probe: accuracy
  formerly:
    measurement-out-of-bounds: 'AssertionError: .* not less than(?: or equal to)? (?:np\.float\d+\(|tensor\(|\d\.\d+e-)'
  examples:
    - message: 'AssertionError: False is not true : Unified kernel output differs from 2-stage kernel. Max diff: 0.291015625'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/6781
      facts: {abs_diff: 0.291015625}
    - message: '❌ Triton and Torch differ'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1159
    - message: 'AssertionError: False is not true : padding_side=left, use_mask=False, enable_kernels=False: mean relative difference: 4.739e-05,...'
      source: https://github.com/huggingface/transformers/issues/34888
    - "assert False\n +  where False = <built-in method allclose of type object at 0x7f3a2c5e>(tensor([1.]), tensor([2.]))"
    - 'AssertionError: 0.51 != 0.5 within 7 places (0.01 difference)'
    - message: 'AssertionError: np.float64(0.010159537761671986) not less than 0.005'
      source: https://github.com/intel/torch-xpu-ops/issues/5213
    - 'AssertionError: False is not true : Expected dScale=tensor([-0.0173], device=''xpu:0'') to match scale.grad=tensor([0.0189], device=''xpu:0'')'
    - '[MUL_MAT] NMSE = 0.512 > 0.000500000'
    - 'AssertionError: ref and res not allclose'
    - message: '4052/4096 elements wrong with 0 2D block load(s)'
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/7998
    - 'Top-p mask difference too large'
    - message: 'AssertionError: dweight diff: 350.216675 ratio: 1.643404'
      facts: {abs_diff: 350.216675, rel_diff: 1.643404}
    - message: 'AssertionError: max diff: 0.3, ratio 0.02'
      facts: {abs_diff: 0.3, rel_diff: 0.02}
    - message: 'AssertionError: relative error 0.1 > 0.01'
      facts: {rel_diff: 0.1, bound: 0.01}
    - message: 'AssertionError: cos_sim 0.93 < 0.99'
      facts: {similarity: 0.93, bound: 0.99}
    - message: 'AssertionError: assert 0.0078125 <= ((2 * 0.0) + 3e-05)'
      source: https://github.com/Dao-AILab/flash-attention/issues/1231
    - message: 'AssertionError: assert tensor(0.04207, device=''cuda:0'') < 0.035'
      source: https://github.com/bitsandbytes-foundation/bitsandbytes/issues/90
    - message: 'AssertionError: GSM8K metric too low: 0.0114 < 0.7200 - 0.0800 = 0.6400'
      source: https://github.com/vllm-project/vllm/issues/34969
    - message: 'AssertionError: np.float32(14.160136) not less than or equal to np.float32(0.013507687)'
      source: https://github.com/jax-ml/jax/issues/31428
    - message: "assert False\n +  where False = <function allclose at 0xaa7cdda8>(-841421295.0000107, 2027025.0)"
      source: https://github.com/XanaduAI/thewalrus/issues/186
    - message: 'First differing element at index (0, 1, 1, 0): linear=6.259500503540039, lightning=6.514106273651123'
      source: https://github.com/OpenNLPLab/lightning-attention/issues/8
    - 'AssertionError: values mismatch: got tensor([1., 2.]), expected tensor([1., 3.])'
    - 'AssertionError: expected tensor([1, 2]), got tensor([1, 3])'
    - 'FAIL: relative 9.838617e-02 vs. 9.838617e-02 : 1.879252e-11 > 1.000000e-11'
    - message: 'test verification failed @ image 0 group 0 out_ch 0 h 0 w 16 got 1.79081 expected 0.604259'
      source: https://github.com/01org/caffe/issues/67
    - message: 'Test_Blas2_gemv.hpp:89: expected(i)=(-6.3513,5.11578), h_y(i)=(-0.182747,-0.221999)'
      source: https://github.com/kokkos/kokkos-kernels/issues/2739
    - 'Expression: alpha * x ≈ collect(y)'
    - 'AssertionError: tm_result: 1000000.0, ref_result: nan'
    - 'AssertionError: output=[0.25 0.5], expected=[0.25 0.75]'
  counterexamples:
    - message: 'AssertionError: 0.28302196531791907 not greater than 0.28580901734104047'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/7359
    - 'AssertionError: Output shapes do not match'
    - 'RuntimeError: output type mismatch at index 0'
    - 'AssertionError: compression ratio: 0.52'
    - 'RuntimeError: error 2.1 in the header'
    - "AssertionError: Lists differ: [1.5] != [2.5]\n\nFirst differing element 0:\n1.5\n2.5"
    - 'AssertionError: values mismatch: got ''a'', expected ''b'''
    - 'RuntimeError: expected 2.10.0, got 2.9.1'
    - 'AssertionError: output structure mismatch'

- id: accuracy-elementwise
  category: accuracy
  priority: 22
  title: Two tensors or arrays are not equal
  subject: "{subject} gives elements that differ from the reference"
  match: '^(?:AssertionError: )?assert (?:tensor\(False|np\.False_)'
  requires: 'where .*(?:tensor|array)\(.* == '
  why: >-
    The test compared whole tensors with `==`, so the message does not say how many elements differ or by
    how much.
  next:
    - when: {test: '(?i)top_?k|sort(?:[^e]|$)|kthvalue|argm(?:ax|in)|median|_mode_(?:xpu|cuda|cpu)'}
      do: >-
        If it is indices that differ, compare the values that they select. Equal values may come in any order,
        so the test must then compare values or use inputs without ties.
    - when: {uses: pytorch}
      do: >-
        Put torch.testing.assert_close(actual, expected, rtol=0, atol=0) before the check. It gives the share
        of elements that differ, and the place of the worst.
    - unless: {uses: pytorch}
      do: >-
        Put numpy.testing.assert_array_equal(actual, expected) before the check. It gives the share of
        elements that differ, and by how much.
  owner: kernel or test
  probe: accuracy
  examples:
    - "assert tensor(False)\n +  where tensor(False) = <built-in method all of Tensor object at 0x7f>()\n +    where <built-in method all of Tensor object at 0x7f> = tensor([33]) == tensor([0]).all"
  counterexamples:
    - "assert tensor(False)\n +  where tensor(False) = is_sorted(tensor([2, 1]))"

- id: accuracy-gtest
  category: accuracy
  priority: 1
  title: GoogleTest found two numbers that are not equal
  subject: '{subject} gives a number that differs from the expected one'
  # Whole numbers count only under the name of a result.
  match:
    - 'Expected equality of these values:(?:\n.*){1,3}Which is: \(?-?\d+(?:\.\d+|(?:\.\d+)?e[+-]\d+)(?:,|$)'
    - 'Expected equality of these values:(?:\n.*){0,2}\n.*(?i:result|\bref|gold|_host|host_|\bsum).*\n.*Which is: -?\d+$'
  unless: '(?i)equality of these values:(?:\n.*){1,4}(?:size|count|length|status|success|error|version)'
  why: The check allows no difference, or for EXPECT_FLOAT_EQ and EXPECT_DOUBLE_EQ only the last bits.
  next:
    - >-
      If only the last digits of floating-point numbers differ, compare with EXPECT_NEAR. Otherwise run it several
      times: a value that changes points at a race or at memory that was never set.
  owner: kernel or test
  examples:
    - message: "TestStdAlgorithmsTeamReduce.cpp:240: Failure\nExpected equality of these values:\n  result\n    Which is: 382398\n  reduceResultsView_h(i)\n    Which is: 269253"
      source: https://github.com/kokkos/kokkos/issues/7060
  counterexamples:
    - "Expected equality of these values:\n  result.size()\n    Which is: 3\n  4"

- id: results-differ
  category: accuracy
  priority: -1
  general: true
  wrong_result: false
  title: A check found that computed values are not those that it expects
  match:
    - '(?i)\b(?:results?|outputs?|logits|predictions|embeddings|gradients|weights|activations|loss(?:es)?|scores) (?:\d\S* )?(?:(?:is|are|were|was) (?:wrong|incorrect|different|too far|not (?:the same|equal|similar|identical|correct))|differs?\b|deviates?\b)'
    - '(?i)\b(?:wrong|incorrect|different|mismatch(?:ed|ing)|no matched) (?:numerical )?(?:results?|answers?)(?:\W*$|[:.!,] | (?:between|for|on|with|at|in|from) )|\bfailed\W+(?:wrong|incorrect) output|\bmismatch(?:es)? (?:between|in) (?:[\w.-]+ ){0,4}(?:outputs|results?|logits|gradients)\W*$'
    - '(?i)\b(?:data (?:mismatch|miscompare|verification fail)|reference check fail|verification failed\W+\d+ (?:errors|mismatch)|not (?:all (?:\w+ ){1,2}close|close enough))|\bFAILED \(errors:\d+ total'
    - '(?i)\b(?:(?:error|mismatch|difference) at (?:index|element|position)|mismatch at) [\[(]?\d[\d, ]*[\])]?\W+(?:(?:expected|got|ref\w*)\W+-?\d|-?\d\S* (?:!=|vs\.?) -?\d)|\b(?:mismatch|incorrect|wrong)\W+-?\d+\.\d+(?:e\S+)? (?:!=|vs\.?) -?\d+\.\d+(?:e\S+)?\W*$'
    - '(?i)\b(?:above|(?:greater|larger) than|outside|beyond|not within|exceed(?:s|ed)) (?:the )?(?:\w+ )?tolerance|\btolerance (?:\S+ )?exceeded|\bulps? error|\bsquared errors? (?:is )?too|\b(?:greatest|largest) difference:? \d'
    - '(?i)\b(?:accuracy|perplexity|m?AP|bleu|f1)\b[^\n\d]{0,12}(?:\d\S* is not within|(?:dropped|degraded|regressed)\b)'
    - 'Evaluated: .*\d ≈ |Expected: \((?:std::)?f?abs\(.*\) <=? \('
    - '(?i)\b(?:outputs?|results?)\b.{0,30}\b(?:not|n.t) match(?:ing)?(?: (?:the )?(?:reference|golden|baseline|eager|CPU)\b|\W*$)|\b(?:\d+ (?:(?:out )?of \d+ )?(?:elements|values|entries)|tensors|arrays|matrices) (?:(?:are|were) )?(?:wrong|incorrect|not equal)\b|\bmismatched (?:values|elements|entries):? \d'
    - '(?i)\b(?:validation|verification|comparison|check) failed (?:at|for) (?:element|index|position) \W?\d|\b(?:results?|data|numerics?) (?:check|validation|verification) (?:has )?failed|\bdoes not validate\W+Expected|\b(?:L[12]|L.?inf) error norm\W+\d|\bcosine (?:distance|similarity) (?:is )?too|\b(?:WER|CER|MAE|KLD)\W+\d\.\d+ > \d'
    - '(?i)\bdifference in .*\d\.\d\S* vs\.? -?\d+\.\d|\b(?:computed|calculated) (?:\w+ ){1,2}-?\d+\.\d.* (?:expected|should be) -?\d|\b(?:outputs?|text|generation|response)s? (?:is |are )?(?:gibberish|garbled|garbage)|\b(?:gibberish|garbled|garbage) (?:output|text|results?)'
    - '(?i)\b(?:outputs?|results?|gradients?|logits|loss|activations) (?:contains?|is|are|has|have|became) (?:an? |all )?(?:[+-]?infs?|infinite|nans?)\b|\b(?:inf|infinite|nan|non-finite) values? (?:\w+ )?in (?:the )?(?:output|result|grad)|\bNaNs? (?:was|were) produced'
    - '(?i)\bnot match (?:the )?golden|% (?:of \w+ )?within (?:\w+ )?tolerance|\btolerance check failed|\AAssertionError: (?:.*\bdiff \d\S* >=? \d|(?:\S+ )?NaNs? in \w)'
  unless:
    - '\A(?:AssertionError: )?assert |" does not match "|\A[\w.]*TypeError'
    - '(?i)\b(?:shapes?|d?types?|sizes?|lengths?|keys|names|number of|count|status|SUCCESS|version|(?:must|may|can|could|will) (?:not )?(?:be|lead|give|produce|cause)|should be [a-z]+)\b'
  why: Rounding, unseeded inputs, an outdated reference and a wrong result can all fail such a check.
  next:
    - >-
      Print the values beside those that were expected. If only the last digits differ, compare with a wider tolerance. Otherwise run it again to
      see whether the values repeat, and find the first step that gives a wrong one.
  owner: test or callee
  examples:
    - 'AssertionError: Predictions differ between the two runs'
