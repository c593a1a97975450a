# The neighbours guide on the published recipe. The first three are unguided, and make the curve.
upsa: {}
diversity 0.3: {objective.diversity: 0.3}
diversity 0: {objective.diversity: 0}
fewer insertions: {edits.insert: 0.15}
neighbours: {guide: {kind: neighbours, mix: product, cap: 0, k: 0.6}, objective.diversity: 5}
from its beams: {guide: {kind: neighbours, mix: product, cap: 0, k: 0.7, beams: 4}, objective.diversity: 4}
its beams alone: {guide: {kind: neighbours, beams: 4}, search.steps: 0}
