- id: triton-shared-memory
  category: resource-limit
  priority: 70
  title: Kernel needs {required:bytes} of shared memory; the device has {limit:bytes}
  match: 'out of resource: shared memory, Required: (?P<required>\d+), Hardware limit: (?P<limit>\d+)'
  group_by: [limit]
  why: The tiles do not fit.
  probe: shared-memory
  examples:
    - message: 'triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 98304, Hardware limit: 65536'
      facts: {required: 98304, limit: 65536}
