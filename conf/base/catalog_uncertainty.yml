uncertainty_subject:
  type: MemoryDataset
  copy_mode: assign
