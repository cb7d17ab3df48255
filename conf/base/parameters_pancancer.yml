# The recipe of the shipped model: kedro run --pipelines pancancer. See docs/models/pancancer.md.
pancancer:
  reference: null  # a folder with whole/, profiles/ and external/
  damaged: [snyder]  # outside cohorts that are left out of calibration and accuracy
  n_genes: 3200
  method: linear
  estimator: {}  # the method's settings
  seed: 0
  synthesis:
    per_type: 600  # samples drawn for each type
    rare_weight: 0.5  # rare types get this share of that
    normal_weight: 4.0
    real_share: 0.4  # at most this share starts from a real tumour, the rest from the type's quartiles
    state_shift: 1.5  # standard deviation, in log2, of stroma, immune cells and proliferation
    fading: 0.6  # the most of its tissue's identity that a tumour loses
    drift: 0.3  # the furthest that it moves towards another type
    displaced_share: 0.5  # tumours that lose their first organ's normal tissue
    mixed_share: 0.6  # samples mixed with a biopsy site's tissue
    max_normal: 0.8  # the largest share of that tissue
    gene_noise: 0.5  # log2
    unstable: 0.7  # more noise for genes on which known pipelines disagree
    length_bias: 0.5  # log2 for each standard deviation of log gene length

pancancer_study:
  left_out: [ACC, BRCA, CHOL, ESCA, GBM, KICH, KIRC, LIHC, LUAD, OV, PAAD, PRAD, SKCM, UCS]
  left_out_per_type: 150  # those refits draw fewer samples, to save time
  hpaae:  # the comparator, on the same drawn samples
    normalise: rank
    variation: 0
    normal_share: 0
    length_bias: 0
    noise: 0.3
    dropout: 0.6
    learning_rate: 0.003
    validation_share: 0
    max_epochs: 1
    final_epochs: 8
