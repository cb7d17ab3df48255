_pdac_data: ${runtime_params:data_root,${globals:data_root}}

pdac_expression:
  type: tumorlens.datasets.folders.MatrixDataset
  filepath: ${_pdac_data}/03_primary/pdac_expression
  versioned: true
  metadata: {kedro-viz: {layer: primary}}

pdac_samples:
  type: tumorlens.datasets.files.TableDataset
  filepath: ${_pdac_data}/03_primary/pdac_samples.parquet
  versioned: true
  metadata: {kedro-viz: {layer: primary}}

pdac_split:
  type: tumorlens.datasets.files.TableDataset
  filepath: ${_pdac_data}/03_primary/pdac_split.parquet
  versioned: true
  metadata: {kedro-viz: {layer: primary}}
