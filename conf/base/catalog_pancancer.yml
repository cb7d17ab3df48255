pancancer_reference:
  type: MemoryDataset
  copy_mode: assign
