_rgat_data: ${runtime_params:data_root,${globals:data_root}}

pubmed_abstracts:
  type: tumorlens.datasets.files.TableDataset
  filepath: ${_rgat_data}/01_raw/pubmed_abstracts.parquet
  versioned: true
  metadata: {kedro-viz: {layer: raw}}

rgat_abstracts:
  type: tumorlens.datasets.files.TableDataset
  filepath: ${_rgat_data}/03_primary/rgat_abstracts.parquet
  versioned: true
  metadata: {kedro-viz: {layer: primary}}

rgat_split:
  type: tumorlens.datasets.files.TableDataset
  filepath: ${_rgat_data}/03_primary/rgat_split.parquet
  versioned: true
  metadata: {kedro-viz: {layer: primary}}
