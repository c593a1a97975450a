# Recipe: Monte Carlo tree search over UPSA's edits, with the value guide at the leaves.
extends: upsa
method: mcts
guide: {kind: value, k: 0.2, mix: product}
