# The guides on the published recipe. The first four are unguided, and make the curve that the others are read against.
upsa: {}
diversity 2: {objective.diversity: 2}
diversity 0.3: {objective.diversity: 0.3}
diversity 0: {objective.diversity: 0}
seq2seq: {guide.kind: seq2seq, guide.k: 0.25, guide.mix: product, guide.cap: -0.7}
value: {guide.kind: value, guide.k: 0.2}
max-value: {guide.kind: max-value, guide.k: 0.4}
