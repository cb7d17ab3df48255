_explain_shared: &explain_shared
  type: MemoryDataset
  copy_mode: assign

"explain_{name}_knowledge": *explain_shared
"explain_{name}_cohort": *explain_shared
"explain_{name}_findings": *explain_shared
