# The statuses of PyTorch's model benchmarks, where the log has no exception for a model.

- id: model-mismatch
  category: accuracy
  priority: 41
  title: Compiled models give other results than eager mode
  subject: "{subject} gives other results when compiled"
  match:
    - 'RMSE \(res-fp64\)|Similarity score=|IoU accuracy failed|Accuracy failed|dtype mismatch|Length mismatch'
    - '\Afail_accuracy: '
  requires: '\Afail_accuracy: the compiled'
  extract:
    - 'Accuracy failed for key name (?P<output>[\w.]+)'
    - 'RMSE \(res-fp64\): (?P<error>[\w.+-]*\w), \(ref-fp64\): (?P<reference_error>[\w.+-]*\w)'
  why: >-
    The benchmark compared the compiled model with eager mode[[, and {output} differs]].[[ Against float64, its
    error is up to {error:max}, and eager mode's up to {reference_error:max}.]] Two models that fail so need not
    share a cause.
  next:
    - when: {text: only this status is known}
      unless: {given: log}
      do: Only the status is known. Give the benchmark's log too, which says how far off the results are.
    - >-
      Run the model with --backend=aot_eager. If that passes, the fault is in Inductor or Triton, and --minify
      cuts the graph down.
  owner: Inductor or Triton
  examples:
    - message: |-
        fail_accuracy: the compiled model's results are not those of eager mode
        RMSE (res-fp64): 2.44901, (ref-fp64): 1.19960 and shape=torch.Size([63, 32]). res.dtype: torch.float32, multiplier: 2.000000, tol: 0.010000
      facts: {error: 2.44901, reference_error: 1.1996}
    - "fail_accuracy: the compiled model's results are not those of eager mode"

- id: model-not-repeatable
  category: accuracy
  priority: 41
  title: Models give other results each time, even in eager mode
  subject: "{subject} gives other results each time, even in eager mode"
  wrong_result: false
  match: '\Aeager_two_runs_differ: two runs'
  why: >-
    Two runs with the same seed differed before anything was compiled, so some kernel is not deterministic.
    The compiled model was not checked.
  next:
    - Run the model after torch.use_deterministic_algorithms(True), which raises at kernels that are known to vary.
    - If nothing raises, compare each module's output between two runs, with forward hooks.
  owner: kernel
  examples:
    - 'eager_two_runs_differ: two runs in eager mode gave different results'

- id: model-timeout
  category: timeout
  priority: 23
  title: Models ran past the benchmark's time limit
  subject: "{subject} ran past the benchmark's time limit"
  match: '\Atimeout: the benchmark stopped'
  wrapper: [device-lost]
  why: The model hung, or took longer to load, compile and run than --timeout allows.
  next:
    - Run the model alone. While it is silent, `py-spy dump --native --pid PID` shows whether it compiles or waits.
  owner: unknown
  examples:
    - 'timeout: the benchmark stopped the model at its time limit'

- id: model-status-only
  category: other
  priority: 1
  title: 'A benchmark model ended with {outcome}'
  subject: '{subject} ended with {outcome}'
  match:
    - '\A(?P<outcome>\w+): (?:only this status is known|the log shows no error)'
    - '\Athe benchmark''s status (?P<outcome>''.*'') is not understood'
  group_by: [outcome]
  wrapper: true
  why: Only `pass` shows that a model's results are right. The input does not say what went wrong.
  next:
    - Find the model's part of the benchmark's log, or run it alone.
  owner: unknown
  examples:
    - 'infra_error: the log shows no error'
    - "the benchmark's status '0.0000' is not understood"

- id: model-row-lost
  category: other
  priority: 3
  title: The benchmark's CSV lacks models that its log has
  match: '\Athe CSV has no row for this model'
  why: >-
    The benchmark deletes its CSV when it starts, and rewrites all of it for each model. Cards that share one
    CSV can so lose each other's rows. The log may also be from an earlier run.
  next:
    - Give each card an --output of its own, and start each run with an empty folder of logs.
  owner: CI
  examples:
    - 'the CSV has no row for this model, whose log says pass'
