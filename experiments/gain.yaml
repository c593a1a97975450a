# The seq2seq guide on the published recipe, mixed as a product. k and the cap were chosen on 500 validation rows.
upsa: {config: upsa}
with the seq2seq: {config: upsa, guide.k: 0.5, guide.mix: product, guide.cap: -0.7}
