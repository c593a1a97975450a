# upsa compare QUORA experiments/upsa-ablation.yaml --run RUN --config upsa-tuned
UPSA: {}
no keyword similarity: {objective.keywords: 0}
no sentence similarity: {objective.sentence: 0}
no diversity: {objective.diversity: 0}
no copy mechanism: {edits.copy_words: false}
no annealing: {search.rule: hill-climbing}
