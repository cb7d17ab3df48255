# Change any of these with --params, as in: kedro run --params expression=counts.tsv,labels=labels.tsv

# Your own files. Where they are null, simulated demo data is used.
expression: null  # a matrix, a per-sample file or a folder; or a list of them
labels: null  # a table with sample_id and label
abstracts: null

reading:  # null means detect; see docs/inputs.md
  units: null
  strand: null
  tx2gene: null

demo:
  per_type: 30
  n_genes: 1500
  seed: 0

split:
  calibration_share: 0.15  # of the patients, but between 20 and 500 of them
  seed: 0

alpha: 0.1  # the share of prediction sets that may miss the true class

# For the predict pipeline.
model: pancancer  # pancancer, pdac or a model folder
samples: null  # a table with sample_id, sex and site

compute:  # see docs/scaling.md
  scheduler: null  # a Dask scheduler's address or file; null means this machine
  workers: null  # local processes for folds, seeds and trials; null means what cores and memory allow
  threads: 1  # for each of those tasks
  accelerator: auto  # or cpu, or gpu
  devices: 1  # that train one network together

data_root: ${globals:data_root}  # where datasets go: a folder or an fsspec address
checkpoints: ${globals:data_root}/checkpoints  # a local folder, from which interrupted training resumes
