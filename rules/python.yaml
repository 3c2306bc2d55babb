# The standard errors of Python and of its array libraries. They rank below every other rule, and
# most match only the innermost exception, so that a summary never hides the error beneath it.

- id: key-missing
  category: other
  priority: 0
  title: A look-up found no entry for {key}
  match:
    - '\AKeyError: [''"](?P<key>[A-Za-z_][A-Za-z_.:/-]*[A-Za-z_])[''"]$'
    - '\AKeyError: <class ''(?P<key>[\w.]+)''>'
  # A temporary name or a hash is new in each run, and must not become part of a cause's id.
  unless: &random-name '\A.*(?:\btmp\w{8}|[\W_](?:[a-f]\d|\d[a-f]|[a-f]{2}\d|\d+[a-f])[a-f\d]{6})[\w.]*(?:[^\w./\\]|$)'
  group_by: [key]
  why: The failing line only reads the entry. Its writer is of another version, did not run, or names it another way.
  next:
    - when: {text: '\AKeyError: .[A-Z_]+.(?:\n|$)|\benviron\['}
      do: If {key} is an environment variable, set it in the failing step, or use the launcher that sets it.
    - unless: {text: '\AKeyError: .[A-Z_]+.(?:\n|$)|\benviron\['}
      do: >-
        Print the keys at the last frame. If they come from another package or a saved file, compare its version
        with the reader's.
  owner: the project at the last frame
  examples:
    - message: "KeyError: 'iterable'"
      source: https://github.com/tqdm/tqdm/issues/1585

- id: type-not-accepted
  category: other
  priority: 0
  title: An operation does not take a value of type {type}
  subject: An operation in {subject} does not take a value of type {type}
  match:
    - '\ATypeError: (?:.*(?:must be|expected|is required|indices must be|only concatenate)[^\n]*[ ]\(?not [''\x22]?(?P<type>[A-Za-z_][\w.]*)|(?:bad operand type for .*|argument of type|can.t multiply sequence by non-int of type) ''(?P<type>[\w.]+)''|''\S+'' not supported between instances of ''(?P<type>[\w.]+)'')'
    - '\ATypeError: (?:.*(?:of type|got) <class ''(?P<type>[\w.]+)''>|type (?P<type>[\w.]+) doesn.t define|unsupported format string passed to (?P<type>\w+)|object (?P<type>\w+) can.t be used in)'
    - '\ATypeError: cannot unpack non-iterable (?P<type>[\w.]+)'
  group_by: [type]
  why: Either the value should be of another type, or its type is meant to support this and does not.
  next:
    - >-
      See whether the line is meant to get a {type}. If not, find the call that made it, and compare that package's
      version with the last good run.
  owner: caller or callee
  examples:
    - 'TypeError: a bytes-like object is required, not ''list'''

- id: path-missing
  category: other
  priority: 0
  title: The file or folder {name} does not exist
  match: '\A(?:FileNotFoundError|IOError|OSError): .*(?:No such file or directory|specified): b?''(?:[^''\n]*[/\\])?(?P<name>[A-Za-z_.][^''/\\\n]*)/?'''
  unless: *random-name
  group_by: [name]
  why: The path is wrong for this machine or working directory, or the file was not checked out, installed or written.
  next:
    - >-
      Search the runner for {name}. If it is elsewhere, correct the path or the working directory; if not, find
      the step or package that should supply it.
  owner: test or environment
  examples:
    - "FileNotFoundError: [Errno 2] No such file or directory: 'data/input.txt'"

- id: connection-refused
  category: other
  priority: 0
  title: Nothing listens at the address that was called
  subject: Nothing listens at the address that {subject} calls
  vague: true
  match:
    - '\AConnectionRefusedError'
    - '\A(?:httpx|httpcore)\.ConnectError: (?:All connection|.*refused)'
  why: The server had not started yet, had already ended, or listens on another port.
  next:
    - Read the server's own output. If it was still starting, wait for its port before the first call.
  owner: unknown
  examples:
    - 'ConnectionRefusedError: [Errno 111] Connection refused'

- id: text-not-in-encoding
  category: other
  priority: 0
  title: A text cannot be read or written as {encoding}
  subject: A text in {subject} cannot be read or written as {encoding}
  match: '\AUnicode(?:De|En)codeError: ''(?P<encoding>[\w-]+)'' codec'
  group_by: [encoding]
  why: The data is binary, compressed or in another encoding, or the job's locale chose one that lacks a character.
  next:
    - when: {text: 'UnicodeDecodeError'}
      do: Look at the first bytes of the data. If it is text, name its encoding in the call at the last frame.
    - unless: {text: 'UnicodeDecodeError'}
      do: Name the encoding in the call at the last frame, or run with PYTHONUTF8=1.
  owner: caller or environment
  examples:
    - "UnicodeDecodeError: 'utf-8' codec can't decode byte 0x8b in position 1: invalid start byte"

- id: used-after-close
  category: other
  priority: 0
  title: Something is used after it was closed
  subject: Something is used after it was closed in {subject}
  match: '\A\w+Error: .*(?P<check>closed file|loop is closed|Bad file descriptor|closed database|after (?:interpreter )?shutdown|has been (?:closed|deleted)|is likely shutting down|object no longer exists)'
  group_by: [check]
  why: A reference outlived its `with` block, its fixture, an earlier test or the process's shutdown.
  next:
    - >-
      Look for an earlier error, of which this may be only the clean-up. Then run the test alone: if it passes, an
      earlier test closed what they share.
  owner: test or caller
  examples:
    - 'ValueError: I/O operation on closed file.'

- id: changed-while-iterating
  category: other
  priority: 0
  title: A collection was changed during a loop over it
  subject: A collection was changed during a loop over it in {subject}
  match: '\ARuntimeError: .*(?:changed(?: size)?|mutated) during iteration'
  why: The body of the loop, an import that it causes, or another thread adds or removes items.
  next:
    - Loop over a copy, made with list(). If another thread changes it, use a lock.
  owner: the project at the last frame
  examples:
    - 'RuntimeError: dictionary changed size during iteration'

- id: iterator-empty
  category: other
  priority: 0
  title: An iterator had no more items
  subject: An iterator had no more items in {subject}
  match: '\A(?:Stop(?:Async)?Iteration\b|RuntimeError: generator (?:raised StopIteration|didn.t yield))'
  why: A search found nothing, the iterator was already used up, or a mock ran out of side effects.
  owner: caller
  examples:
    - 'StopIteration'

- id: method-not-written
  category: other
  priority: 0
  title: A method or case has no implementation
  subject: A method or case that {subject} needs has no implementation
  match: '\ANotImplementedError:?\s*\z|\ATypeError: Can.t instantiate abstract class (?P<class_name>\w+)'
  group_by: [class_name]
  why: >-
    A class lacks a method that its base class leaves to it, often one that a newer version of the base added. Or
    a branch was left unwritten.
  next:
    - when: {text: 'abstract class'}
      do: If the base class is another package's, match the two versions. If not, add the methods in the message.
  owner: the project at the last frame
  examples:
    - 'NotImplementedError'
    - "TypeError: Can't instantiate abstract class Backend with abstract method load"

- id: attribute-read-only
  category: other
  priority: 0
  title: The attribute {attribute} cannot be set
  match:
    - '\AAttributeError: (?:can.t set attribute|property|attribute) ''(?P<attribute>\w+)''(?: of .*(?:has no setter|is not writable)|$)'
    - '\A[\w.]*FrozenInstanceError: cannot assign to field ''(?P<attribute>\w+)'
  group_by: [attribute]
  why: It is a property or a frozen field. Often a base class has newly taken a name that a subclass sets.
  owner: caller
  examples:
    - "AttributeError: property 'device' of 'Model' object has no setter"

- id: own-name-not-importable
  category: other
  priority: 0
  title: '{name} cannot be imported from {module}'
  match: '\AImportError: cannot import name ''(?P<name>\w+)'' from ''(?P<module>[\w.]+)'''
  group_by: [module, name]
  extract:
    - 'Did you mean:? ''(?P<suggestion>\w+)'''
  why: The name was moved or removed, or another module of the same name was found first.
  next:
    - >-
      [[Python suggests {suggestion}. If that is what the line means, it is a typo or a rename: use that name.]]
    - Check that the path in the message is the module that is meant. If it is, `git log -S{name}` finds the change.
  owner: caller
  examples:
    - "ImportError: cannot import name 'helper' from 'utils' (/repo/tests/utils.py)"

- id: import-failed
  category: environment
  priority: -1
  general: true
  title: A module or library could not be loaded
  match:
    - '\A(?:ImportError while (?:importing test module|loading conftest)|ImportError: (?:cannot import name \w|Failed to import test module)|.*: cannot import name ''\w+'' from .*-packages)'
    - '\A(?:Import|ModuleNotFound)Error: (?:cannot import name|[\w./\\]+$|[\w./\\]+[./]\S*$|dlopen)'
    - '\A.*(?:Library not loaded: |(?i:LoadLibrary failed|(?:can.?n?.t|could not|failed to) load (?:this |the )?library)|Library \S+ is not found or cannot be loaded|failed to be inspected)'
    - '\A\w+Error: .*(?:Failed to load (?:\w+ )?library|(?:package|module|library).* but it is not available|is not importable|but it is not installed|[Mm]ust install |git submodule update)'
    - '(?i)\A.*(?:(?:could not|cannot|unable to|failed to) (?:dlopen|load (?:the )?(?:\w+ )?(?:plug-?in|extension|shared librar|dynamic librar|backend))|\bdlopen\b.*(?:fail|error)|incompatible architecture)'
    - '\A.*(?:Import|ModuleNotFound)Error ?\(\W?(?:cannot import name|No module named)'
    - '(?i:(?:could ?not|can ?not|can.t|unable to|failed to) (?:locate|find/load|load|resolve) (?:symbol \w|shared object|\S+\.(?:so|dll|dylib)\b))|failed to map segment from shared object|Failed to create plugin \S+\.(?:so|dll)|\AAttributeError: function ''\w+'' not found'
    - '\A(?:\w*(?:Error|Exception): )?(?:[Tt]he )?\W?[\w.-]+\W? (?:\w+ )?(?:is |was )?(?:required but )?not (?:properly |correctly )?installed(?:[^ ]|$)|\A\w*(?:Error|Exception): (?:(?:You (?:need|have) to install|Install) \W?[\w-]+\W?(?:$| (?:to|for|with|first|in order)\b)|[\w.-]+ (?:package|library) (?:is |was )?(?:not found|missing))|not found in the pkg-config'
    - '\A\w*Error: .*(?:\bnot being installed|\brequires PyTorch with \w+ support|\b(?:native|device|shared|runtime) library (?:\S+ )?not found)'
  why: >-
    The package or library is absent, lacks one that it needs, or is of another version than its importer was
    written for.
  next:
    - when: {text: 'cannot import name'}
      do: >-
        The module is there and lacks the name. Install the version that the importing code was written for, or
        follow the rename.
    - unless: {text: 'cannot import name'}
      do: >-
        See whether it is installed where the job looks. If not, install it; if so, load it alone and read the
        first error.
  owner: environment
  examples:
    - 'ImportError: cannot import name _validate_lengths'
    - 'ImportError: cannot import name ''one_hot'''
    - 'ModuleNotFoundError: vllm.transformers_utils.processors.hunyuan_vl'
    - 'RuntimeError: Could not load dynamic library ''cudart'''
    - 'ValueError: Must install dask-expr to activate query planning.'

- id: import-refused
  category: environment
  priority: 0
  title: 'An import failed: {words}'
  match: '\A(?:Import|ModuleNotFound)Error: (?P<words>[A-Za-z`''"](?:[^\n.:(]|\.\w)* (?:[^\n.:(]|\.\w)*)'
  unless: 'cannot import name|relative import|is likely shutting down'
  group_by: [words]
  why: A package stopped an import, and its message gives the reason.
  next:
    - >-
      Do what the whole message asks. If it names a package that is installed, import that one alone with the
      job's Python, since its own error may be hidden.
  owner: environment
  examples:
    - 'ImportError: Error importing numpy: you should not try to import numpy from its source directory'

- id: attribute-refused
  category: other
  priority: 0
  title: An object has no attribute {attribute}
  match:
    - '\AAttributeError: ''?(?P<attribute>\w\w+)''?$'
    - '\AAttributeError: .* does not have the attribute ''(?P<attribute>\w+)'''
  group_by: [attribute]
  why: The name belongs to another version of the object, or a mock patches it in a module that does not hold it.
  owner: caller
  examples:
    - 'AttributeError: validate_input'

- id: native-check-failed
  category: other
  priority: 0
  title: 'A check in native code failed: {condition}'
  match:
    - '\A[\w.]*Error: .*Check failed: \((?P<condition>.+?)\) is false'
    # The values that were compared follow as `(1 vs. 2)`.
    - '\A[\w.]*Error: .*(?:Check failed:|RET_CHECK failure \S+) (?P<condition>\S.*?)(?:[ ]\([^()\n]* vs\.? |:[ ]|:?[ ]*$)'
    - '\A[\w.]*Error: (?:Exception from \S+ )*Check ''(?P<condition>.+)'' failed at '
    - '\A[\w.]*[Ee]rror: .*(?:Assertion (?:error \(\S+\):|failed[:)]) |\[enforce fail at \S+\] (?:\. )?)(?P<condition>[^\s.].*?)(?:\.[ ]|[ ]in function|[ ]\(\S+:\d+\)|$)'
  unless:
    - 'Check ''false'' failed|gloo|\AAssertionError: Assertion'
    # These only pass on the failure of a call to the GPU.
    - '\A.*(?:Check failed:? .*(?:(?:cuda|hip)Success|CU[A-Z]+_(?:STATUS_)?SUCCESS)|RET_CHECK failure \(\S*/gpu/)'
  group_by: [condition]
  why: The condition is C++ source, so a search of the library for it finds the place.
  next:
    - >-
      Find which value in the condition comes from the caller. If the call once passed, compare the library's
      version with that run.
  owner: the native code under the last frame
  examples:
    - 'RuntimeError: Check failed: (data.ndim() == 2) is false'

- id: array-has-no-axis
  category: other
  priority: 0
  title: A scalar is used as a sequence
  subject: A scalar is used as a sequence in {subject}
  match: '\A\w+Error: (?:iteration over a 0-d|len\(\) of (?:a 0-d|unsized)|invalid index (?:to scalar|of a 0-dim))'
  why: A reduction, an index or squeeze() removed the last axis, as squeeze() does to an input of one element.
  owner: caller
  examples:
    - message: 'TypeError: iteration over a 0-d array'
      source: https://github.com/astropy/astropy/issues/14189

- id: extension-misbehaved
  category: other
  priority: 0
  title: Native code broke the rules of Python's C interface
  subject: Native code broke the rules of Python's C interface in {subject}
  match: '\ASystemError: '
  why: A compiled extension mishandled an error or an object. It has a bug, or was built for another Python or NumPy.
  next:
    - >-
      Read any exception above this one, which is the real error. With none, check that the extension was built
      for this Python and NumPy.
  owner: the native code under the last frame
  examples:
    - 'SystemError: initialization of _speedups raised unreported exception'

- id: code-called-exit
  category: other
  priority: 0
  title: The code under test called sys.exit
  subject: The code under {subject} called sys.exit
  match: '\ASystemExit\b'
  wrapper: true
  why: A command-line entry point ended the program. argparse does so with 2, for arguments that it rejects.
  next:
    - Read the test's captured stderr for the reason.
  owner: test or caller
  examples:
    - 'SystemExit: 2'

- id: number-out-of-domain
  category: other
  priority: 0
  title: A calculation met a number that it cannot handle
  subject: A calculation in {subject} met a number that it cannot handle
  match:
    - '\A(?P<check>FloatingPointError|OverflowError): '
    - '\A(?:Value|Runtime)Error: .*(?P<check>math domain error|convert float NaN|non-finite|infs or NaNs|contains infinity|must be finite|Input (?:\w+ )?contains NaN|All-NaN |invalid multinomial|probabilities (?:do not sum|contain))'
  group_by: [check]
  why: The value is too large, not finite or outside the function's domain. It was made before the line that fails.
  next:
    - Find the first step that makes the value, or check the input data for it.
  formerly:
    accuracy-unexpected-nan: &nan-input 'Input (?:\w+ )?contains NaN'
    accuracy: *nan-input
  owner: caller
  examples:
    - 'ValueError: math domain error'
    - 'ValueError: array must not contain infs or NaNs'
    - 'ValueError: Input X contains NaN.'

- id: array-read-only
  category: other
  priority: 0
  title: Code writes to an array that is read-only
  subject: Code writes to a read-only array in {subject}
  match: '\A(?:Value|Type)Error: .*(?:(?:destination|array) is (?:read-only|a view)|arrays are immutable|WRITEABLE flag)'
  why: Broadcast views, mapped files, JAX's arrays and, from pandas 3, the values of a Series cannot be changed in place.
  next:
    - Copy the array before the write, or make a new one.
  owner: caller
  examples:
    - 'ValueError: assignment destination is read-only'

- id: array-ragged
  category: other
  priority: 0
  title: Items of unequal shape cannot form an array
  subject: Items of unequal shape cannot form an array in {subject}
  match: '\AValueError: (?:setting an array element with a sequence|expected sequence of length|All arrays must be of the same length)'
  why: The rows differ in length, or one element is itself an array. NumPy before 1.24 accepted such rows as objects.
  next:
    - Print the shape of each item. Pad them, or ask for dtype=object if they are meant to differ.
  owner: caller
  examples:
    - 'ValueError: setting an array element with a sequence.'

- id: input-empty
  category: other
  priority: 0
  title: An operation that needs elements got none
  subject: An operation in {subject} that needs elements got none
  match: '\A\w+Error: .*(?P<check>zero-size array|of an empty sequence|at least one array|No objects to concatenate|non-empty (?:TensorList|list)|array with 0 (?:sample|feature))'
  group_by: [check]
  why: The call was given nothing to work on, or an earlier filter, mask or search left nothing.
  owner: caller
  examples:
    - 'ValueError: zero-size array to reduction operation maximum which has no identity'

- id: traced-value-needed
  category: other
  priority: 0
  title: Python code needs the value of an array that JAX is tracing
  subject: '{subject} needs the value of an array that JAX is tracing'
  match: '\A[\w.]*(?P<check>Tracer\w+Conversion|ConcretizationType|NonConcreteBooleanIndex|UnexpectedTracer)Error'
  group_by: [check]
  why: Under jit, grad or vmap an array is only a placeholder. An `if`, a NumPy call or a use after the trace needs its data.
  next:
    - Use jax.numpy or jax.lax for that step, or mark the argument as static.
  owner: caller
  examples:
    - 'jax.errors.TracerBoolConversionError: Attempted boolean conversion of traced array with shape bool[].'

- id: labelled-data-differ
  category: other
  wrong_result: true
  priority: 0
  title: Two tables or labelled arrays differ
  subject: '{subject} gives a table or labelled array that differs from the expected one'
  match: '\AAssertionError: (?:Left and right \w+ objects are not|(?:Geo)?(?:DataFrames?|Series|\w*Index|ExtensionArray|numpy array)\b.* are different)'
  vague: true
  why: The comparison covers labels, dtypes and attributes as well as values. The lines after the first say which differ.
  owner: test or callee
  examples:
    - message: 'AssertionError: Left and right Dataset objects are not identical'
      source: https://github.com/pydata/xarray/issues/7154

- id: doctest-output-differs
  category: other
  priority: 0
  title: An example in the documentation does not give its recorded output
  subject: An example in the documentation of {subject} prints something else
  match:
    - '^Expected(?::\n(?:[ ].*\n)+| nothing\n)Got(?::| nothing)|^Differences \(\w+ diff with'
    - '\AAssertionError: Failed doctest test for'
  why: doctest compares text, so a new repr or last digit fails it as a wrong value does.
  next:
    - when: {text: 'np\.(?:float|int|True_|False_)'}
      do: NumPy 2 prints a scalar with its type. Update the example, or print the value.
  owner: test
  examples:
    - message: "Expected:\n    (15.0, 65.0)\nGot:\n    (np.float64(15.0), np.float64(65.0))"
      source: https://github.com/jswhit/pygrib/issues/261

- id: hypothesis-gave-up
  category: other
  priority: 0
  title: Hypothesis stopped the test with {error}
  subject: Hypothesis stopped {subject} with {error}
  match: '\Ahypothesis\.errors\.(?P<error>FailedHealthCheck|DeadlineExceeded|Flaky\w*|Unsatisfiable)'
  group_by: [error]
  why: It found the test too slow, too selective or not repeatable. That is not yet a wrong result.
  next:
    - when: {text: 'Deadline|too_slow'}
      do: A first call that compiles, or a busy runner, is enough. Set deadline=None for this test.
  owner: test
  examples:
    - 'hypothesis.errors.DeadlineExceeded: Test took 412.07ms, which exceeds the deadline of 200.00ms'

- id: api-removed
  category: other
  priority: 0
  title: 'The code uses something that was withdrawn: {words}'
  match: '\A[\w.]*Error: .*(?:(?:was|been|is|were) (?:removed|renamed|deprecated)|no longer (?:supported|available|accepted))'
  requires: '(?P<words>(?:[^\s("]+[ ]){1,4}(?:(?:was|been|is|were) (?:removed|renamed|deprecated)|no longer \w+))'
  group_by: [words]
  why: The call was written for an older version of the package that raised this.
  next:
    - Make the change that the message names, or pin the dependency until the caller is updated.
  owner: caller
  examples:
    - "ValueError: 'M' is no longer supported for offsets. Please use 'ME' instead."
