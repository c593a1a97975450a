# The seq2seq guide on the published recipe, mixed as a product. k and the cap were chosen on 500 validation rows.
upsa: {config: upsa, edits.common_words: 4096}
with the seq2seq: {config: upsa, edits.common_words: 4096, guide.k: 0.5, guide.mix: product, guide.cap: -0.7}
