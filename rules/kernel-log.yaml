# Lines of Linux's kernel log that no program prints. Intel's GPU lines are in level-zero.yaml, and
# kills for memory in memory.yaml.

- id: nvidia-xid
  category: device-lost
  priority: 79
  title: NVIDIA's driver reported Xid {xid}
  match: 'NVRM: Xid \([^)\n]*\): (?P<xid>\d+)'
  group_by: [xid]
  in: both
  why: >-
    The kernel driver logged an error of the GPU. Xid 13, 31 and 43 usually come from a kernel that made a bad
    access; 48, 79, 94 and 95 from the card's memory or its link.
  next:
    - Look the number up in NVIDIA's list, which says whether to suspect the program, the driver or the card.
    - when: {uses: gpu}
      do: Run the test alone with CUDA_LAUNCH_BLOCKING=1. If it fails only on this card, stop using the card.
  formerly:
    worker-crashed: '(?s)(?:crashed while running|the process died).*NVRM: Xid'
  owner: kernel or driver
  probe: device
  links:
    - https://docs.nvidia.com/deploy/xid-errors/
  examples:
    - message: "worker 'gw0' crashed while running a test"
      output: 'NVRM: Xid (PCI:0000:02:00): 43, pid=4711, name=python, channel 0x00000008'
  counterexamples:
    - 'NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.54.15'
