_data: ${runtime_params:data_root,${globals:data_root}}

samples:
  type: tumorlens.datasets.folders.SamplesDataset
  filepath: ${_data}/01_raw/samples
  versioned: true
  metadata: {kedro-viz: {layer: raw}}

sample_labels:
  type: tumorlens.datasets.files.TableDataset
  filepath: ${_data}/01_raw/sample_labels.parquet
  versioned: true
  metadata: {kedro-viz: {layer: raw}}

cohort_expression:
  type: tumorlens.datasets.folders.MatrixDataset
  filepath: ${_data}/03_primary/cohort_expression
  versioned: true
  metadata: {kedro-viz: {layer: primary}}

cohort_split:
  type: tumorlens.datasets.files.TableDataset
  filepath: ${_data}/03_primary/cohort_split.parquet
  versioned: true
  metadata: {kedro-viz: {layer: primary}}

normalised_expression:
  type: tumorlens.datasets.folders.MatrixDataset
  filepath: ${_data}/04_feature/normalised_expression
  versioned: true
  metadata: {kedro-viz: {layer: feature}}

predictions:
  type: tumorlens.datasets.folders.ResultDataset
  filepath: ${_data}/07_model_output/predictions
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}

# Every method ends in these three.

"{method}_estimator":
  type: MemoryDataset
  copy_mode: assign

"{method}_model":
  type: tumorlens.datasets.folders.ModelDataset
  filepath: ${_data}/06_models/{method}
  versioned: true
  metadata: {kedro-viz: {layer: models}}

"{method}_predictions":
  type: tumorlens.datasets.folders.ResultDataset
  filepath: ${_data}/07_model_output/{method}_predictions
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}

# A study's datasets take their type from the end of their name.

"{name}_table":
  type: tumorlens.datasets.files.TableDataset
  filepath: ${_data}/07_model_output/{name}.parquet
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}

"{name}_figure":
  type: tumorlens.datasets.files.FigureDataset
  filepath: ${_data}/08_reporting/{name}.png
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

"{name}_report":
  type: tumorlens.datasets.files.ReportDataset
  filepath: ${_data}/08_reporting/{name}.html
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}
