rgat:
  n_trials: 20

rgat_corpus:
  source: paper
  # These begin where the paper's collection ends. Set a label to null to drop it.
  start: 2024-04-01
  end: 2025-12-31
  queries:
    Colon_Cancer: '"Colonic Neoplasms"[Majr] AND hasabstract AND english[Language]'
    Lung_Cancer: '"Lung Neoplasms"[Majr] AND hasabstract AND english[Language]'
    Thyroid_Cancer: '"Thyroid Neoplasms"[Majr] AND hasabstract AND english[Language]'
    Generic: 'humans[MeSH] AND hasabstract AND english[Language] NOT ("Colorectal Neoplasms"[MeSH] OR "Lung Neoplasms"[MeSH] OR "Thyroid Neoplasms"[MeSH])'

rgat_study:
  n_folds: 5
  n_seeds: 3
  comparator_seeds: 3
  variants: all
  classical: all
  neural: all
  # These need the transformers extra, and in practice a GPU.
  transformers:
    - google-bert/bert-base-uncased
    - dmis-lab/biobert-base-cased-v1.1
    - FacebookAI/roberta-base
    - emilyalsentzer/Bio_ClinicalBERT
