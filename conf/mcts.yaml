# Recipe: Monte Carlo tree search over UPSA's edits, with the value guide at the leaves.
extends: upsa
search: {rule: tree}
guide: {kind: value, k: 0.2, mix: product}
