# Recipe: UPSA against a discriminator. `upsa rounds` trains it again on the results that fool it.
extends: upsa
method: adversarial
guide: {kind: adversary, k: 0.3, mix: product}
