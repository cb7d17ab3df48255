# The public archives; see docs/public-data.md.
public:
  download: false  # --env public turns this on; until then nothing is fetched
  archive: xena  # xena (one matrix a cohort) or gdc (one file a sample, about 42 GB)
  xena_dataset: star_counts  # or star_tpm, star_fpkm-uq
  cohorts: null  # all 33, or some: [BRCA, LUAD], or BRCA+LUAD with --params
  sample_types: [1, 3, 9]  # primary tumours; add 6 for metastases, 11 for normal tissue
  coding_only: true
  cache: ${globals:data_root}/downloads  # a local folder
  retries: 5
  backoff: 1.0  # seconds before the first retry; it doubles
  timeout: 60.0
  addresses:
    xena_gdc: https://gdc.xenahubs.net
    xena_tcga: https://tcga.xenahubs.net
    gdc: https://api.gdc.cancer.gov
    linkedomics: https://linkedomics.org/data_download/CPTAC-PDAC
