# Kinds of error that every project words in its own way. These rules only add advice: an error keeps
# the title and the grouping that its words or its statement give it. They rank below all others.

# The forms of an assertion

- id: assertion-without-values
  category: other
  priority: -2
  general: true
  title: A condition is false, and the assertion does not show its values
  match:
    - '\A(?:AssertionError:?\s*\z|(?:AssertionError: |Exception: )?(?:False is not [tT]rue|True is not [fF]alse|assert (?:False|not True|0|None|\[\])$))'
    - '\A(?:AssertionError: )?(?:assert )?(?:True|False) (?:is|[!=]=) (?:True|False)$'
    - '\A(?:\s*assert .*\n[\s^~]*|\[rank\d+\]: )AssertionError:?\s*\z'
  why: >-
    The condition was reduced to true or false before it was checked, or pytest did not rewrite the assert, as
    it does only in test modules. So different faults give this same message.
  next:
    - when: {runner: pytest}
      do: Rerun with --showlocals --tb=long for the values at the failing line.
    - If the line compares two values, use assertEqual or a comparing helper there, which shows both.
  owner: the project at the last frame
  examples:
    - message: 'AssertionError: True is not false'
      source: https://github.com/intel/torch-xpu-ops/issues/5188
    - 'AssertionError'
    - "    assert n % 64 == 0\nAssertionError"

- id: counts-differ
  category: other
  priority: -1
  general: true
  title: Two whole numbers differ
  match:
    - '\A(?:AssertionError: |Exception: )?-?\d+L? != -?\d+L?(?:$|[ ]:|[ ]\()'
    - '\A(?:AssertionError: )?assert -?\d+ (?:[<>=!]=|[<>]) -?\d+(?: \+ (?:where|and) -?\d+ = |\s*\z)'
    - '\AAssertionError: (?:[Ee]xpected:? \d+(?: \w+){0,3},? (?:but )?(?:got|found|actual):? \d+\b|\d+ == \d+$)'
  why: >-
    Whole numbers are compared exactly, so no tolerance is involved. The number may be a computed result, or a
    count or size that another code path, version or earlier test changed.
  next:
    - Read at the failing line what the number is. If it counts calls or objects, run the test alone.
  owner: test or callee
  examples:
    - message: 'AssertionError: 200 != 199'
      source: https://github.com/scikit-learn/scikit-learn/issues/8902
    - "assert 2 == 3\n +  where 2 = len([1, 2])"

- id: floats-compared-exactly
  category: other
  priority: -1
  general: true
  title: Floating-point numbers are compared for exact equality
  match: '\A(?:AssertionError: )?(?:assert )?(?:(?:np\.float\d+|tensor|array)\()?-?(?:\d+\.\d*(?:e[+-]?\d+)?|\d+e-\d+|nan|inf)(?:[,)][^\n]*)? [!=]= (?:(?:np\.float\d+|tensor|array)\()?-?(?:\d|nan|inf)'
  unless: ±
  why: The last digits depend on the order of operations, and so on the hardware and the libraries. NaN equals nothing, not even itself.
  next:
    - >-
      If only the last digits differ, or one side is 0 and the other tiny, compare with a tolerance. If not, the
      result has changed.
  owner: test or callee
  examples:
    - 'assert 0.30000000000000004 == 0.3'

- id: collections-differ
  category: other
  priority: -1
  general: true
  title: Two lists, tuples, sets or mappings differ
  match:
    - '\A(?:AssertionError: )?(?:\w+s differ: |(?:assert )?(?:\w*(?:[Dd]ict|set|Counter)\()?[\[{(].* (?:!=|==) (?:\w*(?:[Dd]ict|set|Counter)\()?[\[{(])'
    - '\AAssertionError: .* (?:At index \d+ diff|Differing items):'
  why: One item is enough to fail it, and so is another order of a list or a tuple.
  next:
    - when: {text: 'generate|decode|EXPECTED_'}
      do: If they are generated tokens or text, find the first that differs. One near tie changes all that follow it.
    - when: {text: '\.\.\.|\[\d+ chars\]|Diff is \d+'}
      do: The message is cut. For a plain assert -vv shows the whole difference, and in unittest maxDiff = None does.
  owner: test or callee
  examples:
    - 'AssertionError: Lists differ: [1, 2] != [1, 3]'
    - "AssertionError: assert {'a': 1} == {'a': 2}"

- id: texts-differ
  category: other
  priority: -1
  general: true
  title: Two texts differ
  # The texts have been blanked with underscores. The message shows all of a pair of short ones.
  match:
    - '\A(?:AssertionError: (?:assert )?|assert )_{16}|\AAssertionError: (?:assert )?(?:False \+ where False = .*(?:starts|ends)with|Multi-line strings)'
    - '\AAssertionError: \S*\[\d+ chars\]'
  why: >-
    Texts are compared character by character, so a new repr, path or last digit fails the test as a wrong value
    or state does.
  next:
    - Find where the actual text came from. Change the expected one only if the new one was intended.
    - when: {text: '\.\.\.|\[\d+ chars\]'}
      do: The message is cut. For a plain assert -vv shows the whole difference, and in unittest maxDiff = None does.
  owner: test or callee
  examples:
    - "AssertionError: 'tensor([ 1.5000])' != 'tensor([1.5000])'"

- id: member-differs
  category: other
  priority: -1
  general: true
  title: A collection lacks an item that the test looks for, or has a forbidden one
  match: '\A(?:AssertionError: )?(?:assert \S.* in |.+ (?:not|unexpectedly) found in )(?:[\[{(<]|\w+\()'
  why: Membership needs an equal item, so one that was renamed or is of another type counts as absent. In a mapping only the keys count.
  next:
    - Print the whole collection, since the message cuts it. If it is empty, the step that fills it did not run.
  owner: test or callee
  examples:
    - "AssertionError: 'aten::add' not found in ['aten::mul']"

- id: none-differs
  category: other
  priority: -1
  general: true
  title: A value is None where the test expects one, or the reverse
  match: '\A(?:AssertionError: )?(?:unexpectedly None|None != |.* (?:!= None|is not None)(?:$|[ ]:)|assert (?:None (?:is not|==|!=) |.* (?:is|==) None$))'
  why: None is what a search without a hit, an unset attribute and a function without a return give. None of them raises, so the cause lies before this line.
  next:
    - Follow the value back from the failing line to the branch that sets it.
    - when: {text: '\.grad\b'}
      do: A gradient is None if the tensor is no leaf, or the loss does not depend on it.
  owner: test or callee
  examples:
    - 'AssertionError: unexpectedly None'
    - 'assert None is not None'

- id: objects-differ
  category: other
  priority: -2
  general: true
  title: Two objects are not equal
  match:
    - '\A(?:AssertionError: )?(?:assert )?(?:<|[\w.]*[A-Z]\w*\().* (?:==|!=|is) (?:<|[\w.]*[A-Z]\w*\()'
    - '\AAssertionError: [(\[]?<(?:xarray|xray)\.'
    - '\A(?:AssertionError: )?assert \(?[\w.]+\(.* (?:==|!=|is) '
  why: >-
    The message shows only their reprs, which may be cut or leave fields out. A class without __eq__ is compared
    by identity, so a copy is not equal to its original.
  next:
    - Compare their types, then their fields one by one.
  owner: test or callee
  examples:
    - 'assert <Node object at 0x7f4ab608c050> == <Node object at 0x7f4ab608c090>'
    - 'AssertionError: (<xarray.Variable (y: 3)>'

- id: status-differs
  category: other
  priority: 0
  general: true
  title: A request or a command ended with another status than its caller expects
  match:
    - '\A(?:AssertionError: )?(?:assert (?:[45]\d\d == 20\d|20\d == [45]\d\d)\b|[45]\d\d != 20\d\b|assert -?\d+ == \d+ \+ where .*(?:returncode|exit_?code|status_code|\.ret)\b|.*<Response \[[45])'
    - '\A.*(?i:\b(?:failed with|returned|responded with|got) (?:HTTP )?status(?: code)?:? [45]\d\d\b|\b[45]\d\d\W+(?:message=.)?(?:Internal Server Error|Bad Request))'
  why: The status says only that the other side failed or refused. Its reason is in the response's body or in its output.
  next:
    - Print the body or the standard error, and read the other side's log.
  owner: unknown
  examples:
    - message: 'AssertionError: res=<Response [503]>'
      source: https://github.com/sgl-project/sglang/issues/4094

- id: stored-reference-differs
  category: other
  priority: -1
  general: true
  title: A result differs from its stored image or snapshot
  match: '\A.*(?:ImageComparisonFailure|(?i:images? (?:files |dimensions |sizes )?(?:did not|do not|does not|are not|not) (?:match|close)|(?:match|differs?|==) .*\b(?:snapshot|golden|baseline (?:image|file))|files (?:are different|differ)))'
  why: The reference was recorded with certain versions, fonts and hardware. Any change of those fails it as a real change does.
  next:
    - Compare the new file with the stored one. Record it again only if the new one is right.
  owner: test
  examples:
    - 'matplotlib.testing.exceptions.ImageComparisonFailure: images not close (RMS 3.1)'

- id: training-left-parameter
  category: other
  priority: -1
  general: true
  title: A parameter got no gradient, or did not change in training
  match: '\AAssertionError: .*(?i:(?:param|weight|bias|layer).* (?:(?:is|was|has|did|have) not (?:been )?(?:updated|changed?)|has no grad)|grad(?:ient)?s? (?:for \S+ )?(?:is|are) (?:None|missing|all zero))'
  why: >-
    The parameter is frozen, the loss does not depend on it, or its step is so small that it rounds away or passes
    for no change.
  next:
    - >-
      Print its requires_grad and grad after one backward pass. If the gradient is only small, raise the test's
      learning rate or use float32.
  owner: model or test
  examples:
    - 'AssertionError: Parameter fc.weight has not changed'

- id: speed-below-bound
  category: other
  priority: -1
  general: true
  title: A measured speed misses its bound
  match: '\A.*(?i:perf(?:ormance)? (?:regress|drop|degrad|check failed)|(?:speed-?up|throughput|latency|tflops|bandwidth)\b.*\d.* (?:below|above|exceeds|(?:less|lower|greater|higher|slower) than|[<>] )|\d ?(?:x|%|times) slower)'
  why: A timing depends on what else the machine runs, on its clocks, and on whether compiling was timed too.
  next:
    - Run it several times on an idle machine, at this commit and at the last good one.
  owner: test or callee
  examples:
    - 'AssertionError: throughput 91.2 is lower than 100'

- id: warning-unexpected
  category: other
  priority: -1
  general: true
  title: A warning was given where the test allows none
  match:
    - '\A(?:AssertionError|Failed|Exception): .*(?i:(?:unexpected|got) warning|warnings? (?:was|were) (?:raised|emitted)|WarningMessage|category : )'
    - '\Aassert .*WarningMessage'
  why: The test records every warning, so a new one from a dependency fails code that has not changed.
  next:
    - >-
      Print the warning's text and file. If a dependency gave it, compare that one's version with the last good
      run; if not, do what it asks.
  owner: test or callee
  examples:
    - "AssertionError: Caused unexpected warning(s): [('FutureWarning', 'x')]"
    - 'assert not [<warnings.WarningMessage object at 0x7f4ab608c050>]'

# Checks of arguments

- id: choice-unknown
  category: other
  priority: -3
  general: true
  title: A name is not among those that the code knows
  match:
    - '\A.*(?i:(?:must|should|to) be (?:one of|either|in [\[{(][''"])|not in \S*\s?registry|(?:expected|not) one of|\b(?:valid|supported|available|allowed|possible) \w+(?: \w+)? ?(?:are|is|include|:)|choose from|is not a (?:valid|known|recognized|registered) |not (?:recognized|recognised|understood|registered)\b)'
    - '\A[\w.]*(?:Error|Exception): (?:\S+: )?(?i:unknown|unrecogni[sz]ed|no (?:matching|such)|invalid (?:\w+ )?(?:mode|option|method|backend|type|name|key|parameter|choice|format|frequency|device|engine))\b'
    - '\A.*(?:has|have) not been registered'
  unless:
    - &comparison '\A(?:AssertionError: )?assert |" does not match "'
    - '(?i)values? (?:are|is):? -?\d\S* to '
    - 'is not a valid \w+ type'
  why: >-
    The name is looked up in a list or a registry that lacks it. It is newer or older than the installed version,
    was never added for this device or plugin, or is misspelt.
  next:
    - >-
      Compare the name with the list at the last frame. If another release has it, match the versions; if none
      does, correct the name or add it there.
  owner: caller or environment
  examples:
    - "ValueError: Unknown scheduler: cosine2"
    - "ValueError: mode must be one of 'sum', 'mean'"

- id: number-out-of-range
  category: other
  priority: -3
  general: true
  title: A number is outside the range that a check allows
  match:
    - '\A.*(?i:(?:must|should|ha(?:s|ve) to|needs? to|expected \S+ to) (?:all |always )?be (?:an? |strictly )*(?:positive|non-?(?:negative|zero)|negative|greater|less|larger|smaller|bigger|at (?:least|most)|between|within|in (?:the )?(?:range|interval|[\[(]-?\d)|[<>]|no (?:more|less|greater)|power of|even|odd))'
    - '\A.*(?i:(?:cannot|can.t|must not|should not|may not) (?:be (?:negative|zero|greater|less|larger|smaller)|exceed)|out(?:side)? of (?:the )?(?:valid |allowed )?(?:range|bounds)|outside (?:the )?(?:\w+ )?range|exceeds? (?:the )?(?:max|limit|\w+ (?:size|length|limit))|\btoo (?:large|small|big|long|short)\b|(?:above|below) (?:the )?(?:upper|lower) bound|not in (?:the )?range|have (?:\w+ ){0,2}(?:at (?:least|most)|more than) \d|is (?:larger|greater|smaller|less) than|(?:above|below) the interpolation|[Nn]egative (?:dimensions|values))'
    - '\A.*(?i:invalid \w+(?: \w+)?: -?\d|exceed(?:ed|s) (?:the )?(?:\S+ )?(?:max|limit|capacity)|limit exceeded|expected \S.* [<>]=? .*got|overflow)'
  unless: *comparison
  why: >-
    The check only noticed it. The number was set or computed earlier, and the bound may be a limit of this
    version or device.
  next:
    - when: {text: '\A.*(?:got|is|was|found|given)[:=]? (?:0|-1)(?:[^\w.]|\.?$)'}
      do: If the 0 or -1 was computed, look for an empty input, a count of devices or a default that was never set.
    - when: {text: '\A.*\d{16}'}
      do: If the huge number is not the bound, look for an overflow or uninitialised memory.
    - Read at the last frame where the number and its bound come from.
  owner: caller
  examples:
    - 'ValueError: num_samples should be a positive integer value, but got num_samples=0'

- id: type-rejected
  category: other
  priority: -4
  general: true
  title: A value is of a type that the code does not take
  match:
    - '\A(?:\[rank\d+\]: )?[\w.]*TypeError: .*(?i:must|should|needs|expect|got |can ?not|can.t|could not|unable to|invalid|returned non-|not (?:an? |valid|\w+[ai]ble|allowed)|unsupported|support|required|only|incompatible|wrong|no (?:implementation|matching)|unhashable)'
    - '\A.*(?i:(?:must|should|to) be (?:an? )?(?:instance|subclass|of type|(?:torch\.)?tensor|str|int|float|bool|list|tuple|dict|callable|numpy|Parameter)|unable to cast|(?:cannot|can.t|could not) (?:be )?(?:convert|cast|interpret|infer (?:the )?d?type)|(?:got|not|found|type):? <class |(?:unexpected|wrong|incorrect|incompatible) (?:\w+ )?type|expected \w+ but (?:got|found) [A-Za-z])'
    - '\A.*(?:[Ee]xpected (?:an? )?(?:[\w.]*[A-Z][a-z]\w*|str|int|float|bool|list|tuple|dict)(?: object)?,? (?:but )?(?:got|found)|(?:must|should|to) be an? [\w.]*[A-Z][a-z]|is of type |must (?:inherit|derive) from)'
    - '\A.*(?:(?i:can.t|cannot|unable to) seriali[sz]e |failed to match any schema)'
  unless: *comparison
  why: >-
    The value was made before the line that refuses it. Where the caller has not changed, a dependency has usually
    changed what it returns or what it takes.
  next:
    - >-
      Print type() of each argument at the last frame. If the odd one passes between two packages, compare their
      versions with the last good run.
  owner: caller
  examples:
    - message: 'TypeError: The value must be a valid Python or Numpy numeric type.'
      source: https://github.com/astropy/photutils/issues/266

- id: sizes-disagree
  category: other
  priority: -3
  general: true
  title: Sizes or counts that must agree do not
  match:
    - '\A.*(?i:(?:same|equal|different|differing|unequal|inconsistent|mismatched|mismatching|incompatible|wrong|incorrect|invalid|unexpected|expected) (?:\w+ )?(?:length|size|shape|dim|rank|number of|batch)|\b[1-5][- ]?(?:D|dim\w*) (?:array|tensor|input)|(?:be|not) (?:\d|one|two)[- ]?(?:D\b|dim)|be (?:a )?square)'
    - '\A.*(?i:(?:length|size|shape|\bdim|number of|rank\b|numel|tokens).*(?:(?:not|n.t|must|should) (?:be )?(?:match|equal|agree|the same|compatible|consistent)|mismatch|differ|inconsistent|incompatible| != ))'
    - '\A.*(?i:(?:expect|must|should).*(?:len\(|\.shape|\.size\(|\.n?dim|numel|\d (?:dim|element|column|channel|feature|input|output|arg))|len\(.*must|(?:too many|too few) (?:dim|axes|ind|arg|input)|(?:features|channels|elements|columns).* (?:but|while) .*\d|cannot (?:concatenate|stack|squeeze|broadcast|resize))'
    - '\A.*(?i:\bmismatch in .*(?:count|length|size|shape|number)|count mismatch|(?:number of|has size|shapes? of) .* (?:while|but|which does not|cannot be)|too (?:many|few) (?:\S+ ){1,2}dim|(?:be|is not) an? (?:vector|matrix|scalar)|(?:width|height|depth) unexpected|of rank \d|as many \w+(?: \w+)? as|too (?:deep|small depth) for|(?:matrices|shapes) (?:\w+ ){0,3}(?:not aligned|cannot be multiplied)|(?:must|not) divide )'
  unless: *comparison
  why: >-
    The sizes were made or set before the line that compares them, and the message does not say which is the wrong
    one.
  next:
    - when: {text: '(?i)\A.*(?:world.?size|parallel|\b(?:tp|pp|dp)_|nproc|number of (?:gpus|devices|processes|ranks))'}
      do: >-
        Compare the number of processes that the launcher starts with the parallel sizes in the settings. Code
        that is started by a launcher and also starts its own workers counts them differently.
    - when: {text: '(?i)\A.*(?:shape|dim|tensor|array|\b\dD\b|broadcast|channels)'}
      unless: {text: '(?i)\A.*(?:world.?size|parallel|\b(?:tp|pp|dp)_|nproc|number of (?:gpus|devices|processes|ranks))'}
      do: Print the shapes at the last frame, and follow the odd one back.
  owner: caller
  examples:
    - 'ValueError: Number of labels does not match number of samples'

- id: dtype-rejected
  category: other
  priority: -3
  general: true
  title: An input has a dtype that the code does not take there
  match:
    - '\A.*(?i:(?:expect|must|should|only|requires?|invalid|cannot|can.t|unexpected|wrong|incompatible|not have)(?:[^.\n]|\.\w)*(?:dtype|data.?type|scalar.?type|\b(?:b?float|u?int|complex|bf|fp)\d+(?:[^\d\[]|$)|floating.point|(?:be|expected|got|found) (?:half|long|double)\b)|(?:dtype|data.?type).*(?:must|should|match|differ| != ))'
    - '\AValueError: Attempting to unscale FP16'
  unless: *comparison
  why: >-
    The input got its dtype earlier: from a setting, a checkpoint, a default, autocast or type promotion.
  next:
    - Print each input's dtype at the last frame, and find which setting or step chose the odd one.
  owner: caller
  examples:
    - 'RuntimeError: only floating-point values can be rounded'

- id: arguments-conflict
  category: other
  priority: -3
  general: true
  title: A setting is missing, or cannot be combined with another
  match:
    - '\A.*(?i:(?:must|should|ha(?:s|ve) to|needs? to) (?:also |both |explicitly )?(?:be (?:specified|provided|given|set|passed|defined|supplied|enabled|disabled|True|False|None)|specify|provide|pass|set|supply|define)\b|(?:please|make sure to) (?:specify|provide|pass|set|select)|(?:cannot|can.t|must not|should not) be None|is required\b|missing required|must not be None|should not be none|(?:pass|provide|specify|set|use) either |, not both|specified twice|are not used by|requires .*(?:=|to be (?:set|enabled))|no \w+(?: \w+)? (?:was |is )?(?:specified|provided|given|set\b))'
    - '\A.*(?i:mutually exclusive|(?:exactly|only|at (?:least|most)) one of|(?:cannot|can.t|not) (?:\w+ ){1,3}(?:both|together|at the same time|simultaneously)|(?:cannot|can.t|can only) be (?:used|set|combined|enabled) (?:with|when|if)|(?:incompatible|not compatible) with)'
    - '\A.*(?:to not be None|must be non-None|[Ee]xpected \S+ to be (?:set|None))'
  unless: *comparison
  why: The setting may come from the caller, from a configuration file, or from a default that an update changed.
  next:
    - >-
      Set what the message asks for. If the same call once passed, look for a new default or a new check in the
      package that raised it.
  owner: caller
  examples:
    - 'ValueError: You have to specify either input_ids or inputs_embeds'

- id: input-has-nothing
  category: other
  priority: -3
  general: true
  title: An input is empty, or has too few items
  match: '\A.*(?i:(?:is|are|was|be|requires an?) (?:non-?)?empty|\bempty (?:\w+ )?(?:list|array|tensor|input|data|sequence|batch|string|file)|(?:need|require|expect|have|contain)\w* at least (?:\d|one|two)|not enough (?:\w+ )?(?:data|samples|points|elements|frames)|\bno (?:valid )?(?:\w+ )?(?:data|samples|items|results|events?|columns|elements|tensors)\b)'
  unless: *comparison
  why: The line that raised only noticed it. A wrong path, a filter or a step that failed silently left too little.
  next:
    - Go up the traceback to the step that should have filled it, and print what that step got.
  owner: caller
  examples:
    - 'ValueError: optimizer got an empty parameter list'

- id: case-not-handled
  category: other
  priority: -3
  general: true
  title: The code turns down this case on purpose
  match:
    - '\A.*(?i:(?:\bnot|n.t) (?:yet |currently |be )?(?:support|implement|allowed|permitted)|\bunsupported|\bunhandled (?:\w+ )?(?:case|type|op)|only (?:supports?|works|accepts|implemented|available)|(?:cannot|can.t) handle|only .* (?:is|are) (?:currently )?(?:supported|allowed))'
    - '\A.*(?:OpConversionFailure)'
    - '\A\w+Error: (?:You )?(?:[Cc]annot|[Cc]an.t) (?:call|move|apply|run|perform) '
    - '\A[\w.]+: .*(?:\b(?:is|are) (?:undefined|not (?:defined|available|valid|accepted)) (?:for|when|with|in)\b|\bnot defined for |\bcan(?:not| not|.t) be applied|\bcan only \w+ )'
    - '\A[\w.]+: .*\b(?:is|are) not available (?:when|while|if|during|until|before|after|outside)\b'
  unless: *comparison
  why: >-
    The code has no path for this input or option. Either it never had one, or a new version or setting now leads
    here.
  next:
    - >-
      Read the condition at the last frame. If the test once passed, compare its settings and packages with that
      run; if not, choose a case that the code takes.
  formerly: &rule-of-use
    cuda-device-required: '\bCUDA, (?:(?:ROCm|HIP|CPU|MPS|[HN]PU),? (?:or |and )?)+XPU\b|\bCUDA, XPU(?:,| or| and) '
    cuda-assumption: '\bCUDA, (?:(?:ROCm|HIP|CPU|MPS|[HN]PU),? (?:or |and )?)+XPU\b|\bCUDA, XPU(?:,| or| and) '
    component-unavailable: '(?:Error|Exception): (?P<component>[\w.+''`-]+(?: [\w.+''`-]+){0,2}?) (?:is|are) not available (?:when|while|if|during|until|before|after|outside)\b'
    environment: '(?:is|are) not available (?:when|while|if|during|until|before|after|outside)\b'
  owner: caller
  examples:
    - 'ValueError: Unsupported image type'

- id: devices-disagree
  category: other
  priority: -2
  general: true
  title: An input is on another device than the code needs
  match: '\A.*(?i:(?:same|different|wrong|another|other) (?:cuda |xpu |gpu )?devices?\b|(?:expect|must|should).* on .*(?:device|cpu|gpu|xpu|cuda|meta)|device.* (?:not|n.t) match|incompatible devices|cannot pin |on the meta device|\bmeta tensor)'
  unless: *comparison
  why: Data stays where it was made, loaded or offloaded, unless something moves it.
  next:
    - Print each input's device at the last frame, and follow the odd one back to where it was made.
  owner: caller
  examples:
    - 'ValueError: weight is on the meta device, we need a `value` to put in on 0.'

- id: versions-disagree
  category: environment
  priority: -1
  general: true
  title: A check refuses the version of a package or of a file
  match:
    - '\A.*(?i:\bversions?\b.*(?:mismatch|(?:not|n.t) (?:match|compatible|support)|incompatible|too (?:old|new|low)|is required|or (?:higher|later|newer|above))|(?:requires?|needs?|depends on) (?:to have )?[a-z][\w.-]+ ?(?:version )?(?:>=|==)? ?v?(?:[1-9]\d*\.\d|0\.[1-9])|(?:unsupported|incompatible|minimum|newer|older) (?:\w+ ){0,2}version|unsupported pickle protocol|please (?:upgrade|downgrade|update (?:to|your|the) \w*(?:version|install|driver|package|\d))|not new enough)'
    - '(?i)\A.*(?:version incompatib|is used but incompatible|compiled (?:against|with|for) .*\bversion|requires a different Python|VersionConflict|VersionError|binary incompatib|Descriptors cannot (?:not )?be created|\bis version \d.* but )'
    - '(?i)\A.*(?:mismatch\w* (?:\S+ ){0,4}version|\b(?:ABI|API) (?:\w+ )?(?:mismatch|incompatib)|(?:wrong|conflicting|outdated) (?:\w+ )?version|version\b.* (?:is (?:older|newer|lower) than|differs from|does not satisfy)|(?:built|created|saved|generated|serialized) (?:with|by|for|against) (?:an? )?(?:different|newer|older) (?:\w+ )?(?:version|release)|\d or (?:higher|later|newer|above|greater) is (?:required|needed)|(?:driver|runtime|compiler|toolkit|library|kernel) is too old|unsupported GNU version)'
    - '(?i)\A.*(?:compiled with (?:a )?different|(?:supported|available) (?:on|since|from|in) (?:macOS|Python|CUDA|PyTorch|torch) ?(?:>= ?)?\d|\bneeds (?:GCC|Clang|CMake|Python|CUDA) \d|version \S+ exceeds version|must be at least version|(?:expected|need) \S+ version \S+,? but|minimum (?:required|supported) version|pip.s dependency resolver does not|conflict with the backend dependencies)'
    - '(?i)\b(?:built|compiled|linked) (?:against|with|for|using) (?:[a-z][\w.+-]* ){0,3}v?\d+\.\d.*\b(?:but|you (?:have|are)|while|whereas|running|runtime)\b.*\d\.\d'
    - '(?i)\b(?:requires?|required|needs?|requirement|expect(?:s|ed))\b.*\d\.\d.*\b(?:you have|you are (?:using|running)|(?:installed|current|your|detected|found) version|(?:is|are|currently) installed)\b'
    - '\b(?:CUDA|cuDNN|ROCm|oneAPI|PyTorch|[Tt]orch|[Tt]riton|Python|[Tt]ransformers|[Nn]um[Pp]y|GCC|gcc|glibc|CMake|driver|[Mm]ac[Oo][Ss]) ?(?:version )?(?:>=? ?|==)?v?\d[\d.]*\+? (?:or \w+ )?is (?:required|needed|too (?:old|new)|not supported)'
    - '(?i)(?:must|should|needs to) be (?:>=?|at least|newer than) ?v?\d+\.\d+\.\d|\b(?:driver|compiler|runtime|library|package|installation) (?:\S+ )?is (?:too old|outdated|out of date)|\d\.\d+,? (?:which )?is too old|\bVersion=\d.* Version=\d|\bsupported on macOS \d|installed version of \S+ is .*\bbut\b'
    - '(?i)\A.*(?:\brequires? (?:an? )?[a-z][\w.-]+ (?:version )?(?:v?\d[\d.]*\+? or (?:later|newer|higher|above)|>= ?[1-9]\d*\.\d+\.\d)|\bbut (?:the )?installed \S+==|\brequires? matching .*versions|\btry upgrading\b)'
  unless:
    - *comparison
    - 'operator \S+ to ONNX opset version'
  why: Two parts that must fit each other were installed or updated apart.
  next:
    - >-
      Install versions that fit what the message asks for. If the job already does, print the version and path in
      the failing process, since another copy may come first.
    - when: {text: '(?i)\A.*plug-?in'}
      do: A plug-in is built for one release of its framework. Its release notes say which.
  owner: environment
  examples:
    - 'AssertionError: this pass requires Python 3.11'
    - message: 'RuntimeError: The MPS backend is supported on MacOS 12.3+.'
      source: https://github.com/fastai/fastbook/issues/671
    - 'RuntimeError: module compiled against API version 0x10 but this version of numpy is 0xe'
    - 'XlaRuntimeError: INVALID_ARGUMENT: Mismatched PJRT plugin PJRT API version (0.2) and framework PJRT API version 0.38).'
  counterexamples:
    - 'ValueError: conversion from int64 to str is not supported'
    - 'ValueError: sampling requires temperature > 0.0'

- id: model-files-do-not-fit
  category: other
  priority: -1
  general: true
  title: A model's files do not fit the library that loads them
  match:
    - '\A.*(?:unknown (?:model architecture|pre-tokenizer type)|Unrecognized (?:configuration class|model in)|Tokenizer class \w+ does not exist|any variant of untagged enum|Error\(s\) in loading state_dict|wrong number of tensors|does not recognize this architecture|missing tensor '')'
  unless: *comparison
  why: >-
    The model is newer than the library, its folder is incomplete, or it is loaded with the class of another kind
    of model.
  next:
    - >-
      Compare the installed library with the version that wrote the model, which its configuration often states.
      If they agree, check the class and the model's revision.
  owner: model or environment
  examples:
    - 'llama_model_load: error loading model: unknown model architecture: ''qwen3'''

- id: value-rejected
  category: other
  priority: -5
  general: true
  title: A function checked a value and refused it
  match:
    - '\A(?:\[rank\d+\]: )?ValueError: .*(?i:\b(?:must|should|can ?not|can.t|invalid|(?:un)?expect|requires?|needs?|only|ha(?:s|ve) to|make sure|mismatch|illegal|not (?:an? )?valid|(?:not|n.t) match))'
    - '\A(?:\[rank\d+\]: )?[\w.]*(?:Runtime|Argument|Usage|Input\w*|Config\w*|Parameter)Error: .*(?i:\b(?:must|should|expect(?:s|ed|ing)?|requires|(?:needs?|ha(?:s|ve)|supposed) to be)\b|\binvalid \w)'
  why: >-
    The last frame holds the check, and the value was made or set before it. If the test once passed, either the
    check or the value is new, often through an updated package.
  next:
    - >-
      Compare the version of the package that raised it with the last good run. If it is the same, follow the
      value up the traceback.
  owner: caller
  examples:
    - 'ValueError: The name must be unique'
    - 'RuntimeError: Expected input_lengths to be sorted'
  counterexamples:
    - 'RuntimeError: the job went wrong'

- id: assumption-stated
  category: other
  priority: -5
  general: true
  title: An assertion states a condition that does not hold
  match:
    - '\A(?:\[rank\d+\]: )?AssertionError: .*(?i:\b(?:must|should|can.?not|can.t|(?:un)?expect|requires?|needs?|only|mismatch|invalid|missing|never|not\b|no \w|is None)|n.t \w| (?:[=!]=|[<>]=?) )'
    - '\A.*(?:\.(?:cc|cpp|c|jl):\d+: FAIL|Test Failed at \S+:\d|ASSERTION at \S+:\d|Check failed \()'
    - '\A[^\n]*: (?:error|Failure):?\s+(?:Value of: |Expected equality of these values)'
    - '\A(?:\S+:\d+:|\S+\(\d+\):) (?:FAILED:|Failure$|(?:fatal )?(?:error|ERROR): (?:in "|(?:CHECK|REQUIRE)\w*\())'
    - '\A\w+Error: (?:\S+ )?(?i:(?:sanity |consistency |internal )?check failed|assert(?:ion)? (?:fail|error)|(?:pre|post)condition|invariant)'
    - 'Expected equality of these values:|\bCHECK_(?:EQ|NE|[LG][ET])\(.*\) failed'
  unless: *comparison
  why: >-
    In a test, an assertion checks a result. In a library it guards an assumption of the authors, so it shows a
    bug there, or an input or version that they did not foresee.
  next:
    - See whose code the last frame is, and read the condition there, which the message may only paraphrase.
    - when: {runner: pytest}
      do: Rerun with --showlocals --tb=long for its values.
  owner: the project at the last frame
  examples:
    - message: 'AssertionError: len(index) == len(stride)'
      source: https://github.com/pytorch/pytorch/issues/185405
    - "a_test.cpp:12: FAILED:\n  REQUIRE( a == b )"

# The state of a process

- id: used-before-setup
  category: other
  priority: -2
  general: true
  title: Something is used before it was set up
  match: '\A.*(?i:(?:not|n.t|never) (?:yet |been |properly )*(?:initiali[sz]ed|fitted|started|configured|loaded|set up|been set|built|running|called|populated)|(?:is|are|was|were) not set\b|\buninitiali[sz]ed|(?:call|run) \S+ (?:first|before)|must be called (?:before|after|first|within|inside)|no (?:current|running|active) (?:event loop|\w+))|\A[\w.]*NotFittedError'
  unless: *comparison
  why: >-
    The step that sets it up was left out or failed, ran in another process or thread, or was undone by an earlier
    test.
  next:
    - >-
      Look for an earlier error in the same process. With none, find the call that sets it up, and see why this
      path misses it.
  formerly: *rule-of-use
  owner: test or caller
  examples:
    - message: 'AssertionError: pipeline model parallel group is not initialized'
      source: https://github.com/vllm-project/vllm/pull/6546

- id: state-left-over
  category: other
  priority: -2
  general: true
  title: Something has already been started, ended or defined
  match:
    - '\A.*(?i:already (?:been |being )?(?:initiali[sz]ed|started|running|enabled|active|registered|defined|exists?|set\b|used|in use|called|closed|terminated|finished|stopped|shut|freed|destroyed|released|added|loaded|reduced|executing|serving)|only be (?:called|started|initiali[sz]ed|set|used) once|(?:called|registered|initiali[sz]ed) (?:twice|more than once)|(?:is|was|been) (?:closed|shut ?down|destroyed|freed))'
    - '\A[\w.]+: (?i:duplicate \w|.* already (?:has|in) )'
  unless: *comparison
  why: Two callers do what may be done only once, or an earlier test, retry or import left its state behind.
  next:
    - Run the test alone. If it passes, an earlier test left the state; if not, find the first of the two callers.
  owner: test or caller
  examples:
    - 'RuntimeError: Profiler is already enabled on this thread'

- id: wrong-thread
  category: other
  priority: -1
  general: true
  title: A call was made from a thread or event loop that may not make it
  match:
    - '\A.*(?:(?:only works|only be \w+) (?:in|on|from) (?:the )?main thread|main thread is not in main loop|created in a thread can only be used|from a running event loop|(?:attached|bound) to a different (?:event )?loop|in a different task|used inside a task)'
  unless: *comparison
  why: >-
    Signal handlers, windows, database connections and futures belong to one thread or loop. A test runner or a
    plugin can change which one runs the test.
  next:
    - Run the test alone, without parallel workers. If it still fails, see where the object was made.
  owner: test or caller
  examples:
    - 'ValueError: signal only works in main thread of the main interpreter'

- id: entry-missing
  category: other
  priority: -4
  general: true
  title: A look-up found no such entry
  match:
    - '\A(?:\[rank\d+\]: )?(?:[\w.]*(?:Key|Lookup)Error: (?:[(<"\[A-Za-z]|''[^''\n]{4}|\d+ \w)|ValueError: .*(?:is not in|not in (?:list|index|tuple)|substring not found))'
    - '\A[\w.]*Error: .*(?i:not (?:found|present) in|does(?: not|n.t) exist|(?:not|n.t|failed to|unable to) find|nonexistent|no longer exists|missing (?:key|column|field|entry))'
    - '\AKeyError: \d{5,}$'
    - '\A[\w.]*Error: .*(?i:\b(?:is|are) missing\b|: missing \w|not listed in|(?:not|n.t) able to (?:locate|find))'
    - '\A[\w.]*Error: (?i:missing \w|found no \w|no (?:\S+ ){1,4}found\b|.*(?:has no (?:\w+ ){1,4}(?:named|with name)|'' not found))'
  unless: *comparison
  why: The failing line only reads the entry. Its writer is of another version, did not run, or names it another way.
  next:
    - >-
      Print the entries at the last frame, and find what should add this one. If that is another package or a
      saved file, compare its version with the reader's.
  owner: the project at the last frame
  examples:
    - 'KeyError: (2, 3)'
    - 'ValueError: list.remove(x): x not in list'
    - 'RuntimeError: Missing cached probabilities for the request'

- id: index-invalid
  category: other
  priority: -4
  general: true
  title: An index does not fit what it is applied to
  match: '\A(?:\[rank\d+\]: )?[\w.]*Index(?:ing)?Error: '
  why: The index and the container were made apart, and one has changed its size, its axes or its type.
  next:
    - Print the index, with its type, and the container's size at the last frame.
  owner: caller
  examples:
    - 'IndexError: arrays used as subscripts must hold integers'

- id: attribute-unavailable
  category: other
  priority: -4
  general: true
  title: An attribute cannot be read or set
  match: '\A(?:\[rank\d+\]: )?[\w.]*AttributeError: |\A.* has no attribute '
  why: The object is of another class or version than this line was written for, or it is not fully made yet.
  next:
    - Print the object's type at the last frame, and search the installed source of that class for the attribute.
  owner: caller
  examples:
    - 'AttributeError: cannot assign module before Module.__init__() call'

- id: invariant-broken
  category: other
  priority: -2
  general: true
  title: The code reached a state that its authors thought impossible
  match: '\A.*(?i:should (?:never|not) (?:happen|be reached|reach|get here)|shouldn.t (?:happen|get here)|\bunreachable\b|internal (?:error|assert)|please (?:report|file|open) (?:this|a bug|an issue)|this is (?:likely |probably )?a bug)'
  unless: *comparison
  why: >-
    It is a bug in the code at the last frame, or an input that it was not written for. An earlier error can
    lead here too.
  next:
    - Search that project's issues for the message. If there is none, cut the input down and report it.
  owner: the project at the last frame
  examples:
    - 'RuntimeError: Internal error: the cache has no root'

- id: gpu-call-failed
  category: runtime
  priority: -1
  general: true
  title: A call to a GPU's runtime or to one of its libraries failed
  match:
    - '\b(?:CUDA|Cuda|CUDNN|CUBLAS|HIP|ROCm|MUSA|CANN|NPU|ACL|Metal|Vulkan|DirectML|TensorRT|CUPTI) (?:\w+ )?(?:[Ee]rror|failure)\b|\b(?:cuda|hip) runtime error|GPUassert: |Got CU|Error in function .\w+.\s+at \S+\.cu'
    - '\b(?:CUDA_ERROR|HSA_STATUS_ERROR|VK_ERROR|(?:CU|HIP)(?:BLAS|DNN|SOLVER|SPARSE|RAND|TENSOR)_STATUS)_[A-Z]|\b(?:cuda|hip)Error[A-Z]|\b(?:roc[a-z]+_status_|miopenStatus)\w|\bvk::\w+Error'
    - '\b(?:cu|cuda|hip|nvml)[A-Z]\w+(?:\(\))? (?:failed|returned)|(?:error from|call to) (?:cu|hip)\w*[A-Z]|\bNVML_SUCCESS|thrust::system'
    - '(?i:(?:cutlass|cudnn|cublas\w*|miopen|flashinfer|nvml) (?:\w+ )?(?:error|failed)|(?:kernel|GEMM) (?:launch|execution) fail|fail(?:ed)? to (?:launch|run) (?:\w+ ){0,3}(?:kernel|gemm))|valid cuDNN algorithm|get convolution algorithm|: Error Internal$'
    - '(?i:(?:unable|failed) to (?:start|create|initialize) (?:an? |the )?(?:CUDA|HIP|cu[a-z]{3,6}\b)|failed to (?:encode tensor map|initialize the TMA)|CUDA graph capture failed|capture cuda graph failed: .*(?:kernel|GEMM))'
    - '\A.*(?:Check failed:? .*(?:(?:cuda|hip)Success|CU[A-Z]+_(?:STATUS_)?SUCCESS)|RET_CHECK failure \(\S*/gpu/|fail(?:ed|ure).* at \S+\.(?:cuh?|hip):\d|Error: \S+\.(?:cuh?|hip)\(\d+\): |\b(?:Cuda|CUDA|Cu[a-z]+|CU[A-Z]+|Hip)(?:API|Driver|Runtime)?Error: |\b(?:acl(?:nn|rt)|vk|gpu|clEnqueue)[A-Z]\w+(?:\(\))? (?:failed|returned)|VK_ERROR_|VUID-Vk)'
    - '(?i)\A.*(?:\b(?:blas|cudnn|cublas|cufft|cusolver|dnn) (?:\w+ ){0,2}(?:launch|call|execution) fail|(?:failed to|could not|unable to) (?:create|synchronize|record|enqueue|copy|submit|execute|launch|query) (?:\S+ ){0,3}(?:cuda|gpu|cudnn|cublas|cufft|hip|command (?:queue|buffer|list))\b|command buffer (?:execution )?(?:failed|exited with error))'
    - '(?i)\b(?:cutlass|(?:cu|hip|roc)(?:blas|dnn|fft|solver|sparse|rand|tensor)|miopen|nvjpeg|nvdec|nvenc|npp[is]|hsa)\w*(?:\(\))?:? (?:(?:api|call|kernel|gemm) ){0,2}(?:failed|failure|error|cannot run|returned (?:an error|status|error|-?\d))'
    - '(?:(?i:\b(?:cuda|hip|GPU|XPU|DML|DirectML))[ _](?i:(?:call|kernel|runtime|driver|api|operator|check) )+(?i:fail|error)|\b(?:CUDA|HIP|CL|ZE)_CHECK\w* failed|\b(?:GPU|XPU) error\b|\b(?:cuda|hip)[A-Z]\w+(?:\(.*\))?: (?:invalid|unknown|operation)|\berror (?:during|in) kernel (?:execution|launch))'
    - '\b(?:NVJPEG_STATUS|MFX_ERR|VA_STATUS_ERROR)_[A-Z]|\bNPP_\w+_ERROR\b|\bsynStatus[= ]\d|\b(?:drm_intel_\w+|DRM_IOCTL_\w+|drmIoctl)\W* fail|\[GPU\] .*error code: -\d|\w failed with error:? (?:invalid (?:configuration )?argument|invalid resource handle|operation not)'
    - '(?i)\bcan(?:not|.t) (?:create|synchronize|enqueue|submit|launch) (?:\S+ ){0,2}(?:cuda|gpu|hip) (?:stream|event|context|kernel|queue)'
    - '(?i)\b(?:(?:could ?not|couldn.t|can ?not|can.t|unable to|failed to)|error(?: while| when)?) (?:enqueu|launch|submit|synchroni[sz]|map|unmap)\w* (?:an? |the )?(?:(?:OpenCL|SYCL|[GX]PU|CUDA|HIP|device) (?:kernel|buffer|queue|stream|memory)|kernel\W*(?:-?\d+)?$|device\W*$)|\b(?:OpenCL|SYCL|[GX]PU|CUDA|HIP|MPS) (?:kernel|graph|queue|command buffer) (?:\w+ )?(?:failed|error)|\b(?:memcpy|copy) (?:from |to )?(?:device|host|[GX]PU) (?:to|from) (?:device|host|[GX]PU) failed'
    - '\bcl::Error: cl(?:Enqueue|Create|Set|Get|Finish|Wait)|in the GPU plugin|MODULE:PT_\w+ Exception|The Inner error is reported as above|\bdevice failed \(-\d|Failed to sync surface'
  unless:
    - *comparison
    - '(?i:link step|code object build) failed'
  why: >-
    The message names the call that noticed the error. The usual causes are a build that does not fit the GPU or
    its driver, full memory, an earlier kernel's fault, and arguments that the call refuses.
  next:
    - >-
      Run the test alone with a small input on an idle card. If that fails too, check that this build supports the
      GPU and its driver; if not, suspect the sizes, the memory or an earlier test.
    - when: {backend: cuda}
      do: With CUDA_LAUNCH_BLOCKING=1, the traceback shows the call that fails first.
    - when: {backend: rocm}
      do: With AMD_SERIALIZE_KERNEL=3, the traceback shows the call that fails first.
  owner: runtime or library
  examples:
    - message: 'CUDA error (/__w/xformers/xformers/third_party/flash-attention/hopper/flash_fwd_launch_template.h:188): invalid argument'
      source: https://github.com/Dao-AILab/flash-attention/issues/1763
    - message: 'RuntimeError: HIPBLAS_STATUS_NOT_SUPPORTED'
      source: https://github.com/pytorch/pytorch/issues/150016
    - 'RuntimeError: Check failed: (status == cudaSuccess) is false'

- id: model-runtime-failed
  category: runtime
  priority: -4
  general: true
  title: An inference runtime could not compile or run the model
  match:
    - 'Exception from src[/\\](?:inference|plugins)|\[ONNXRuntimeError\] : \d+ : (?:FAIL|RUNTIME_EXCEPTION|EP_FAIL|ENGINE_ERROR)|Non-zero status code returned while running|(?:Xla|Jax)RuntimeError: (?:INTERNAL|UNKNOWN)|\[ ?GENERAL_ERROR ?\]|\[E:onnxruntime:|OnnxRuntime\w*Exception|errors_impl\.(?:Internal|Unknown)Error|\[TRT\] \[E\]'
  unless: *comparison
  why: >-
    OpenVINO, ONNX Runtime and XLA pass an error on through several layers. The first words name only the layer,
    and the reason comes last.
  next:
    - >-
      Read the end of the message, then run the same model and input on the CPU. If that fails too, suspect the
      model or the input; if not, the device's plug-in or its driver.
  owner: the runtime or the model
  examples:
    - message: '[ONNXRuntimeError] : 1 : FAIL : Non-zero status code returned while running BatchNormalization node.'
      source: https://github.com/deepinsight/insightface/issues/2188

- id: transport-failed
  category: distributed
  priority: -1
  general: true
  title: A library that connects the ranks reported an error
  match:
    - '\b[NR]CCL WARN |[NR]CCL communicator was aborted|\bnccl[A-Z]\w+(?:\(.*\))? failed|\bsocket(?:Start|Poll)Connect: |gloo[/\\]transport|HorovodInternalError|\bUC[XC] +ERROR|\bNIXL_ERR_|\bnixl\w+Error|(?i:nvshmem\w* .*(?:fail|error))|\bibv_\w+.* failed'
    - '\b(?:ORTE|PRTE|PMIX|OPAL)[ _](?:ERROR|was unable|has lost)|\bMPI_ABORT was invoked|\bHYD[A-Za-z_]+ \(|\bRendezvous(?:Closed|State)Error|\bfi_(?:getinfo|domain|endpoint)\b.*(?:fail|No data)'
    - '\bMPI_ERR_[A-Z]|\bPMIx?_\w+ failed|(?i:\b(?:(?:failed|unable) to connect|lost (?:the )?connection) (?:to|with) (?:rank|peer) \d|Error: (?:monitored )?barrier failed|(?:transfer engine|coordination service)\b.*\bfailed)'
  unless: *comparison
  why: >-
    At start-up, the ranks cannot reach each other, or chose a network interface or a path between cards that
    does not work. Later, it usually means that another rank died first.
  next:
    - Read the earliest error of any rank.
    - when: {text: '(?i)nccl'}
      do: >-
        If this is the earliest, NCCL_DEBUG=INFO shows the interface and the transport that were chosen.
        NCCL_SOCKET_IFNAME sets the interface.
    - when: {text: 'gloo'}
      do: If this is the earliest, set GLOO_SOCKET_IFNAME to an interface that all ranks share.
  owner: test or environment
  examples:
    - message: 'graph/topo.h:230 NCCL WARN Could not find NET with id 0'
      source: https://github.com/NVIDIA-NeMo/Run/issues/266
    - 'MPI_ABORT was invoked on rank 1 in communicator MPI_COMM_WORLD'

- id: no-back-end-fits
  category: unsupported
  priority: -1
  general: true
  title: This build or device has no back end or feature for the request
  match:
    - '(?i)\A.*(?:\bno (?:compatible|suitable|supported|usable|viable|valid|available) (?:\w+ )?(?:back.?end|kernel|implementation|engine|algorithm|provider)|\bno (?:back.?end|kernel|implementation)s? (?:is |was )?(?:found|available|registered) for|(?:invalid|unknown|unrecogni[sz]ed) accelerator|only (?:defined|available|implemented|works|supported) (?:for|on|with) (?:the )?(?:CPU|GPU|TPU|Linux)|\b[CG]PU.only\b|\b(?:\w*Tensor|support|back.?end|feature|extension) (?:is |was )?(?:not enabled|disabled)|not enabled (?:in|for) this build|not (?:included|available) in this build)'
    - '\A.*(?i:\b(?:not available|unavailable|cannot (?:be used|run)|can.t run|does not work) (?:on|for) (?:the |this |your |current |an? )*(?:\w+ )?(?:device|platform|hardware|back.?end|GPU|CPU|Windows|macOS|ROCm|MPS)|\b(?:built|compiled) without \w+ support|\bno (?:\w+ ){1,2}(?:rule|kernel|implementation|lowering|converter) (?:is |was )?(?:defined|registered|found|available)? ?for\b|not yet (?:available|compatible)|\bno kernel found|\bhas no kernel\b|(?:not|n.t) (?:have|find) an? (?:\w+ )?implementation)'
    - '\A.*(?:\bUNIMPLEMENTED: |\b(?:Unimplemented|NotSupported|Unsupported\w*|OpNotImplemented)(?:Error|Exception)\b|\bov::NotImplemented|No OpKernel was registered)'
    - '(?i)\A.*(?:\b(?:device|GPU|hardware|platform|CPU) (?:does(?: not|n.t) have|lacks|has no) (?:\w+ ){1,2}(?:support|capabilit|instructions|extension)|requires? (?:native )?hardware support|\bno (?:kernel|implementation) (?:for|of) \S.* (?:on|for) (?:th\w+ )?(?:device|[GXC]PU|CUDA|backend)|\bhas no (?:[GXC]PU|CUDA|SYCL) (?:kernel|implementation)|missing (?:implementation|kernel|lowering) for (?:op|aten)|not (?:in|among) the (?:list of )?supported (?:devices|platforms|backends)|\[GPU\] .*(?:not supported|unsupported))'
    - '\A.*operator \S+ to ONNX opset version \d+ is not supported'
    - '(?i)\A.*(?:\brequires? (?:an? )?(?:GPUs? with sm_?\d|(?:Blackwell|Hopper|Ampere) GPU)|\b(?:Blackwell|Hopper|Ampere) GPU (?:\S+ )?(?:is )?required|no supported (?:CUDA|GPU) architecture)'
  unless:
    - *comparison
    - 'CPU-only machine'
  why: >-
    What a package can do depends on the device, on its version, on how it was built and on the optional packages
    beside it.
  next:
    - >-
      Read the condition at the last frame, for the device, dtype or option that rules this case out. Then see
      whether another release or an optional package has it.
  owner: caller or environment
  examples:
    - 'ValueError: You selected an invalid accelerator name: `accelerator=''xpu''`.'
    - 'ValueError: No compatible backend found for layer lm_head'
    - 'BufferError: INVALID_ARGUMENT: Python buffer protocol is only defined for CPU buffers.'
    - 'RuntimeError: torch.cuda.sparse.FloatTensor is not enabled.'

- id: device-source-rejected
  category: kernel-build
  priority: -1
  general: true
  title: A compiler rejected the source of a GPU kernel
  match:
    - '\A.*(?:\.(?:cuh?|hip|cl|metal|sycl)(?:\(\d+\)|:\d+(?::\d+)?): (?:catastrophic |fatal )?error:|errors? detected in the compilation of|\b(?:nvcc|nvlink|fatbinary) (?:error|fatal)\b|Unsupported gpu architecture|error: (?:invalid target ID|cannot find ROCm device library)|program_source:\d+:\d+: error)'
  unless: *comparison
  why: >-
    The source does not fit this compiler, these headers or this target, or a template was given values that it
    refuses.
  next:
    - when: {text: 'static.assert'}
      do: >-
        A static assertion refuses values that are fixed at compile time. The "instantiation" lines below it show
        them.
    - >-
      Start from the first error. If the source has not changed, compare the version of the compiler and its
      target with the last good build.
  owner: kernel or toolkit
  examples:
    - 'fp8_gemm.cuh(103): error: static assertion failed with "Misaligned barriers"'

- id: launch-too-large
  category: resource-limit
  priority: -1
  general: true
  title: A launch is over a limit of the device
  match:
    - '(?i)\A.*(?:\bgrid(?:[ _]?(?:size|dim)\w*)?(?:\.[xyz]|\[\d\])?\b.*\b(?:6553[56]|2147483647)\b|\b(?:grid[ _]?dim\w*|launch grid|threads per (?:block|threadgroup)|threadgroup (?:size|memory)|number of (?:thread )?blocks)\b.*(?:exceed|too (?:large|big|many)|(?:must|should) be (?:less|<|at most))|too many (?:threads per block|blocks in (?:the )?grid))'
    - '(?i)\A.*(?:\b(?:requested|uses?|needs?) too (?:much (?:shared|local|scratch) memory|large (?:a )?(?:team|block|work.?group|tile))|\btoo many registers|(?:kernel|launch|Parallel\w+<).*(?:insufficient (?:shared|local) memory|requires \S+ (?:\w+ )?of (?:shared|local) memory)|parameter space overflowed)'
    - '(?i)\A.*\bexceeds? (?:the )?available (?:shared|local) memory'
  unless: *comparison
  why: >-
    What a launch needs follows from its input and its block sizes, so small cases often pass. The limit differs between devices, and
    between the dimensions of a grid.
  next:
    - Find which size of the input, or which setting of the kernel, the quantity follows. Lower it, or split the work.
  owner: kernel
  examples:
    - 'RuntimeError: grid should be less than 65536'

- id: gpu-start-failed
  category: environment
  priority: -1
  general: true
  title: A GPU's driver or runtime could not be started
  match:
    - '(?i)\A.*(?:\b(?:level.zero|CUDA(?: driver)?|HIP|HSA|ROCm|OpenCL|SYCL|NVML|Vulkan|[GX]PU(?: driver| runtime)?) init(?:iali[sz]ation)? (?:fail|error)|(?:failed to|unable to|could not|cannot) init(?:iali[sz]e)? (?:the )?(?:level.zero|CUDA|HIP|HSA|ROCm|OpenCL|SYCL|NVML|Vulkan|[GX]PU|backend .(?:cuda|rocm|gpu|sycl|xpu|tpu))\b|\b(?:zes?|cu|hip)Init\b.*(?:fail|error)|failed call to cuInit|devices? (?:is|are|is/are) busy|CUDA unknown error|system not yet initialized|couldn.t communicate with the NVIDIA driver|could not select device driver|ROCk module is NOT loaded|Unable to open /dev/kfd)'
    - '\A.*(?:nvidia-container-cli: |\bNo [GX]PU(?:/TPU| devices)? (?:can be |was |were )?(?:detected|found)|\b(?:CUDA|GPU|OpenCL|Vulkan) (?:driver|runtime|platform)s? (?:is |was )?not (?:found|installed))'
    - '(?i:(?:failed to|unable to|could not|cannot) (?:init(?:iali[sz]e)?|open) (?:the )?(?:DRM device|VA-?API|(?:\w+ ){0,3}back.?end \W?device\W+[GXN]PU))|Error at driver init'
    - '(?i)\b(?:could ?not|couldn.t|can ?not|can.t|unable to|failed to) (?:init(?:iali[sz]e)?|load|open) (?:the )?(?:(?:Intel |OpenCL |Vulkan |[GN]PU )+(?:driver|plug-?in|ICD|runtime|backend)|NVML\b|(?:Myriad|[GXNH]PU) device)|\b(?:could ?not|couldn.t|can ?not|can.t|unable to|failed to) get (?:the )?(?:number of (?:\w+ )?(?:devices|[GX]PUs)|device count)|\b[GXN]PU driver (?:is )?(?:missing|not loaded)'
    - '\bBackend ''(?:xpu|sycl|cuda|rocm|gpu|tpu)'' failed to initialize|\bDevice creation failed: -|option ''init_hw_device''|Error creating an? MFX session|_drv_video\.so init failed|MESA-LOADER: failed|libGL error: failed to load driver'
  unless: *comparison
  why: >-
    The process cannot open the card, another holds it, or the driver does not fit its libraries, as after an
    update with no reboot.
  next:
    - >-
      Run the smallest GPU program in a new process, as the job's user and in its container. If that fails too,
      the machine is at fault and not the test.
    - when: {text: '\bbusy\b'}
      do: See which processes hold the card, and whether its compute mode is exclusive.
    - unless: {text: '\bbusy\b'}
      do: If that works, see whether this process was forked after it had used the GPU.
  owner: environment
  examples:
    - 'zeInit: Level Zero initialization failure'
    - 'THCudaCheck FAIL file=THCStream.cpp line=40 error=46 : all CUDA-capable devices are busy or unavailable'
    - 'nvidia-container-cli: initialization error: load library failed'

- id: device-not-found
  category: environment
  priority: -1
  general: true
  title: The code did not find the GPU or other device that it needs
  match:
    - '(?i)\b(?:no|zero|found 0|0 available) (?:[\w/,.-]+ ){0,4}?(?:[GXTNH]PUs?|accelerators?|(?:graphics|display|gpu) (?:adapter|card)s?)(?: (?:device|resource|hardware)s?|\(s\))? (?:(?:is|are|was|were|could be|can be|has been|have been) )?(?:found|available|detected|discovered|present|visible)\b'
    - '(?i)\bno (?:(?:[\w/,.-]+ ){0,4}(?:[GXTNH]PU|CUDA|MPS|Vulkan|SYCL|OpenCL|HIP|ROCm|Metal|Intel|VA|compatible|capable|suitable|usable|supported|matching) (?:device|platform|adapter|display)s?|devices?) (?:(?:is|are|was|were|could be) )?(?:found|available|detected|discovered)\b'
    - '(?i)\b(?:[GXTNH]PUs?(?: device)?|accelerator|(?:CUDA|MPS|SYCL|OpenCL|Vulkan|Level.Zero) (?:device|platform)s?)(?:[ :]\d)? (?:(?:is|was|are|could) )?(?:not (?:be )?(?:found|detected|available|present|visible)|does not exist)\b'
    - '(?i)(?:\bnot|cannot|n.t|failed to|unable to) (?:find|detect|see|acquire) (?:any |an? |the )?(?:\w+ ){0,2}(?:[GXTNH]PUs?|accelerators?)(?: devices?)?(?:\W*$|[.,!?] | (?:on|in|with|for|to) )'
    - '(?i)\bthere (?:is|are) no (?:\w+ )?[GXTNH]PUs?\b|\b(?:found|detected|have) (?:0|no) (?:\w+ )?[GXTNH]PUs?\b|\b0 (?:[GX]PU|device)s (?:are )?(?:available|found|detected)|\b(?:device|[GX]PU).count(?:\(\))? (?:is|returned|=) (?:0|zero)\b'
    - '\A.*(?:\b[Dd]evice not found(?:[^ ,]|$)|Device acquire failed|determine the device handle for GPU|\.jl (?:is )?not functional|Invalid CUDA .device=|but available devices are|torch\.(?:cuda|xpu)\.is_available\(\) (?:should be True|is False|return(?:s|ed) False))'
    - '(?i)\b(?:device|[GX]PU)[ _](?:index|id|ordinal)\W{1,3}\d+\W? (?:is )?(?:out of range|invalid|not (?:valid|available|found))'
    - '(?i)\b(?:no visible [GXTNH]PU|(?:system|machine|host|node|runner) (?:does(?: not|n.t) have an?|has no) (?:\w+ )?[GXN]PU|(?:could ?not|couldn.t|can ?not|can.t|unable to|failed to) (?:find|found|detect) any (?:\w+ )?devices?\W*$|no \S+ (?:or \S+ )?platforms? found|Error: (?:(?:this )?\w+ ){1,2}(?:requires|needs) an? (?:\w+ )?[GX]PU\W*$|\b[GX]PU (?:is )?required\W*$|Error: (?:: )?invalid (?:device|[GX]PU) (?:id|index)\W*$)'
    - '(?i)\A\w+: (?:no (?:cuda|xpu) available|.*\brequires? (?:a visible (?:\w+ )?[GX]PU|(?:[2-9]|two|multiple|more than one) [GX]PUs?\W*$))'
  unless:
    - *comparison
    - '(?i)\bno [GX]PU (?:memory|kernel)|[GX]PU\W* not found in '
  why: >-
    The machine has no such device, the process cannot see or open it, or the code looks only for another
    maker's.
  next:
    - >-
      List the devices with their maker's tool, as the job's user and in its container. If this one is absent,
      check the driver and what the container was given, or skip the test on such runners.
    - >-
      If it is listed, look for a variable that hides it, another process that holds it, and a package that was
      built for other hardware.
  owner: environment or test
  examples:
    - 'RuntimeError: Unable to proceed, no GPU resources available'

- id: native-code-stopped
  category: crash
  priority: -1
  general: true
  strikes_anywhere: false
  title: Native code stopped at one of its own checks
  match:
    - '^[A-Z]+_ASSERT: \S+:\d|\bGGML_ABORT\b|ggml[\w/\\-]*\.\w+:\d+: fatal error|^F\d{4} [\d:. ]+\S+:\d+\] |: F \S+:\d+\] |thread ''.*'' (?:\(\d+\) )?panicked at|\bPanicException: '
    - 'failed assertion [`''"]|Assertion failed: \(.*\), function |^panic: |A fatal error has been detected by the Java|(?:Thread|Memory|Leak|UndefinedBehavior)Sanitizer: |^\S+:\d+:\d+: runtime error: |^Fortran runtime error: |^forrtl: severe|Terminating app due to uncaught exception'
    - '\bKokkos::abort\b|\A\W*Assertion failed!|^ASSERT(?: failure in|: ").* file |Program aborted due to an unhandled|SUMMARY: AddressSanitizer'
  unless: *comparison
  why: >-
    The library met a case that it does not handle, or an error from the layer beneath it. The file and line name
    the check, in that version of the library.
  next:
    - >-
      Read the lines printed just before, and the condition in the message. If the same input once passed, compare
      the library's version with that run.
  owner: the library in the message
  examples:
    - '/src/ggml/src/ggml-cuda/fattn.cu:12: fatal error'
    - 'thread ''main'' panicked at src/main.rs:2:5:'
    - 'MPSNDArrayScatter.mm:309: failed assertion `Rank of destination array (1) must be greater than or equal to inner-most dimension of indices array (3)'''

# Files, data and other programs

- id: file-not-there
  category: other
  priority: -2
  general: true
  title: A file or folder that the code looks for is not there
  match: '\A(?:[\w.]*(?:FileNotFound|NotADirectory|IsADirectory)Error|.*(?i:no such file|(?:file|path|folder|directory|checkpoint)\b.* (?:not (?:be )?found|does(?: not|n.t) exist)|no .*(?:found|named .*) in (?:the )?(?:folder|directory|path|["'']?/)|(?:not|n.t|unable to|failed to) (?:find|locate|open) .*(?:file|folder|directory|/\w+/)|does not appear to have a file|Repo id must ))'
  unless: *comparison
  why: >-
    The path is wrong for this machine or working directory, or the file was not checked out, installed,
    downloaded or written.
  next:
    - when: {text: 'Repo id must '}
      do: A path that does not exist is taken for the name of a model on the Hub. Check the path, or else the name.
    - >-
      List the folder on the runner. If the file is elsewhere, correct the path; if not, read the output of the
      step that should supply it.
  owner: test or environment
  examples:
    - 'OSError: tiny-model does not appear to have a file named config.json.'

- id: file-call-refused
  category: other
  priority: -4
  general: true
  title: The system or a file library refused a call
  match: '\A(?:OSError|IOError|BlockingIOError|WindowsError): (?:\[(?:Errno|WinError|Error) |(?i:.*(?:read|writ|open|creat|lock|sync)))|\A.*NetCDF: '
  why: The answer depends on the argument, the system and the file system, so the same call can pass elsewhere.
  next:
    - Print the path or handle at the last frame. If a library words the error, compare its version with the last good run.
    - when: {text: '(?i)\A.*(?:lock|busy|in use|NetCDF|not supported|not implemented)'}
      do: Try again in an empty local folder, with no other process using it.
  owner: test or environment
  examples:
    - message: "OSError: [Errno -36] NetCDF: Invalid argument: b'/tmp/a.nc'"
      source: https://github.com/pydata/xarray/issues/1909

- id: variable-asked-for
  category: environment
  priority: -1
  general: true
  title: The code asks for an environment variable
  match:
    - '\A.*(?:(?:[Mm]ake sure|[Ee]nsure) (?:that )?(?:the )?\W?[A-Z]+_[A-Z_]+\S* (?:\w+ ){0,2}is set|(?:[Pp]lease|must|need to) (?:set|export|define) (?:the |an? )?(?:env\w* var\w* \W?[A-Z]{2}|\W?[A-Z]+_[A-Z_]+\S* env)|\. +(?:Please s|S)et [A-Z]+_[A-Z_]+ to (?:the|a|point))'
    - '\A(?:\w+Error: )?\$?[A-Z]+_(?:HOME|ROOT|PATH|DIR) (?:is )?not (?:set|defined)'
  unless: *comparison
  why: The code reads the variable, and did not find the value that it needs.
  next:
    - >-
      Set it in the step that fails, before the program starts. If it is set there already, the hint in the
      message is not the cause.
  owner: environment
  examples:
    - 'Error: No memory modules for the SYCL backend found. Make sure that ZES_ENABLE_SYSMAN=1 is set at run time!'

- id: fetch-failed
  category: environment
  priority: -1
  general: true
  title: A server, registry or package index did not deliver
  match:
    - '\A.*(?:No route to host|TLS handshake|x509: certificate|SSL certificate problem|Host key verification failed|RPC failed; |remote end hung up|dial tcp |toomanyrequests|manifest unknown|ImagePullBackOff|ErrImagePull|Failed to fetch http|Hash Sum mismatch|NO_PUBKEY|DO NOT MATCH THE HASHES|Conda(?:HTTP|SSL)Error|Failed to download metadata|(?i:(?:failed|unable) to (?:download|clone|pull) )|\bE(?:AI_AGAIN|NOTFOUND)\b|50[234] (?:Bad Gateway|Service Unavailable|Gateway Time))'
    - '(?i)\A.*(?:(?:failed|unable|could not|cannot) (?:to )?(?:connect to|reach) \W?(?:https?://)?[\w.-]+\.(?:com|org|io|net|co)\b|certificate (?:has expired|verify failed)|SSLCertVerification|\berror (?:while |when )?downloading|\bdownload(?:ing)? (?:\S+ )?(?:has )?failed)'
    - '(?i:\bHTTP (?:error|status) [45]\d\d while|(?:could ?not|couldn.t|can ?not|can.t|unable to|failed to) (?:clone (?:the )?(?:repo|https?:|git\b)|fetch some objects)|service responded with [45]\d\d)|fatal: (?:early EOF|repository \S+ not found)|Unable to resolve action |outgoing traffic has been disabled'
  unless: *comparison
  why: A passing fault of the network or the server looks the same as a name, key or certificate that has changed.
  next:
    - >-
      Fetch the same thing by hand on the runner, then from another machine. That tells a passing fault from one
      of the runner or of the source.
  owner: environment
  examples:
    - 'error: RPC failed; curl 56 GnuTLS recv error (-9)'
    - 'toomanyrequests: You have reached your pull rate limit.'

- id: job-taken-away
  category: environment
  priority: -1
  general: true
  title: The scheduler ended the job
  match:
    - '\A.*(?:DUE TO (?:PREEMPTION|NODE FAILURE|JOB REQUEUE)|The node was low on resource|[Pp]od .*\b(?:was evicted|Evicted)\b|runner system failure)'
  unless: *comparison
  why: Its machine was needed, short of something or lost. Tests that had not finished have no result.
  next:
    - Run it again. If it ends at the same point, compare what the job uses with what it asks the scheduler for.
  owner: runner
  examples:
    - 'The node was low on resource: ephemeral-storage.'

- id: checkout-lacks-revision
  category: environment
  priority: -1
  general: true
  title: git did not find the repository or revision that the job needs
  match:
    - '\A.*(?:fatal: (?:not a git repository|reference is not a tree|couldn.t find remote ref|bad (?:object|revision)|ambiguous argument|[Nn]ot a valid object name|No names found|[Rr]emote branch \S+ not found|.*no merge base)|not our ref |did not match any file\(s\) known to git)'
    - 'fatal: (?:Invalid revision range|Unable to checkout ''\w+'' in submodule|[Ii]nvalid (?:reference|object name)|unable to read tree)'
  unless: *comparison
  why: >-
    CI usually fetches one commit, without tags, and an archive has no .git at all. A branch may also have been
    deleted or rewritten since the job began.
  next:
    - >-
      Run `git rev-parse --is-shallow-repository` in the step's folder. If it is shallow, fetch more; if not,
      check the folder and the name.
  owner: CI configuration
  examples:
    - 'fatal: reference is not a tree: 0a1b2c3'

- id: package-step-failed
  category: environment
  priority: -1
  general: true
  title: A package could not be built, installed or removed
  match:
    - '\A.*(?:metadata-generation-failed|legacy-install-failure|Cannot uninstall |BackendUnavailable|setup\.py \w+.* (?:failed|did not run)|can.t find Rust compiler|setuptools.scm was unable to detect|/dpkg returned an error|dpkg(?:-deb)?: error|dpkg was interrupted|has no installation candidate|does not have a Release file|configure: error: |LibMambaUnsatisfiable|Conda\w+Error|EnvironmentNameNotFound|npm (?:ERR!|error) )'
    - '\bnothing provides \S+ needed by|ResolvePackageNotFound|ERROR: (?:Invalid requirement|Ignored the following)|\bDepends: \S+ .*but .*(?:to be installed|not installable)|trying to overwrite .* also in package|error: Failed dependencies|Unable to find a match: |E: Version \S+ for \S+ was not found'
    - '(?i:failed to (?:prepare distributions|build `\S+(?:==| @)|build (?:one or more |the |an? )?wheels?\b|install (?:the |some )?(?:\w+ )?(?:package|dependenc|requirement))|can.t be installed because|(?:pip|conda|apt(?:-get)?|uv) install\b.* failed)|(?:wheel|editable|dependencies|metadata \S+) did not run successfully'
    - 'failed-wheel-build|ERROR: Wheel \S+ located at|is not able to compile a simple test|GPG error: |Error: (?i:(?:could ?not|couldn.t|can ?not|can.t|unable to|failed to)) install [\w-]+\W*$'
  unless: *comparison
  why: >-
    No test ran for this. What an installer does depends on the image and on the newest releases, which change
    while the code stays the same.
  next:
    - when: {text: 'setuptools.scm was unable'}
      do: The version is read from git. Check out with tags and history, or set SETUPTOOLS_SCM_PRETEND_VERSION.
    - when: {text: 'metadata-generation|legacy-install|setup\.py|Rust compiler'}
      do: >-
        pip builds from source where no wheel fits this Python and platform. See whether another release of the
        package has one.
    - when: {text: 'configure: error'}
      do: config.log has the compiler's own error.
    - Compare what this step installs with the last good run.
  owner: environment
  examples:
    - 'error: metadata-generation-failed'
    - 'E: Sub-process /usr/bin/dpkg returned an error code (1)'

- id: system-refused
  category: environment
  priority: -1
  general: true
  title: The runner's system refused an operation
  match:
    - '\A.*(?:Operation not permitted|Exec format error|cannot execute binary file|bad interpreter|Stale file handle|Input/output error|Transport endpoint is not connected|Invalid cross-device link|Cannot assign requested address|Argument list too long|AF_UNIX path too long|File name too long|No usable temporary directory|detected dubious ownership|Could not get lock /|index\.lock.: File exists|database is locked)'
    - '(?i)(?:fail(?:ed)?|unable) to allocate (?:an? |any |the )?(?:\w+ )?(?:port|IP|IP address|pty|tty|pseudo.terminal)s?\b'
    - '\A(?:\w*Error: )?(?:Access is denied|EACCES: )'
  unless: *comparison
  why: The answer depends on how the machine or container is set up, so the same code can pass elsewhere.
  next:
    - when: {text: 'Access is denied|EACCES'}
      do: Compare the file's owner and rights with the job's user. On Windows, also see whether it is still open.
    - when: {text: '(?i)to allocate'}
      do: See what holds the ports, addresses or terminals, such as processes or containers left by earlier jobs.
    - when: {text: 'Operation not permitted'}
      do: >-
        File modes are seldom the cause. See which call it is: a container's default capabilities and seccomp
        profile refuse some, as does a file of another owner.
    - when: {text: 'Exec format error|cannot execute binary file|bad interpreter'}
      do: >-
        Check which CPU the program was built for. For a script, check its #! line and its line endings.
    - when: {text: 'Stale file handle|Input/output error|Transport endpoint is not connected'}
      do: Find which file or device it is. If it is on a disk or a network mount, check that mount and the system log.
    - when: {text: 'Invalid cross-device link'}
      do: A rename or a hard link cannot cross file systems. Make the temporary file beside its target, or copy it.
    - when: {text: 'Argument list too long|AF_UNIX path too long|File name too long'}
      do: The limit is fixed. Shorten the path, as with a short TMPDIR, or pass the arguments in a file.
    - when: {text: 'No usable temporary directory'}
      do: See whether the temporary folder is full or read-only. TMPDIR names another.
    - when: {text: 'detected dubious ownership'}
      do: >-
        The checkout belongs to another user, as it often does in a container. Run as its owner, or add it to
        git's safe.directory.
    - when: {text: 'Could not get lock /|index\.lock.: File exists|database is locked'}
      do: See whether another process holds the lock, or one that was killed left it behind.
    - when: {text: 'Cannot assign requested address'}
      do: >-
        See whether this machine has that address. A container often has no IPv6, though localhost may resolve to
        ::1.
  formerly:
    out-of-memory: '(?i)(?:fail(?:ed)?|unable) to allocate (?:an? |any |the )?(?:\w+ )?(?:port|IP|IP address|pty|tty|pseudo.terminal)s?\b'
  owner: environment
  examples:
    - 'OSError: [Errno 116] Stale file handle'
    - 'exec /usr/bin/tool: Exec format error'
    - 'fatal: detected dubious ownership in repository at ''/w'''

- id: runner-lacks-session
  category: environment
  priority: -1
  general: true
  title: The code needs something that a desktop has and this runner lacks
  match:
    - '\A.*(?:no display name|\$?DISPLAY\b.*(?:not set|variable)|(?i:(?:connect to|open) (?:the )?(?:X server|display))|Qt platform plugin|NoSuchDisplay|getpw(?:uid|nam)\(\)|getgrgid\(\)|No username set in the env|cannot find name for (?:user|group) ID|unable to find (?:user|group) \w|Could not determine home directory|input device is not a TTY|Inappropriate ioctl for device|a terminal is required|reading from stdin while output is captured|EOF when reading a line|unsupported locale setting|ZoneInfoNotFoundError|No time zone found with key)'
  unless: *comparison
  why: >-
    A CI job has no screen and no terminal, and a small image may have no entry for the job's user, no locales and
    no time zones.
  next:
    - when: {text: 'no display name|\$?DISPLAY\b.*(?:not set|variable)|(?i:(?:connect to|open) (?:the )?(?:X server|display))|Qt platform plugin|NoSuchDisplay', os: linux}
      do: >-
        Run under xvfb-run, or draw without a screen: MPLBACKEND=Agg for Matplotlib, QT_QPA_PLATFORM=offscreen for
        Qt.
    - when: {text: 'getpw(?:uid|nam)\(\)|getgrgid\(\)|No username set in the env|cannot find name for (?:user|group) ID|unable to find (?:user|group) \w|Could not determine home directory'}
      do: >-
        See whether the image knows the job's user and group. For an id that it lacks, add an entry, or set USER
        and HOME, which Python reads first.
    - when: {text: 'input device is not a TTY|Inappropriate ioctl for device|a terminal is required|reading from stdin while output is captured|EOF when reading a line'}
      do: Find the prompt or the option that asks for a terminal, such as -t of docker run, and turn it off.
    - when: {text: 'unsupported locale setting|ZoneInfoNotFoundError|No time zone found with key'}
      do: Install the locale or the tzdata package in the image.
  owner: environment
  examples:
    - '_tkinter.TclError: no display name and no $DISPLAY environment variable'
    - 'KeyError: ''getpwuid(): uid not found: 1001'''
    - 'the input device is not a TTY'
    - 'locale.Error: unsupported locale setting'

- id: data-not-in-format
  category: other
  priority: -2
  general: true
  title: Data is not in the format that its reader expects
  match:
    - '\A[\w.]*(?:Pars(?:er?|ing)|Scanner|Decode|Unpickling|UnidentifiedImage|Validation|Schema|EOF|Read|YAML)Error\b|\A(?:struct|zlib|binascii|re)\.error'
    - '\A.*(?i:(?:not|n.t|unable to|failed to|error) (?:be )?(?:pars|decod|deseriali[sz])|does(?: not|n.t) match format|bad (?:marshal|magic)|(?:invalid|bad) (?:header|load key|json|isoformat)|malformed|corrupt|\btruncated(?:[^ ]|$| [^t]| t[^o])|error while pars|parsing (?:\w+ ){0,2}failed|unexpected (?:EOF|end of))'
    - '\A.*(?:INVALID_(?:GRAPH|PROTOBUF) : |error loading model|Failed to load model from file)'
    - '\A(?:gzip|tar|unzip|xz|zstd): .*(?:not in gzip format|does not look like a tar|not recoverable|format not recognized)'
  unless:
    - *comparison
    - 'PluginValidationError|Repo id must '
  why: The data is wrong or cut short, or its reader has a bug or is of another version than its writer.
  next:
    - when: {text: '\A[\w.]*(?:Validation|Schema)Error'}
      do: Compare the field in the message with what the installed version of the schema takes.
    - unless: {text: '\A(?:[\w.]*(?:Validation|Schema)Error|re\.error)'}
      do: >-
        Look at the data itself. If it is cut short, an error page or a Git LFS pointer, fetch or write it again;
        if it is whole, compare the reader's version with the writer's.
  owner: caller or environment
  examples:
    - message: 'ValueError: bad marshal data (unknown type code)'
      source: https://github.com/astrofrog/sedfitter/issues/35
    - 'gzip: stdin: not in gzip format'
  counterexamples:
    - 'a.o:(.text+0x1e): relocation truncated to fit: R_X86_64_PC32 against symbol'

- id: labels-conflict
  category: other
  priority: -2
  general: true
  title: The labels, units or time zones of two pieces of data do not fit
  match: '\A(?:[\w.]*(?:Units?|UnitConversion|Dimensionality|Merge|Alignment|InvalidIndex)Error|.*(?i:cannot (?:reindex|align)|duplicate (?:labels|entries|axis|values)|identically-labeled|(?:tz|offset)-(?:naive|aware)|conflicting values for|(?:must be|not) monotonic))'
  unless: *comparison
  why: Such data is combined by its labels and units, and not by position. An earlier step dropped, repeated or changed them.
  next:
    - Print the index or the unit of each side at the last frame.
  owner: caller
  examples:
    - 'ValueError: cannot reindex on an axis with duplicate labels'

- id: solver-gave-up
  category: other
  priority: -2
  general: true
  title: A numerical method did not reach a solution
  match: '\A(?:[\w.]*(?:Convergence|Arpack\w*|Qhull|Solver|NotPSD)(?:Error)?:|.*(?i:(?:not|n.t|failed to) converge|no convergence|optimal parameters not found|maximum number of (?:iterations|function)|infeasible|exactly singular|not positive.(?:semi-?)?definite))'
  unless: *comparison
  why: Near its limit such a method depends on rounding, so another seed, dtype or BLAS can tip it. A NaN in the input does too.
  next:
    - Check the input for NaN, then try float64 and other seeds. If only some fail, the test's problem is ill-conditioned.
  owner: test or solver
  examples:
    - 'RuntimeError: Failed to converge after 50 iterations'

- id: code-not-traceable
  category: other
  priority: -2
  general: true
  title: A tracer or compiler of Python could not handle the code
  match:
    - '\A(?:(?:torch\.(?:_dynamo|_export|export|fx|onnx|jit|_inductor|_subclasses|_functorch)|numba)\.[\w.]+|(?:Typing|Trace|Lowering)Error|BackendCompilerFailed):|\A.*(?:Failed in nopython mode|FakeTensor|\bSymInt\b|while (?:tracing|exporting)|[Aa]ttempt(?:ing|ed)? to trace |ConstraintViolationError|functorch transform)'
    - '\A[\w.]*(?:TorchExport|OnnxExporter|GraphConstruction)Error: '
  unless: *comparison
  why: The code ran on stand-ins for its values, which allow less than the values do.
  next:
    - when: {text: '(?i)\A.*numba|nopython'}
      do: Run with NUMBA_DISABLE_JIT=1. If it passes, this version of Numba cannot type the line in the message.
    - unless: {text: '(?i)\A.*numba|nopython'}
      do: >-
        Run the same call without compiling or exporting. If it passes, rewrite the line that the tracer stops at,
        or try another version or mode of it; if not, that error is the real one.
  owner: the tracer or the traced code
  examples:
    - 'torch.fx.proxy.TraceError: symbolically traced variables cannot be used as inputs to control flow'
    - 'TorchExportError: Failed to export the model with torch.export.'

- id: failure-only-reported
  category: other
  priority: -2
  general: true
  title: The message only reports that something else failed
  match:
    - '\A(?:\w+Error: )?[\w/.-]*test[\w/.-]*(?: \d+/\d+)? failed!|\A(?:Base)?ExceptionGroup: |\A[\w.]*RetryError'
    - '\A.*(?i:failed with (?:exit|return) ?(?:code|status)|non-?zero (?:exit|return)|too many failed tests|\d tests? failed|(?:max(?:imum)?|all) (?:number of |\d+ )?(?:retries|attempts)|after \d+ (?:retries|attempts)|see (?:the )?(?:\w+ ){0,3}above)'
    - '\A.*(?:Capture cuda graph failed|mpirun detected that one or more)'
    - '\A.*(?i:(?:see|check) (?:the )?(?:\w+ ){0,3}logs?\b|process(?:es)? (?:\w+ )?(?:stopped|ended) unexpectedly|following error was raised)'
    - '\A.*(?i:\b(?:server|engine|vllm|service|worker)s? (?:\w+ )?failed to start)'
    - '\A\s*(?:The following tests FAILED|\d+ - \S+ \(Failed\)|\d+/\d+ Test +#\d+: .*\*\*\*Failed|\[ +FAILED +\] |\*+ TEST ''.*'' FAILED|FAILED (?:CONSISTENTLY: |\((?:failures|errors)=))|\A.*(?:Process completed with exit code [12]\b|Error in call to target|Raised an exception during|[Ww]orker failed (?:with error|to boot)|check the stack trace)'
    - '(?i)failed to (?:build|compile) (?:the )?(?:\w+ )?module\b'
    - 'CMake Error at \S+ \(message\):\s+(?:FAIL\b|.*\b(?:[Oo]utput|[Tt]est) .*(?:does not match|differs|failed))'
    - '(?i)\A.*(?:\b(?:\w*core|process|thread|daemon) failed to start|\bexited with (?:exit )?(?:code|status):? [1-9]\d?\b|did not complete successfully)'
    - '\A\W*(?:Failed Tests \(\d|FAIL: \S.* :: )'
  unless: *comparison
  why: A runner or a retry loop raised this afterwards. Different errors lie behind the same words.
  next:
    - Read the output before it, from the first error on.
    - unless: {given: log}
      do: Give triage the job's whole log, which may have that error.
  formerly:
    build-configuration: 'CMake Error at \S+ \(message\):\s+(?:FAIL\b|.*\b(?:[Oo]utput|[Tt]est) .*(?:does not match|differs|failed))'
    environment: 'CMake Error at \S+ \(message\):\s+(?:FAIL\b|.*\b(?:[Oo]utput|[Tt]est) .*(?:does not match|differs|failed))'
    module-build-failure: '(?i)failed to (?:build|compile) (?:the )?(?:\w+ )?module\b'
    kernel-build: '(?i)failed to (?:build|compile) (?:the )?(?:\w+ )?module\b'
  owner: unknown
  examples:
    - message: 'RuntimeError: test_nn failed!'
      source: https://github.com/easybuilders/easybuild-easyconfigs/issues/8878

- id: message-cut
  category: other
  priority: -6
  general: true
  title: Only the start of the message is known
  match: '\A(?:(?:\w+Error: |assert ).*[^\s.]|[A-Z][a-z]+[A-Z]\w*)(?:\.\.\.|…)\z'
  why: pytest cuts a summary line to the width of the terminal, so different errors can look alike here.
  next:
    - Give triage the JUnit report, which has the whole message.
    - when: {runner: pytest}
      do: With -vv, the summary lines stay whole too.
  owner: unknown
  examples:
    - 'AssertionError: Did...'

- id: test-not-set-up
  category: other
  priority: -2
  general: true
  title: pytest refuses the way in which a test is written or collected
  match: '\A.*(?:import file mismatch|ImportPathMismatchError|ScopeMismatch|Fixture ".*" called directly|not found in `markers`|async def functions are not natively|in "parametrize" the number of|[Dd]uplicate parametrization|pytest\.skip outside of a test|''yield'' keyword is allowed in fixtures|attempted relative import|Plugin(?:ValidationError| already registered))'
  why: The test did not begin. What pytest accepts depends on its version, its plugins, and the folder and settings that it starts with.
  next:
    - Compare the header of this session, with its versions, rootdir and plugins, with that of a good run.
  owner: test or environment
  examples:
    - 'ImportError: attempted relative import with no known parent package'

- id: pytest-itself-failed
  category: other
  priority: -1
  general: true
  title: An error was raised in pytest or one of its plugins
  match:
    - '\A\W*INTERNALERROR\b'
  why: It was raised outside any test, and ends the session. Tests that had not run have no result.
  next:
    - when: {text: 'WorkerController|xdist'}
      do: xdist lost track of a worker. Look above for the worker that crashed, or run without -n.
    - when: {runner: pytest}
      unless: {text: 'WorkerController'}
      do: See which plugin or conftest.py the last frames are in, and whether it or pytest was updated.
  owner: pytest or a plugin
  examples:
    - 'INTERNALERROR> KeyError: <WorkerController gw10>'

- id: source-check-failed
  category: other
  priority: -1
  general: true
  title: A linter, formatter or type checker objects to the source
  match: '\.pyi?:\d+(?::\d+)?: (?:error: .*\[[a-z-]+\]$|[A-Z]{1,3}\d{3} )|[Ww]ould reformat|files were modified by this hook|\A[\w -]+\.{10,}Failed$|\.py:\d+:\d+: [CRWE]\d{4}: '
  why: No test ran for this. A new version of the checker, or of a package's type hints, can object to code that has not changed.
  next:
    - Run the checker on that file, in the version that the job installs.
  owner: the file's project
  formerly:
    triton-diagnostic: '\.py:\d+:\d+: error: '
  examples:
    - 'AssertionError: app.py:3:12: error: Name "x" is not defined  [name-defined]'
