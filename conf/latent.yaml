# Recipe: UPSA's objective, annealed on the latent vector of a sentence VAE.
extends: upsa
method: latent
