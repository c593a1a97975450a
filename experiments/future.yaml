# The future work that the thesis and the talk name, against annealing. The steps even out the scored candidates.
annealing: &paper
  config: upsa
  objective.noun_keywords: false
  edits: {max_words: null, keep_first: false}
  vectors: {size: 128, whiten: false}
tree: {<<: *paper, config: mcts, search.steps: 72}
tree with no guide: {<<: *paper, config: mcts, search.steps: 72, guide.k: 0}
adversarial: {<<: *paper, config: adversarial}
latent: {<<: *paper, config: latent, search.steps: 150}
vae: {<<: *paper, config: vae}
