# Recipe: one sample from a sentence VAE, the baseline of the papers' tables.
extends: upsa
search: {rule: latent, steps: 1}
