hpaae_study:
  trials: 20
  cross_validated: [paper, logistic, autoencoder, transformer, gcn]
