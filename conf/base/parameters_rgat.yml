# Any setting in docs/methods/rgat.md may be added here, or given as --params rgat.NAME=VALUE.
rgat:
  recipe: default  # or paper: learnt word vectors and mean pooling
  spelling: false
  n_trials: 0  # Optuna trials over the network's settings
  seed: 0

# Where the abstracts come from when `abstracts` is null.
rgat_corpus:
  source: simulated  # or paper, or pubmed; both download
  # For non-commercial use only.
  paper_url: https://raw.githubusercontent.com/eliashossain001/MedicalAbstracts/5eb0afdb537ce526ef158f8e17f76e37f17a9d7b/MedicalAbstracts.csv
  pubmed_url: https://eutils.ncbi.nlm.nih.gov/entrez/eutils
  email: null  # NCBI asks for one, to write to you before it blocks your address
  queries: {}  # label: PubMed query. The study also scores the finished model on their corpus.
  per_label: 500
  start: 2019-01-01
  end: 2024-03-31

# A quick look; conf/public has the whole study.
rgat_study:
  seed: 0
