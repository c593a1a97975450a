# upsa compare HEADLINES experiments/summarize-ablation.yaml --run RUN --config summarize --set method=word-search
default: {}
with the seq2seq guide: {guide: {kind: seq2seq, k: 0.5}}
with the value guide: {guide: {kind: value, k: 0.5}}
the paper's two terms alone: {summarize: {salience: 0, cuts: 0}, objective.sentence: 120}
