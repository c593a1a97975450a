# The future work that the thesis and the talk name, against annealing. The steps even out the scored candidates.
annealing: &paper
  config: upsa
  objective.keyword_share: 0.5
  edits: {max_words: null, keep_first: false, positions: uniform}
  search.steps: 100
  vectors: {size: 128, whiten: false}
tree: {<<: *paper, config: mcts, search.steps: 72}
tree with no guide: {<<: *paper, config: mcts, search.steps: 72, guide.k: 0}
adversarial: {<<: *paper, config: adversarial}
latent: {<<: *paper, config: latent, search.steps: 150}
vae: {<<: *paper, config: vae}
