# The future work that the thesis and the talk name, against annealing. The steps even out the scored candidates.
annealing: {config: upsa}
tree: {config: mcts, search.steps: 72}
tree with no guide: {config: mcts, search.steps: 72, guide.k: 0}
adversarial: {config: adversarial}
latent: {config: latent, search.steps: 150}
vae: {config: vae}
