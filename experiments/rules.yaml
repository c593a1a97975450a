# upsa compare QUORA experiments/rules.yaml --run RUN --config upsa-tuned
# The first three share one objective, so their mean objectives can be compared.
annealing: {}
hill climbing: {search.rule: hill-climbing}
sampling: {search.rule: sampling}
cgmh: {config: cgmh}
