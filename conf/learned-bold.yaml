# Recipe: the same, by consensus alone. It has the best iBLEU, and most of its outputs drift from their input's meaning.
extends: learned
consensus: {caution: 0}
