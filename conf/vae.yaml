# Recipe: one sample from a sentence VAE, the baseline of the papers' tables.
extends: upsa
method: vae
search: {steps: 1}
