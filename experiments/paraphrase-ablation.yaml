# upsa compare QUORA experiments/paraphrase-ablation.yaml --run RUN --config paraphrase --set effort=null
default: {}
word edits in place of mined ones: {paraphrase.mined: 0, edits: {insert: 1, replace: 1, delete: 1}}
no starts at neighbours: {paraphrase.neighbour_starts: false}
no neighbours at all: {paraphrase.neighbours: 0}
no agreement term: {paraphrase.agreement: 0}
no steps after the start: {search.steps: 0}
with word edits: {edits: {insert: 1, replace: 1, delete: 1}, search.steps: 14}
with three chains: {search.chains: 3}
with no limit on lost fluency: {paraphrase.slack: 100}
