# upsa compare SHORT experiments/exhaustive.yaml --run RUN --config summarize --set method=word-search
# SHORT is a benchmark of sentences of up to 18 words, which have at most 18,564 summaries of 6.
exhaustive: {summarize: {words: 6, exhaustive: 20000}, search: {steps: 0, chains: 1}}
hill climbing: {summarize: {words: 6, exhaustive: 0}}
hill climbing with no restart: {summarize: {words: 6, exhaustive: 0}, search.chains: 1}
