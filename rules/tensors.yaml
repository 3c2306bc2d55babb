# An operator refuses its inputs. These rank below every rule that names a cause.

- id: integer-overflows-int64
  category: other
  priority: 7
  title: A number does not fit a signed integer
  subject: A number does not fit a signed integer in {subject}
  match:
    - 'Overflow when unpacking long|Python int too large to convert to C (?:long|ssize_t)|int too big to convert'
    - 'cannot be converted to type int64(?:_t)? without overflow|Python integer \d{19,20} out of bounds for int64'
  why: >-
    Python's integers have no limit, and native code's have. Addresses, hashes and seeds are the usual values
    that are too large.
  next:
    - when: {backend: xpu}
      do: >-
        See whether the value is a device address, which on an Intel GPU can be above 2^63. If so, store it as
        uint64, or subtract 2**64 to keep the same bits in an int64.
    - when: {os: windows}
      do: A C long has 32 bits on Windows. Ask for int64 by name.
    - unless: {backend: xpu}
      do: Print the value at the last frame. If it is an address, a hash or a seed, store it as uint64.
  owner: the project at the last frame
  examples:
    - message: 'RuntimeError: Overflow when unpacking long'
      source: https://github.com/intel/torch-xpu-ops/issues/2206
    - message: 'OverflowError: Python int too large to convert to C long'
      source: https://github.com/vllm-project/vllm/pull/54514

- id: tensor-shapes-conflict
  category: other
  priority: 5
  title: An operator got {property}s that do not fit
  subject: '{subject} got {property}s that do not fit'
  match:
    - '(?P<check>size of tensor a|expanded size of the tensor) \(\w+\) must match|(?P<check>shapes cannot be multiplied|is invalid for input of size|Sizes of tensors must match|match the broadcast shape|each tensor to be equal size|view size is not compatible)'
    - '(?P<check>match the shape of the indexed tensor|could not be broadcast|cannot reshape|Dimension out of range|channels, but got|\(batched\) input to|size mismatch for|shape mismatch|Mismatch in shape|Attempting to broadcast a dimension|same reduction dim)'
    - '(?P<check>out of bounds for storage|Output size is too small|Kernel size can.t be greater|Expected size for first two dimensions|to match target batch_size|inconsistent (?:tensor|target) size|must be a matrix|have (?:the )?same (?:shape|number of dimensions)|[Tt]oo many indices for|tensor with negative dimension)'
    - '[Ee]xpected \d-?(?:D|dimensional) (?:or \dD )?(?:\(\w+ mode\) )?(?P<check>input|tensor)'
    - '(?P<check>don.t multiply up to|unflatten got an unexpected error|[Ii]ncompatible (?:shape|dimension)s|not broadcastable|Cannot make_shape_compatible|are not equal in size|[Ss]hapes? (?:do(?:es)? not|must) match|(?:Shape|Size|Dimension) mismatch)'
    - '(?P<check>boolean index did not match|could not broadcast|cannot be broadcast|Length of passed values|mismatch in its core dimension|not aligned: |input array dimensions|all input arrays must have|out of bounds for array of dimension|inconsistent numbers of samples|conflicting sizes for dimension|does not match length of|Length mismatch|Shape of passed values|more dimensions than subscripts|axes don.t match array|(?:incorrect|wrong|unexpected) (?:shape|number of dimensions))'
  group_by: [check]
  extract: 'size and (?P<property>stride)|(?P<property>stride)s .* out of bounds for storage'
  facts: {property: shape}
  why: >-
    The operator only noticed it. The odd size comes from an input, from a setting or checkpoint that does not fit
    the model, or from an earlier step.
  next:
    - when: {text: 'view size is not compatible'}
      do: The tensor is not laid out as view() needs. Use reshape(), or find the operator that returned other strides.
    - when: {text: 'size mismatch for \S+: copying'}
      do: The checkpoint was saved from a model of other sizes. Build the model with that one's configuration.
    - unless: {text: 'view size is not compatible|size mismatch for \S+: copying'}
      do: >-
        Find which input or setting each size in the message comes from. If the test once passed, compare the
        packages' versions with that run.
    - when: {uses: gpu}
      do: If it passes on another device, look for the first operator whose output's shape differs between the two.
  formerly:
    accuracy-custom-check: &unequal-sizes '(?:[Tt]ensors|[Aa]rrays) are not equal in size'
    accuracy: *unequal-sizes
  owner: caller
  examples:
    - message: 'RuntimeError: The size of tensor a (10) must match the size of tensor b (3) at non-singleton dimension 1'
      source: https://github.com/intel/torch-xpu-ops/issues/3868
    - message: "RuntimeError: shape '[65536, -1]' is invalid for input of size 98304"
      source: https://github.com/intel/auto-round/issues/1454
    - 'RuntimeError: setStorage: sizes [4], strides [1], storage offset 1, and itemsize 4 requiring a storage size of 20 are out of bounds for storage of size 16'
    - 'RuntimeError: unflatten got an unexpected error:'

- id: many-values-for-one
  category: other
  priority: 5
  title: A tensor or array is used where one value is needed
  subject: A tensor or array is used where one value is needed in {subject}
  match:
    - '(?P<check>truth value|Boolean value) of .* is ambiguous'
    - '(?P<check>cannot be converted to Scalar|can be converted to (?:Python|a) scalar|an array of size 1 to a Python scalar)'
  group_by: [check]
  why: A condition or a conversion got a whole array. `==`, `in`, `and` and `or` on arrays lead here too.
  next:
    - If the value at the last frame should be a scalar, find what made it an array. If not, use any(), all() or `is None`.
  owner: caller
  formerly:
    tensor-shapes-conflict: '(?P<check>cannot be converted to Scalar|more than one (?:value|element) is ambiguous)'
    triton-interpreter-error: 'InterpreterError: (?:InterpreterError\(["''])?(?P<error>\w+)\('
  examples:
    - 'RuntimeError: Boolean value of Tensor with more than one value is ambiguous'
    - 'ValueError: The truth value of an array with more than one element is ambiguous. Use a.any() or a.all()'

- id: tensor-dtypes-conflict
  category: other
  priority: 5
  title: An operator got dtypes that do not fit
  subject: '{subject} got dtypes that do not fit'
  match:
    - '(?P<check>[Ee]xpected scalar type|have (?:the )?same (?:dtype|scalar type)|to have dtype|Expected dtype|be cast to the desired output type|mixed dtype|dtypes match)\b'
    - '(?P<check>Found dtype) \w+ but expected|(?P<check>Input type) \(\S+\) and (?:bias|weight) type'
    - '(?P<check>to have (?:one of the following )?scalar type|used as indices must be)\b'
    - '(?P<check>dtypes? must (?:be the same|match)|[Dd]type mismatch|must have dtype|be safely cast|Promotion for)\b'
    - '(?P<check>Cannot cast (?:ufunc|array|scalar)|did not contain a loop with|not supported for the input types|cannot use operands with types|DTypePromotionError|to have the same dtypes)'
  group_by: [check]
  why: >-
    The operator does not convert between these types. One input has its dtype from another setting, checkpoint or
    earlier operator than the rest.
  next:
    - Print each input's dtype at the last frame, and find which setting or step chose the odd one.
    - when: {uses: pytorch, text: 'Half|BFloat16|float16'}
      do: A model that mixes 16-bit and 32-bit parts needs autocast around the call, or one dtype for all of them.
  owner: caller
  examples:
    - message: 'Expected out tensor to have dtype c10::BFloat16/c10::Half/float/double, but got long int instead'
      source: https://github.com/intel/torch-xpu-ops/issues/774
    - 'RuntimeError: expected m1 and m2 to have the same dtype, but got: float != double'
    - 'IndexError: tensors used as indices must be long, int, byte or bool tensors'
    - 'RuntimeError: Input dtypes must be the same, got: input: float, batch1: double'

- id: tensor-index-out-of-range
  category: other
  priority: 5
  title: An index is outside its tensor or array
  subject: An index is outside its tensor or array in {subject}
  match:
    - 'index -?\d+ is out of bounds for (?:dim|axis)|index out of range in self|index -?\d+ out of range for tensor|Target -?\d+ is out of bounds'
    - 'IndexError: .*(?i:out.of.(?:bounds|range) (?:for|\w+ (?:of|index))|indexers? (?:is|are) out-of-bounds)'
  unless: 'Dimension out of range'
  why: The index is wrong, or there are fewer elements than the code assumes.
  next:
    - when: {text: 'out of range in self|Target -?\d+ is out'}
      do: Compare the greatest id, position or label with the size of the embedding or the number of classes.
    - unless: {text: 'out of range in self|Target -?\d+ is out'}
      do: Print the index and the size at the last frame, and follow the odd one back.
  owner: caller
  examples:
    - 'IndexError: index 3 is out of bounds for dimension 0 with size 2'

- id: sparse-tensor-invalid
  category: other
  priority: 5
  title: A sparse tensor has the wrong layout or indices
  subject: A sparse tensor has the wrong layout or indices in {subject}
  match:
    - '(?P<check>size is inconsistent with indices|tensor layout but got)|_indices.*` (?P<check>is not satisfied)'
    - '(?:_indices|values) to be a (?P<check>(?:strided and )?contiguous tensor)|(?P<check>to have strided layout|unexpected source layout)'
    - '(?P<check>on an uncoalesced tensor)'
  group_by: [check]
  why: A check of the tensor's structure failed. The operator that built the tensor is the suspect, or it took a path meant for another layout.
  next:
    - >-
      Run under torch.sparse.check_sparse_tensor_invariants() to stop where the tensor is made, and compare its
      layout and indices with those from the CPU.
  owner: operator
  examples:
    - message: 'RuntimeError: size is inconsistent with indices: for dim 0, size is 5 but found index 8'
      source: https://github.com/intel/torch-xpu-ops/issues/1976
    - message: 'RuntimeError: empty_sparse_compressed expected sparse compressed (non-block) tensor layout but got SparseBsr'
      source: https://github.com/intel/torch-xpu-ops/issues/3144
    - 'RuntimeError: expected row_indices to be a contiguous tensor per batch'

- id: tensor-memory-overlaps
  category: other
  priority: 5
  title: An operator was asked to write to memory that overlaps
  subject: '{subject} was asked to write to memory that overlaps'
  match: 'written-to tensor refers? to a single memory location'
  why: The output is an expanded view, or shares memory with an input. A missing feature is not the cause, though the message says "unsupported".
  next:
    - If the test passes on the CPU, the kernel writes to a view that it should copy first. Otherwise clone() the output.
  owner: operator or test
  examples:
    - message: 'RuntimeError: unsupported operation: more than one element of the written-to tensor refers to a single memory location. Please clone() the tensor before performing the operation.'
      source: https://github.com/intel/torch-xpu-ops/issues/302

- id: autograd-graph-broken
  category: other
  priority: 5
  title: Autograd cannot go back through the graph
  subject: Autograd cannot go back through {subject}
  match:
    - '(?P<check>does not require grad|modified by an inplace operation|backward through the graph a second time|not have been used in the graph|being used in an in-place operation)'
    - '(?P<check>invalid gradient at index|incorrect number of gradients|implicitly created only for scalar|[Ii]nference tensor|is being modified inplace)'
    - '(?P<check>mark a variable ready only once|Recomputed values for the following tensors|none of output has requires_grad|is a view and is being modified)'
  group_by: [check]
  why: >-
    The graph was never recorded, or was cut, freed or overwritten before the backward pass, or a gradient does
    not fit.
  next:
    - when: {text: 'invalid gradient at|number of gradients'}
      do: The backward function in the message returns something that does not fit its input. Compare its result with the CPU's.
    - when: {text: 'does not require grad|not have been used in the graph'}
      do: >-
        Find the first result without a grad_fn: frozen parameters, no_grad, detach() or an operator without a
        backward leave none. If the test passes alone, an earlier one left gradients switched off.
    - when: {text: 'modified by an inplace'}
      do: torch.autograd.detect_anomaly() names the operator whose tensor was changed. Make the later write out of place.
    - when: {text: 'a second time'}
      do: Look for a tensor that is kept from an earlier step without detach().
  owner: operator or test
  examples:
    - message: 'RuntimeError: element 0 of tensors does not require grad and does not have a grad_fn'
      source: https://github.com/intel/torch-xpu-ops/issues/4010
    - 'RuntimeError: Function MmBackward0 returned an invalid gradient at index 0 - got [2, 3] but expected shape compatible with [3, 2]'

- id: matrix-ill-conditioned
  category: other
  priority: 5
  title: A matrix could not be factorised
  subject: '{subject} could not factorise its matrix'
  match: 'LinAlgError: .*(?:[Ss]ingular|positive.definite|converge|full rank)'
  why: >-
    The matrix is singular, ill-conditioned or holds NaN. Near that limit, another seed, dtype or BLAS can tip the
    result.
  next:
    - >-
      Check the matrix for NaN, and compute its condition number in float64. If that is small, suspect the
      solver.
  owner: test or solver
  examples:
    - 'torch._C._LinAlgError: linalg.inv: The diagonal element 2 is zero, the inversion could not be completed because the input matrix is singular.'

- id: symbolic-shape-guard
  category: other
  priority: 6
  title: Tracing needs a value that it must keep symbolic
  subject: Tracing {subject} needs a value that it must keep symbolic
  match:
    - '(?P<check>Could not (?:guard on|extract specialized integer from) data-dependent|Constraints violated)'
    - '(?P<check>contain only concrete integers|on tensor with symbolic sizes|when unpacking SymInt)'
  group_by: [check]
  why: >-
    Some code needs the value of a size that is dynamic or comes from a tensor's data, or narrows a size that was
    declared dynamic.
  next:
    - when: {text: 'concrete integers|with symbolic sizes|unpacking SymInt'}
      do: C++ code read a symbolic size as a plain integer. The operator needs sym_sizes(), or a meta function in Python.
    - Rerun with TORCH_LOGS=+dynamic for the line that asks. State what is known there with torch._check, or avoid the branch.
  owner: PyTorch or model
  examples:
    - message: 'GuardOnDataDependentSymNode: Could not guard on data-dependent expression u0 < 1'
      source: https://github.com/intel/torch-xpu-ops/issues/4538
    - 'RuntimeError: SymIntArrayRef expected to contain only concrete integers'

- id: torch-check-failed
  category: other
  priority: 4
  title: 'A check in an operator failed: {condition}'
  match:
    - 'Expected (?P<condition>\S.*) to be true, but got false'
    - 'Error: (?P<condition>\S.*) INTERNAL ASSERT FAILED'
  group_by: [condition]
  why: The check has no message of its own. Its condition is C++ source, which finds the place.
  next:
    - when: {text: 'is_(?:cuda|xpu|cpu)\(\)|DeviceType::|device_type'}
      do: >-
        The condition tests a tensor's device. Either a tensor is on the wrong one, or the code lacks a branch for
        this device.
    - Search the operator's source for the condition, and see which input or device breaks it.
    - when: {uses: pytorch}
      do: TORCH_SHOW_CPP_STACKTRACES=1 adds the C++ stack.
  owner: operator
  examples:
    - 'RuntimeError: Expected self.is_contiguous() to be true, but got false.'

- id: size-not-divisible
  category: other
  priority: 4
  title: A size does not divide evenly
  subject: A size does not divide evenly in {subject}
  match:
    - '\d\)? (?:cannot be divided|(?:is not|must be|should be) (?:evenly )?divisible) by'
    - '(?:must|should|to) be (?:evenly )?(?:divisible by|a multiple of)'
  why: >-
    The code splits a size into equal parts, such as blocks, heads or ranks, and this size leaves a remainder.
  next:
    - >-
      Find what the two numbers count, and whether either changed since the last good run. If the test chose
      them, choose a number of ranks or a block size that divides evenly, or pad the size.
  owner: test, model or callee
  examples:
    - message: 'AssertionError: 2 cannot be divided by 8'
      source: https://github.com/vllm-project/vllm/pull/48232
    - 'ValueError: M must be divisible by 16'

- id: tensor-not-contiguous
  category: other
  priority: 3
  title: An operator needs contiguous memory
  subject: '{subject} needs contiguous memory'
  match: '(?:must|should|to) (?:all )?(?:be|have) (?:an? )?contiguous|(?:is|are) not contiguous|[Ee]xpected (?:an? )?contiguous'
  why: The code handles only dense strides, and was given a transposed or sliced input.
  next:
    - when: {uses: pytorch}
      do: >-
        Print stride() of each input. If other devices accept it, call contiguous() inside the operator; if
        not, in the caller.
    - unless: {uses: pytorch}
      do: Pass a contiguous copy of the input.
  owner: operator or caller
  examples:
    - 'RuntimeError: scaled_dot_product_attention: If inputs are nested tensors they must be contiguous'

- id: tensor-on-wrong-device
  category: other
  priority: 3
  title: An operator refuses the device of one input
  subject: '{subject} refuses the device of one input'
  match:
    - '(?:must|to) be [io]n the same (?:XPU )?device|is not on the expected device|either on cpu or on the same device|to be XPU,? but got'
    - '(?i:expect(?:s|ed)|must be) (?:an? |on )?(?:CPU|cpu|XPU|xpu) (?:tensor|device|input)|(?:be|are) on (?:same|different) devices?|to be same device|Unhandled FakeTensor Device Propagation|[Ee]xpected (?:\w+ ){0,3}on (?:device|cpu|xpu)'
    - '[Ee]xpected (?:device|\w+ to have device) \S+ but (?:got|found)|[Dd]evice mismatch|has not been allocated on MPS|(?:is|are) on \w+(?::\d)?,? (?:but|while|and) .* on (?:cpu|cuda|xpu|meta|mps)'
    - 'must be on (?:the )?(?:CPU|GPU|XPU)\b|must share a device'
    - 'of type torch\.(?:cuda|xpu)\.\w+Tensor.* (?:found|got) (?:type )?torch\.[A-Z]|of type torch\.[A-Z]\w*Tensor.* (?:found|got) (?:type )?torch\.(?:cuda|xpu)\.'
  why: >-
    One input is on another device than the operator needs: it was made, loaded or offloaded there, and not moved.
  next:
    - Print each input's device at the last frame, and follow the odd one back to where it was made.
  formerly:
    argument-rejected: 'Expected object of type torch\.'
  owner: operator or caller
  examples:
    - 'RuntimeError: indices should be either on cpu or on the same device as the indexed tensor (cpu)'
    - 'RuntimeError: itensor_view_from_dense expects CPU tensor input'
    - 'RuntimeError: expected device cpu but got device cuda:0'
    - 'RuntimeError: Expected object of type torch.cuda.FloatTensor but found type torch.FloatTensor for argument #3 ''other'''

- id: cuda-tensor-required
  category: other
  priority: 52
  title: A check wants a tensor on CUDA, and got another
  match:
    - '(?i)(?:must|has to|needs to|should) be (?:an? |on (?:an? |the )?)?cuda\b|expect(?:s|ed) (?:an? )?cuda (?:tensor|input)|expects (?:an? )?CUDA device|(?:not|be) on (?:an? )?CUDA\b|not a CUDA\b|non-CUDA (?:device|tensor)|Expected [\w.]+\.is_cuda\(\) to be true|\bassert [\w.]+\.is_cuda\b|\)\.is_cuda$'
  requires:
    - '(?i)(?:\A|error|exception|what\(\)).*cuda|\.is_cuda'
  unless:
    - '" does not match "|\bCPU, (?:XPU|CUDA, XPU)|CUDA(?: and | or |/)(?:XPU|(?:an)?other )'
    - '(?i)(?:got|found):? (?:a )?[''"]?cpu|CUDA (?:>=? ?|version )?\d|one CUDA device'
  in: both
  why: Either one input was left on the CPU, or the run is on another make of GPU and the code takes only CUDA's.
  next:
    - Print the tensor's device at the last frame. If it is the CPU, find where it was made or offloaded.
    - unless: {backend: cuda}
      do: >-
        If it is another GPU, read what follows the check. Skip the test if that is a CUDA kernel, and widen the
        check if not.
  formerly:
    cuda-device-required: '(?i)cuda'
    cuda-assumption: '.'
  owner: test
  examples:
    - 'RuntimeError: x must be a CUDA tensor'
    - 'RuntimeError: Expected x.is_cuda() to be true, but got false.'

- id: tensor-has-no-data
  category: other
  priority: 3
  title: Code needs the data of a tensor that has none
  subject: '{subject} needs the data of a tensor that has none'
  match:
    - '(?P<check>Cannot access (?:data pointer|storage) of|data is not allocated yet|Cannot copy out of meta tensor|cannot be called on meta tensors)'
    - '(?P<check>convert all Tensors to FakeTensors|DataDependentOutputException|DynamicOutputShapeException)'
    - '(?P<check>tensor does not have a device|an undefined Tensor|TensorImpl do(?:es)? not have)'
  group_by: [check]
  why: Fake, meta, sparse, undefined and wrapper tensors have no plain memory of their own. One reached code that is written for real tensors.
  next:
    - when: {text: 'copy out of meta tensor'}
      do: >-
        A weight was never loaded, or was offloaded for lack of memory. Look for keys that the checkpoint lacks,
        and at the device map.
    - unless: {text: 'copy out of meta tensor'}
      do: >-
        Print the tensor's type and device at the last frame. If it is a fake or wrapped one from tracing, the
        call needs a custom operator with a fake implementation.
  owner: operator or caller
  examples:
    - "RuntimeError: Cannot access data pointer of Tensor that doesn't have storage"
    - 'RuntimeError: tensor does not have a device'

- id: value-overflows-dtype
  category: other
  priority: 2
  title: A number does not fit its dtype
  subject: A number does not fit its dtype in {subject}
  match: 'cannot be converted to type \S+ without overflow|Python integer -?\d+ out of bounds for'
  why: A scalar, such as a fill value or a bound, is outside the range of the dtype.
  next:
    - when: {text: 'Python integer'}
      do: NumPy 2 refuses a value that NumPy 1 wrapped round. Use a wider dtype, or convert with astype().
    - when: {text: 'without overflow'}
      do: >-
        Take the value from the finfo or iinfo of that dtype. If another device accepts it, this
        kernel converts it to too narrow a type.
  owner: operator or caller
  examples:
    - 'RuntimeError: value cannot be converted to type at::Half without overflow'

- id: checkpoint-does-not-fit
  category: other
  priority: 3
  title: A checkpoint does not fit the code that loads it
  subject: A checkpoint does not fit the code that loads it in {subject}
  match:
    - '(?P<check>(?:Missing|Unexpected) key)\(s\) in state_dict|(?P<check>Weights only load failed)'
    - '(?P<check>weights were not initialized from checkpoint|no module or parameter named|Missing key in checkpoint)'
    - '(?P<check>set `ignore_mismatched_sizes` to)'
  group_by: [check]
  why: >-
    It was saved from another form or version of the model, or holds objects that torch.load refuses by default
    since PyTorch 2.6.
  next:
    - when: {text: 'Weights only load'}
      do: If you trust the file, allow the class in the message with torch.serialization.add_safe_globals.
    - unless: {text: 'Weights only load'}
      do: >-
        Compare the checkpoint's keys and shapes with the model's. A prefix on every key comes from a wrapper, as
        of DataParallel or torch.compile; other differences from another configuration or version.
  owner: model or test
  examples:
    - '_pickle.UnpicklingError: Weights only load failed.'
    - 'ValueError: There is no module or parameter named ''lm_head'' in LlamaModel'

- id: tensor-still-referenced
  category: other
  priority: 4
  title: A tensor cannot be swapped while something else refers to it
  subject: A tensor cannot be swapped in {subject} while something else refers to it
  match: 'Cannot swap t\d because|Couldn.t swap \S|Trying to execute AccumulateGrad node that was poisoned|Expected use_count of'
  why: swap_tensors, which Module.to() and load_state_dict() can use, needs the only reference. A graph, a view or a compiled function holds another.
  next:
    - Run the test alone. If it passes, an earlier test kept the reference; try torch._dynamo.reset() and gc.collect() before the swap.
  owner: test or PyTorch
  examples:
    - 'RuntimeError: Cannot swap t2 because it has weakref associated with it'

- id: dtensor-sharding-failed
  category: other
  priority: 4
  title: DTensor cannot shard the inputs of an operator
  subject: DTensor cannot shard the inputs of {subject}
  match: '(?P<check>Sharding propagation failed|got mixed torch\.Tensor and DTensor)'
  group_by: [check]
  why: This is decided on the host from shapes and placements, before the operator's kernel runs.
  next:
    - when: {text: 'got mixed'}
      do: >-
        Find the plain tensor among the inputs. Its module was left out of the parallel plan, or it needs
        DTensor.from_local.
    - unless: {text: 'got mixed'}
      do: Print each input's placements. Redistribute them, or give the operator a sharding rule for this case.
  owner: DTensor or caller
  examples:
    - 'RuntimeError: aten.add.Tensor: got mixed torch.Tensor and DTensor, need to convert all torch.Tensor to DTensor'

- id: argument-rejected
  category: other
  priority: 1
  title: A check refuses a value that it was given
  subject: '{subject} refuses a value that it was given'
  match: '\b(?:[Mm]ust|should|ha(?:s|ve) to|needs to) (?:all |either |not )?(?:be|have|match|equal)\b|\b[Ee]xpect(?:s|ed) \w|\b(?:requires|needs) (?:at least|an?|non-\w+) |\b[Ii]nvalid \w'
  # Not assertions, and only where the same line speaks of what an operator takes.
  requires: '(?:\A|(?:Runtime|Value|Index|Type)Error: )(?:[^:\n]|::|\):|_\w+:)*(?i:tensor|\bdim(?:s|ensions?|ensional)?\b|\b\dD\b|shape|\bsizes?\b|_(?:size|len|dim)\b|dtype|stride|padding|dilation|layout|channels|\bheads?\b|\bindices\b|\bscal(?:e|ing)\b|\bbias\b|\bmat\d|\bweights?\b|matrix|power of 2)'
  unless: 'AssertionError|\Aassert |INTERNAL ASSERT|Error: \[|\AFailed: '
  extract: '(?P<argument>\b[A-Za-z_]\w*) (?:must|should|has to|needs to) '
  group_by: [argument]
  why: The message gives the condition. The value comes from the caller, from a setting or from a saved configuration.
  next:
    - when: {text: 'found invalid values:\s+tensor\([\s\[]*nan'}
      do: The value is NaN, and the check only noticed it. Find the first step that makes one.
    - >-
      Print the value at the last frame, and follow it back. If the same call once passed, compare the version of
      the package that checks it with that run.
  owner: operator or caller
  examples:
    - 'RuntimeError: query, key and positions must have the same batch_size and seq_len'
    - 'RuntimeError: batch2 must be a 3D tensor'
    - 'ValueError: arange''s range must be a power of 2'
  counterexamples:
    - 'ValueError: The name must be unique'
    - 'AssertionError: the tensor should be cached'
