# Two pieces of Python that were written for different versions of each other.
# These rank below every rule that names a cause.

- id: upstream-test-changed
  category: other
  priority: 7
  title: The test module {module} has no {name}
  match:
    - 'cannot import name ''(?P<name>\w+)'' from ''(?P<module>(?:[\w.]*\.)?(?:test_\w+|common_\w+|\w*_test_utils))'''
    - 'module ''(?P<module>(?:[\w.]*\.)?test_\w+)'' has no attribute ''(?P<name>\w+)'''
  group_by: [module, name]
  why: >-
    This file borrows from another test module, in which the name was changed, split or removed. If that
    stops the import, none of its tests ran.
  next:
    - Find the change with `git log -S{name}` in the repository of {module}, and follow it in the importing file.
  owner: test
  examples:
    - message: "ImportError: cannot import name 'TestPrims' from 'test_prims' (/__w/torch-xpu-ops/torch-xpu-ops/pytorch/third_party/torch-xpu-ops/test/xpu/../../../../test/test_prims.py)"
      source: https://github.com/intel/torch-xpu-ops/issues/5146
      facts: {module: test_prims, name: TestPrims}

- id: triton-launcher-mismatch
  category: other
  priority: 7
  title: Triton and its caller do not agree[[ on {name}]]
  subject: Triton and its caller do not agree[[ on {name}]] in {subject}
  match:
    - '''(?:\w*Launcher|(?:XPU|Cuda)(?:Utils|Driver|Backend|Options)|CompiledKernel|KernelMetadata|JITFunction|ASTSource|AttrsDescriptor|CachingAutotuner)''(?: object)? has no attribute ''(?P<name>\w+)'''
    - '\b(?P<name>launcher|dynamic_func|ASTSource\.__init__|\w+Launcher\.\w+|load_binary|make_ir|ast_to_ttir)\(\) (?:got|missing|takes) '
    - 'triton\w*: too many positional arguments - |target must be of (?P<name>GPUTarget) type'
    - 'Keyword argument (?P<name>\w+) was specified but unrecognised'
  group_by: [name]
  why: >-
    Inductor and other callers use Triton's launcher and compiler classes, which are not a stable interface.
    One side has changed, a launcher built for the other version is still cached, or the object failed while
    it was being made.
  next:
    - when: {text: 'argument (?:waves_per_eu|matrix_instr_nonkdim|kpack) was'}
      do: >-
        {name} is an option of Triton's AMD back end. Pass it only there.
    - when: {text: '__del__|Exception ignored|''shared_library'''}
      do: >-
        Look for an earlier error in the output. A destructor raises this when the object was never fully
        made, as after a library failed to load.
    - Run with an empty TRITON_CACHE_DIR. If it still fails, install the Triton that the caller pins.
    - If the newer Triton is the point of the run, adapt the call at the last frame of the traceback.
  formerly:
    cuda-kernel-option: 'Keyword argument (?P<option>waves_per_eu|matrix_instr_nonkdim|kpack) was'
  owner: Triton or Inductor
  examples:
    - message: "AttributeError: 'XPULauncher' object has no attribute 'mod'"
      source: https://github.com/intel/torch-xpu-ops/issues/4038
      facts: {name: mod}
    - message: 'AssertionError: target must be of GPUTarget type'
      source: https://github.com/intel/intel-extension-for-pytorch/pull/610
    - 'KeyError: ''Keyword argument threads_per_warp was specified but unrecognised'''

- id: native-call-mismatch
  category: other
  priority: 6
  title: A compiled function refuses its arguments
  subject: A compiled function refuses its arguments in {subject}
  match:
    - '\bfunction takes (?:exactly|at (?:most|least)) \d+ arguments? \(\d+ given\)'
    - 'TypeError: (?:an integer is required|argument \d+ must be \w+, not )|\(\): incompatible (?:function|constructor) arguments'
  why: >-
    Either one value is of the wrong type, such as None or a float for an integer, or the Python side and the
    compiled side of an extension are of different versions.
  next:
    - when: {kernel: triton}
      do: If it is a kernel's launcher, run with an empty TRITON_CACHE_DIR and the Triton that the caller pins.
    - >-
      Compare the arguments at the last frame with what the function takes. If one value is odd, follow it
      back; if their number or order differs, rebuild or reinstall the extension.
  owner: environment or caller
  examples:
    - message: 'TypeError: function takes exactly 18 arguments (23 given)'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/830
    - message: 'TypeError: an integer is required'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1696

- id: call-signature-mismatch
  category: other
  priority: 5
  title: The arguments in a call of {function}() do not fit it[[ ({problem} {argument})]]
  match:
    - '(?P<function>[\w<>]+(?:\.__\w+__)?)\(\) (?:got (?:an unexpected keyword|multiple values for(?: keyword)?) argument|missing \d+ required [\w-]+ arguments?:) [''"](?P<argument>\w+)'
    - '(?P<function>[\w<>]+(?:\.__\w+__)?)\(\) (?:takes (?:from \d+ to )?\d+ positional arg|takes no arg|received an invalid combination of arg|expected at most \d+ arg|is missing value for arg|Expected a value of type)'
    - '(?P<function>\w+)\(\): argument ''(?P<argument>\w+)'' (?:\(position \d+\) )?must be '
    - '(?P<function>\w+)\(\) (?:missing (?:\d+ )?required (?:positional )?argument|takes (?:exactly|at (?:most|least)|no keyword) )'
    - '(?P<function>\w+)\(\) got (?:an unexpected keyword|some positional-only) argument'
  group_by: [function, argument]
  extract:
    - '\(\) (?:got (?:an )?|is )?(?P<problem>unexpected|multiple values for|missing) |\(\): (?P<problem>argument) '
    - 'Did you mean:? ''(?P<suggestion>\w+)'''
  why: >-
    The caller and the function disagree about its parameters. Usually they are of different versions, or the
    caller passes a wrong value.
  next:
    - >-
      [[Python suggests {suggestion}. If that is what the line means, it is a typo or a rename: use that name.]]
    - when: &wrong-value {text: 'must be \w.*, not |Expected a value of type|invalid combination of arg'}
      do: Print the types of the arguments at the last frame, and follow the odd one back to the call that made it.
    - unless: *wrong-value
      do: >-
        Compare the call at the last frame with the definition of {function}. If they are in different packages,
        install the version that the caller was written for, or adapt the call.
  owner: caller
  examples:
    - message: "Compile() got an unexpected keyword argument 'signature'"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1640
      facts: {function: Compile, argument: signature}
    - "TypeError: zeros_like(): argument 'input' (position 1) must be Tensor, not NoneType"
    - 'TypeError: size() takes no keyword arguments'

- id: device-tests-not-instantiated
  category: other
  priority: 7
  title: Tests are called without their device, dtype or operator
  match: '\btest\w*\(\) missing \d+ required positional arguments?: ''(?:devices?|dtypes?|op|module_info|optim_info)'''
  why: >-
    Such arguments come from a step that makes a copy of the class for each device. The class was collected
    as it is written, so none of these tests began.
  next:
    - >-
      Check that instantiate_device_type_tests (for @parametrize, instantiate_parametrized_tests) is called for
      each class, and that no import leaves the plain class in the module.
  owner: test
  formerly:
    call-signature-mismatch: '(?P<function>\w+)\(\) missing \d+ required positional arguments?: ''(?P<argument>\w+)'
  examples:
    - "TypeError: TestA.test_add() missing 3 required positional arguments: 'device', 'dtype', and 'op'"
  counterexamples:
    - "TypeError: make_input() missing 1 required positional argument: 'device'"

- id: attribute-missing
  category: other
  priority: 4
  title: '{holder} has no attribute {attribute}'
  match:
    - '(?:(?:module|type object) ''(?P<holder>[\w.]+)''|''(?P<holder>[\w.]+)'' object) has no attribute ''(?P<attribute>\w+)'''
    - 'AttributeError: (?P<holder>[\w.]*config)\.(?P<attribute>[\w.]+) does not exist'
  unless: '''(?:NoneType|NotImplementedType)'' object has no attribute'
  group_by: [holder, attribute]
  extract:
    - 'Did you mean:? ''(?P<suggestion>\w+)'''
  why: >-
    The object is of another type or version than the code was written for, it was never fully set up, or the name
    is misspelt.
  next:
    - >-
      [[Python suggests {suggestion}. If that is what the line means, it is a typo or a rename: use that name.]]
    - when: {text: '__del__|Exception ignored|''shared_library'''}
      do: >-
        Look for an earlier error in the output. A destructor raises this when the object was never fully
        made, as after a library failed to load.
    - when: &builtin
        text: '''(?:list|tuple|dict|set|frozenset|str|bytes|bytearray|int|float|complex|bool|range|slice|function|method|generator|builtin_function_or_method|dict_\w+)'' object has no'
      do: >-
        The code expects an object of another type than {holder}. Find where this one was made, and what that
        call returned when the test last passed.
    - unless: *builtin
      do: >-
        Search the installed source of {holder} for {attribute}. If only another version has it, match the versions
        or adapt the caller. If it is set there, find why that line did not run.
  formerly:
    cuda-api-missing: '''triton\.language\.extra\.cuda[\w.]*'' has no attribute ''(?P<attribute>\w+)'
  owner: caller
  examples:
    - message: "AttributeError: 'Tensor' object has no attribute 'rename_'"
      source: https://github.com/intel/torch-xpu-ops/issues/3888
    - message: "AttributeError: type object 'InspectVariable' has no attribute 'getattro_impl'"
      source: https://github.com/intel/torch-xpu-ops/issues/4916
      facts: {holder: InspectVariable, attribute: getattro_impl}
    - 'AttributeError: torch._inductor.config.triton.use_block_ptr does not exist'

- id: value-is-none
  category: other
  priority: 4
  title: Code got {value} where it needs an object[[ with {attribute}]]
  subject: Code got {value} where it needs an object[[ with {attribute}]] in {subject}
  match:
    - '''(?P<value>None|NotImplemented)Type'' object (?:has no attribute ''(?P<attribute>\w+)''|is not (?:callable|iterable|subscriptable))'
    - '(?:(?:not|of type) ''(?P<value>None)Type''|for \S+: (?:''\w+'' and )?''(?P<value>None)Type''|''(?P<value>None)Type'' object (?:does not|cannot)|non-iterable (?P<value>None)Type)'
  group_by: [value, attribute]
  why: >-
    The failing line only uses the value. An earlier look-up, load, import or unset option gave it, and raised
    nothing.
  next:
    - >-
      Trace the value back from the last frame to where it was set. If a dependency returns it, compare that
      package's version with the last good run.
    - when: {backend: xpu, text: '(?i)cuda'}
      do: Look there for a table or branch that covers CUDA and not XPU.
  owner: caller
  examples:
    - message: "AttributeError: 'NoneType' object has no attribute '__name__'. Did you mean: '__ne__'?"
      source: https://github.com/intel/torch-xpu-ops/issues/3932
    - message: "AttributeError: 'NotImplementedType' object has no attribute 'dtype'"
      source: https://github.com/intel/torch-xpu-ops/issues/3600
    - 'TypeError: cannot unpack non-iterable NoneType object'
    - 'TypeError: unsupported operand type(s) for *: ''NoneType'' and ''int'''

- id: name-undefined
  category: other
  priority: 4
  title: The name {name} is not defined
  match:
    - 'NameError[:(] ?["'']?(?:(?:global )?name \\?''?)?(?P<name>\w+)\\?''? is not defined'
    - '(?:UnboundLocal|Name)Error: (?:cannot access )?(?:local|free) variable ''(?P<name>\w+)'''
  group_by: [name]
  extract:
    - 'Did you mean:? ''(?P<suggestion>\w+)'''
  why: >-
    The name is set only by an optional import or a branch that did not run here, or it is misspelt or never
    imported.
  next:
    - >-
      [[Python suggests {suggestion}. If that is what the line means, it is a typo or a rename: use that name.]]
    - >-
      Find where {name} should be set in the file of the last frame. If that is a guarded import, run it alone to
      see why it fails.
  owner: the project at the last frame
  examples:
    - "NameError: name 'TEST_XPU' is not defined"

- id: fixture-missing
  category: other
  priority: 7
  title: pytest has no fixture or parameter named {name}
  match: 'fixture ''(?P<name>\w+)'' not found|function uses no (?:argument|fixture) ''(?P<name>\w+)'''
  group_by: [name]
  why: The test's arguments and its fixtures or parameters do not agree, or the conftest.py or plugin that has one was not loaded.
  next:
    - Run `pytest --fixtures` on the file from the job's folder. If {name} is not listed, load what defines it.
  owner: test
  examples:
    - "fixture 'device' not found"

- id: posix-only
  category: other
  priority: 7
  title: The code uses {name}, which Windows lacks
  match:
    - 'cannot find context for ''(?P<name>fork|forkserver)'''
    - 'module ''(?:os|signal)'' has no attribute ''(?P<name>fork|getuid|setsid|killpg|uname|sched_getaffinity|SIGKILL|SIGALRM|SIGUSR1|alarm)'''
  group_by: [name]
  why: Python has this only on POSIX systems.
  next:
    - Skip the test on Windows, or use a portable call. For a child process, that is the start method "spawn".
  owner: test
  examples:
    - message: "ValueError: cannot find context for 'forkserver'"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/7480

- id: cannot-pickle
  category: other
  priority: 4
  title: An object cannot be pickled or unpickled
  subject: An object cannot be pickled or unpickled in {subject}
  match:
    - 'Error: (?:[Cc]an''t|[Cc]annot) (?:pickle|get local object) '
    - 'Can.t get attribute ''\w+'' on <module|\bPicklingError: '
  why: >-
    A cache, a copy or a child process needs the object as bytes. Local functions, lambdas, locks and handles have
    no such form, and a class must be importable under its name.
  next:
    - when: {text: 'Can.t get attribute'}
      do: >-
        The reader cannot import that name. Check that it has the same version of the module as the writer, and
        that the name is not in `__main__`.
    - unless: {text: 'Can.t get attribute'}
      do: >-
        Find what holds the object, and leave it out or define it at the top of a module. If this began on another
        system or Python, children are now spawned and not forked.
  owner: test or library
  examples:
    - "PicklingError: Can't pickle <function <lambda> at 0x7f5194aa5d00>: attribute lookup <lambda> on __main__ failed"
    - 'AttributeError: Can''t get attribute ''run_model'' on <module ''__main__'' (built-in)>'

- id: triton-interpreter-error
  category: other
  priority: 3
  title: Triton's interpreter raised {error}
  subject: Triton's interpreter raised {error} in {subject}
  match: 'InterpreterError: (?:InterpreterError\(["''])?(?P<error>\w+)\('
  group_by: [error]
  why: The interpreter runs a kernel with NumPy on the host, so neither the GPU nor its compiler is involved.
  next:
    - >-
      Run the test without TRITON_INTERPRET. If it passes, the gap is in triton/runtime/interpreter.py, or
      came with a new version of NumPy.
  owner: Triton
  examples:
    - message: "triton.runtime.errors.InterpreterError: InterpreterError(\"OverflowError('Python integer -4736833654 out of bounds for int32')\")"
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/7470
      facts: {error: OverflowError}

- id: registered-twice
  category: other
  priority: 3
  title: An operator or kernel is registered twice
  subject: An operator or kernel is registered twice in {subject}
  match: 'same name and overload name multiple times|already a kernel registered from python|duplicate (?:template name|extern kernel|registrations for)'
  why: Registrations last as long as the process. A module was imported under two names, or an earlier test did not undo its own.
  next:
    - Run the test alone. If it passes, find the other test or import that registers the same name.
  owner: test or library
  examples:
    - 'AssertionError: duplicate template name'

- id: circular-import
  category: other
  priority: 3
  title: '{module} is used before its import has finished'
  match: 'partially initialized module ''(?P<module>[\w.]+)'
  group_by: [module]
  why: Two modules import each other, a local file hides a module of the same name, or an earlier import of it failed half-way.
  next:
    - >-
      Check that the path of {module} is the package that is meant. Then import it alone in a new process, and
      read the first error.
  owner: environment or caller
  examples:
    - "ImportError: cannot import name 'wraps' from partially initialized module 'functools' (most likely due to a circular import)"

- id: recursion-too-deep
  category: other
  priority: 2
  title: Python's recursion limit was reached
  subject: Python's recursion limit was reached in {subject}
  match: 'maximum recursion depth exceeded'
  why: A function, often a wrapper or a patch, ends up calling itself.
  next:
    - Find the frames that repeat in the traceback. If none do, the input is only deep, and sys.setrecursionlimit helps.
  owner: the project in the frames that repeat
  examples:
    - 'RecursionError: maximum recursion depth exceeded while calling a Python object'

- id: child-cannot-start
  category: other
  priority: 6
  title: Python refused to start a child process here
  subject: Python refused to start a child process in {subject}
  match: '(?P<check>start a new process before the|not allowed to have children|context has already been set|created in a fork context)'
  group_by: [check]
  why: >-
    A spawned child imports the main module again, a daemon may have no children, and the start method is set
    once in a process. Code that was written for fork breaks these rules.
  next:
    - when: {text: 'start a new process'}
      do: Put the script's work under `if __name__ == "__main__":`.
    - when: {text: 'to have children'}
      do: Start the outer process with daemon=False, or do the inner work without a pool.
    - when: {text: 'already been set|fork context'}
      do: Take processes, queues and locks from one multiprocessing.get_context("spawn").
  owner: test
  examples:
    - "RuntimeError:\n  An attempt has been made to start a new process before the\n  current process has finished its bootstrapping phase."

- id: child-gave-no-answer
  category: other
  priority: 3
  title: A queue, pipe or connection gave no answer
  subject: A queue, pipe or connection gave no answer in {subject}
  match:
    - '\b_?queue\.Empty\b|\AEOFError:?\s*\z|\b(?:BrokenPipeError|ConnectionResetError|RemoteDisconnected|ServerDisconnectedError|APIConnectionError)\b'
    - '\ARuntimeError: (?:Broken pipe|eof)$'
    - '\Arequests\.exceptions\.ConnectionError: \(''Connection aborted'
  vague: true
  why: The process or thread at the other end died, raised or was too slow. This error only follows from that.
  next:
    - Read the other side's output and exit code. If it was still running, it hangs or needs a longer wait.
  owner: unknown
  examples:
    - '_queue.Empty'

- id: xdist-cannot-share
  category: other
  priority: 7
  title: Parallel workers cannot pass on a result, or agree on the tests
  subject: Parallel workers cannot pass on a result, or agree on the tests, in {subject}
  match: 'DumpError: (?P<check>can.t serialize)|(?P<check>Different tests were collected) between'
  group_by: [check]
  why: xdist sends only plain values between processes, and every worker must collect the same ids in the same order.
  next:
    - when: {text: 'DumpError'}
      do: Pass strings to subTest() and record_property().
    - when: {text: 'Different tests'}
      do: Sort parameters that come from a set, and keep addresses and random values out of their ids.
    - Run the tests in one process for their real results.
  owner: test
  examples:
    - "execnet.gateway_base.DumpError: can't serialize <class 'builtin_function_or_method'>"

- id: table-lacks-entry
  category: other
  priority: 3
  title: A table has no entry for {key}
  subject: A table has no entry for {key} in {subject}
  match: 'KeyError: (?:<OpOverload\(op=)?''?(?P<key>(?:torch|aten|triton)\.[\w.]+|[bf][fp]\d\w*|b?float\d\w*|xpu\b)'
  group_by: [key]
  why: Code that maps dtypes, devices, operators or options to something else has not been told of this one.
  next:
    - Add {key} to the table at the last frame, or keep the test to the entries that it has.
  owner: the project at the last frame
  examples:
    - 'KeyError: torch.float8_e4m3fn'
    - message: 'KeyError: ''xpu'''
      source: https://github.com/intel/torch-xpu-ops/pull/2302

- id: value-of-wrong-type
  category: other
  priority: 2
  title: Code got a value of type {type} that it cannot use in that way
  subject: Code got a value of type {type} that it cannot use in that way in {subject}
  match:
    - '(?:TypeError: |\A)''(?P<type>[\w.]+)'' object (?:is not (?:callable|iterable|subscriptable)|cannot be interpreted|does not support)'
    - 'TypeError: (?:unhashable type:|object of type|unsupported operand type\(s\) for \S+:) ''(?P<type>[\w.]+)''|Object of type (?P<type>\w+) is not JSON'
  group_by: [type]
  why: >-
    A function or field gives another type than this line was written for, often after one package was updated
    alone.
  next:
    - when: {text: '''module'' object is not callable'}
      do: >-
        The name is a module, where the caller expects a function or class. Check the import, and the package's
        version.
    - unless: {text: '''module'' object is not callable'}
      do: >-
        Find the call that made the {type}. If it is another package's, compare that one's version with the last
        good run.
    - when: {text: 'unsupported operand type\(s\) for \|: .(?:type|\w*GenericAlias)|''type'' object is not subscriptable'}
      do: In a type hint, `list[int]` needs Python 3.9 and `int | None` needs 3.10.
  owner: caller
  examples:
    - "TypeError: 'constexpr' object is not subscriptable"

- id: text-not-parsed
  category: other
  priority: 2
  title: A text is not the number, version or JSON that the code expects
  subject: A text is not the number, version or JSON that {subject} expects
  match: '(?P<check>invalid literal for int|could not convert string to float|JSONDecodeError|InvalidVersion|EmptyDataError)'
  group_by: [check]
  why: The text is empty, cut short, or in another form than this code was written for.
  next:
    - Print the text at the last frame. If it is empty or holds an error, whatever wrote it failed first.
  owner: caller or environment
  examples:
    - 'json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)'

- id: sequence-too-short
  category: other
  priority: 1
  title: A list is empty, or shorter than the code assumes
  subject: A list is empty, or shorter than {subject} assumes
  match: 'IndexError: (?:(?:list|tuple|string|list assignment) index out of range|pop from (?:an )?empty)|\(\) (?:arg is an empty sequence|iterable argument is empty)'
  why: >-
    The failing line only uses the list. An earlier search, filter, split or call gave fewer items than the code
    assumes.
  next:
    - Print the list at the last frame, and find what fills it.
    - when: {backend: xpu, text: '(?i)cuda'}
      do: A filter that looks for CUDA's names finds nothing on XPU.
  owner: caller
  examples:
    - 'ValueError: max() arg is an empty sequence'

- id: option-rejected
  category: other
  priority: 3
  title: A program rejects {option}
  match:
    - '(?:unrecognized arguments:|[Nn]o such option:?|Unknown command line argument|error: argument) ''?(?P<option>--?[A-Za-z][\w-]*)'
    - 'validation errors? for (?P<option>\w+Config)\b'
  group_by: [option]
  why: >-
    The option or its value is not one that this version of the program takes, or it belongs to a plugin that
    is not installed.
  next:
    - Compare {option} with what the installed version accepts, and follow the change or match the versions.
  owner: caller or environment
  examples:
    - 'api_server.py: error: unrecognized arguments: --device xpu'

- id: source-does-not-parse
  category: other
  priority: 2
  title: Python cannot parse a source file
  subject: Python cannot parse a source file in {subject}
  match: '\A(?:Syntax|Indentation)Error: (?P<words>[a-z][a-z -]*[a-z])'
  group_by: [words]
  why: >-
    The file is written for another version of Python, has a typo or a bad merge, or was written by a code
    generator.
  next:
    - >-
      Open the file at the line in the traceback, and compare the job's Python with the versions that its package
      supports.
  owner: the file's project
  examples:
    - 'SyntaxError: invalid syntax'

- id: operator-not-registered
  category: environment
  priority: 6
  title: '{operator} is not registered with PyTorch'
  match: 'operator (?P<operator>\w+::[\w.]+) does not exist|No such operator (?P<operator>\w+::[\w.]+)|Tried to instantiate class ''(?P<operator>[\w.]+)'
  group_by: [operator]
  why: The library that defines it was not loaded, was built without it, or is of another version.
  next:
    - Import the extension that defines {operator} alone. Packages often hide the error from loading it.
  owner: environment or caller
  formerly:
    other: 'operator|class'
  examples:
    - 'RuntimeError: operator vllm::rms_norm does not exist'

- id: divided-by-zero
  category: other
  priority: 1
  title: Python code divided by zero
  subject: Python code divided by zero in {subject}
  match: '\bZeroDivisionError: '
  why: The divisor is often the size of an empty input, or a time or count that was not measured.
  next:
    - Find where the divisor at the last frame comes from.
  owner: caller
  examples:
    - 'ZeroDivisionError: float division by zero'

- id: native-lookup-failed
  category: other
  priority: 2
  title: C++ code asked a container for something that it does not hold
  subject: C++ code asked a container for something that it does not hold in {subject}
  match: '(?P<check>(?:map|_Map_base)::at|_M_range_check|bad[ _]optional[ _]access|bad_variant_access|invalid unordered_map|invalid vector subscript)'
  group_by: [check]
  why: >-
    The message is the C++ library's own, so it does not name the caller. Native code met a case that it was not
    written for.
  next:
    - when: {kernel: triton}
      do: >-
        If it is raised while a kernel compiles, MLIR_ENABLE_DUMP=1 shows the last pass. Check that this Triton
        supports the GPU and the kernel's dtypes.
    - If the same input once passed, compare the version of the package at the last frame with that run.
    - when: {os: linux}
      do: gdb with `catch throw` gives the native frame.
  owner: the native code under the last frame
  examples:
    - 'IndexError: map::at'

- id: file-in-the-way
  category: other
  priority: 2
  title: A file or folder is already there, or still in use
  subject: A file or folder is already there, or still in use, in {subject}
  match: '(?P<check>FileExistsError|Directory not empty|directory is not empty|Text file busy)'
  group_by: [check]
  why: Two processes use one path at the same time, or an earlier run left its files behind.
  next:
    - Run the test alone in a clean folder. If it passes, give each worker its own temporary and cache folders.
  owner: test or environment
  examples:
    - "OSError: [Errno 39] Directory not empty: '/tmp/cache'"
