"""Generate new sprites from a set of them: by PCA, by a Markov chain, or with a trained model."""
