# The future work that the thesis and the talk name, against annealing. The steps even out the scored candidates.
annealing: {config: upsa}
tree: {config: mcts}
tree with no guide: {config: mcts, guide.k: 0}
adversarial: {config: adversarial}
latent: {config: latent}
vae: {config: vae}
